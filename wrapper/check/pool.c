#include "check/pool.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "base/vector.h"

/* The demangler and libdw recurse on their input, and musl's default stack is tiny. */
#define STACK_SIZE ((size_t)8 << 20)

typedef struct Loop {
    PoolWork *work;
    void *context;
    size_t count, started, finished;
    struct Loop *next;
} Loop;

struct Pool {
    pthread_mutex_t lock; /* guards all that follows */
    pthread_cond_t changed;
    Loop main;
    Loop *shared;
    VECTOR(Loop) offers;
    size_t threads, busy;
    size_t budget, held;
};

/* Runs the loop's next index, if one is left, with the lock let go. */
static bool step(Pool *pool, Loop *loop)
{
    if (loop->started == loop->count)
        return false;
    size_t index = loop->started++;
    pthread_mutex_unlock(&pool->lock);
    loop->work(pool, loop->context, index);
    pthread_mutex_lock(&pool->lock);
    if (++loop->finished == loop->count)
        pthread_cond_broadcast(&pool->changed);
    return true;
}

static bool help(Pool *pool)
{
    for (Loop *loop = pool->shared; loop; loop = loop->next)
        if (step(pool, loop))
            return true;
    return false;
}

/* Offers come first: they hold memory already. */
static bool take_work(Pool *pool)
{
    Loop offer = pool->offers.count ? pool->offers.items[--pool->offers.count] : (Loop){0};
    pool->busy++;
    bool worked = step(pool, &offer) || step(pool, &pool->main);
    pool->busy--;
    return worked;
}

static void *serve(void *argument)
{
    Pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    for (;;) {
        if (take_work(pool) || help(pool))
            continue;
        if (!pool->busy)
            break;
        pthread_cond_wait(&pool->changed, &pool->lock);
    }
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

unsigned pool_usable_cores(void)
{
    cpu_set_t cores;
    long count = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : sysconf(_SC_NPROCESSORS_ONLN);
    return count > 0 ? (unsigned)count : 1;
}

/* A new thread may wait some milliseconds for the core of the one that made it. This moves it, and leaves it free. */
static void move_to_another_core(pthread_t thread)
{
    cpu_set_t usable;
    int own = sched_getcpu();
    if (own < 0 || sched_getaffinity(0, sizeof usable, &usable) != 0)
        return;
    cpu_set_t others = usable;
    CPU_CLR(own, &others);
    if (pthread_setaffinity_np(thread, sizeof others, &others) == 0)
        pthread_setaffinity_np(thread, sizeof usable, &usable);
}

void pool_run(unsigned threads, size_t budget, size_t count, PoolWork *work, void *context)
{
    Pool pool = {.lock = PTHREAD_MUTEX_INITIALIZER,
                 .changed = PTHREAD_COND_INITIALIZER,
                 .main = {.work = work, .context = context, .count = count},
                 .budget = budget};
    AUTO(vector_free) VECTOR(pthread_t) others = {0};
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_SIZE);
    size_t wanted = threads ? threads : pool_usable_cores();

    /* Where the system refuses more threads, those that did start do all the work. */
    pthread_mutex_lock(&pool.lock);
    for (pthread_t thread; others.count + 1 < wanted && pthread_create(&thread, &attributes, serve, &pool) == 0;) {
        move_to_another_core(thread);
        VECTOR_PUSH(&others, thread);
    }
    pool.threads = others.count + 1;
    pthread_mutex_unlock(&pool.lock);

    serve(&pool);
    VECTOR_EACH (thread, &others)
        pthread_join(*thread, NULL);
    pthread_attr_destroy(&attributes);
    vector_free(&pool.offers);
}

void pool_share(Pool *pool, size_t count, PoolWork *work, void *context)
{
    if (count == 1) {
        work(pool, context, 0);
        return;
    }
    pthread_mutex_lock(&pool->lock);
    Loop loop = {.work = work, .context = context, .count = count, .next = pool->shared};
    pool->shared = &loop;
    pthread_cond_broadcast(&pool->changed);
    while (loop.finished < count)
        if (!step(pool, &loop))
            pthread_cond_wait(&pool->changed, &pool->lock);
    Loop **link = &pool->shared;
    while (*link != &loop)
        link = &(*link)->next;
    *link = loop.next;
    pthread_mutex_unlock(&pool->lock);
}

bool pool_offer(Pool *pool, PoolWork *work, void *context)
{
    pthread_mutex_lock(&pool->lock);
    bool has_taker = pool->busy + pool->offers.count < pool->threads;
    if (has_taker) {
        VECTOR_PUSH(&pool->offers, (Loop){.work = work, .context = context, .count = 1});
        pthread_cond_broadcast(&pool->changed);
    }
    pthread_mutex_unlock(&pool->lock);
    return has_taker;
}

void pool_hold(Pool *pool, size_t bytes)
{
    pthread_mutex_lock(&pool->lock);
    while (pool->held && pool->held + bytes > pool->budget)
        if (!help(pool))
            pthread_cond_wait(&pool->changed, &pool->lock);
    pool->held += bytes;
    pthread_mutex_unlock(&pool->lock);
}

void pool_release(Pool *pool, size_t bytes)
{
    pthread_mutex_lock(&pool->lock);
    pool->held -= bytes;
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}
