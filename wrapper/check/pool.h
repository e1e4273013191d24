/* The threads of a scan, and the budget that keeps them from holding too many bytes at once. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct Pool Pool;
typedef void PoolWork(Pool *pool, void *context, size_t index);

/* How many this process may run on; at least one. */
unsigned pool_usable_cores(void);

/* Calls `work` for each index below `count`, starting them in order. `threads` is 0 for every usable core. */
void pool_run(unsigned threads, size_t budget, size_t count, PoolWork *work, void *context);

/* From inside a work function: the same, on this thread and on any that has nothing else to do. */
void pool_share(Pool *pool, size_t count, PoolWork *work, void *context);

/* Has an idle thread call work(pool, context, 0), without waiting for it. False if none is idle. */
bool pool_offer(Pool *pool, PoolWork *work, void *context);

/* Waits, helping with shared work meanwhile, until `bytes` fit the budget or nothing else is held. */
void pool_hold(Pool *pool, size_t bytes);
void pool_release(Pool *pool, size_t bytes);
