#include "unit.h"

#include <pthread.h>
#include <sched.h>

#include "check/pool.h"

#define THREADS 3

typedef struct {
    pthread_barrier_t all_started; /* so that each thread takes one index */
    cpu_set_t cores[THREADS];
} CoreSurvey;

static void note_cores(Pool *pool, void *context, size_t index)
{
    (void)pool;
    CoreSurvey *survey = context;
    pthread_barrier_wait(&survey->all_started);
    sched_getaffinity(0, sizeof survey->cores[index], &survey->cores[index]);
}

static void expect_every_thread_on(const cpu_set_t *cores)
{
    CoreSurvey survey = {0};
    assert_int_equal(sched_setaffinity(0, sizeof *cores, cores), 0);
    pthread_barrier_init(&survey.all_started, NULL, THREADS);
    pool_run(THREADS, 0, THREADS, note_cores, &survey);
    pthread_barrier_destroy(&survey.all_started);
    for (size_t i = 0; i < THREADS; i++)
        assert_true(CPU_EQUAL(&survey.cores[i], cores));
}

TEST(threads_may_use_the_cores_that_were_given_and_no_others)
{
    cpu_set_t all, one = {0};
    assert_int_equal(sched_getaffinity(0, sizeof all, &all), 0);
    CPU_SET(sched_getcpu(), &one);
    expect_every_thread_on(&one);
    expect_every_thread_on(&all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_may_use_the_cores_that_were_given_and_no_others),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
