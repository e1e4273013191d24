#include "sample/map_watch.h"

#include <time.h>

/* The thread is stopped meanwhile, so reading may take one part in this many of the time. */
#define COST_RATIO 10

static uint64_t own_processor_time(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)used.tv_nsec;
}

static const Mapping *known_at(const MapWatch *watch, uint64_t address)
{
    VECTOR_EACH (mapping, &watch->known)
        if (mapping->start <= address && address < mapping->end)
            return mapping;
    return NULL;
}

static bool is_known(const MapWatch *watch, const Mapping *mapping)
{
    const Mapping *old = known_at(watch, mapping->start);
    return old && old->start == mapping->start && old->end == mapping->end && old->offset == mapping->offset &&
           mapping_same_file(old, mapping);
}

static bool knows_chain(const MapWatch *watch, const Snapshot *sample)
{
    for (size_t i = 0; i < sample->depth; i++)
        if (!known_at(watch, sample->chain[i] & sample->address_mask))
            return false;
    return true;
}

void map_watch_update(MapWatch *watch, const Snapshot *sample, EventQueue *queue)
{
    /* A broken chain leads to addresses that are in no mapping, and must not cause a read for every sample. */
    bool due = time_now() >= watch->next_read || !known_at(watch, sample->registers.value[sample->machine->pc]);
    if (!due && (watch->chain_misled || knows_chain(watch, sample)))
        return;
    uint64_t before = own_processor_time();
    AUTO_MAPPINGS all = {0};
    MappingList executable = {0};
    bool changed = false;
    proc_read_maps(watch->pid, &all, NULL);
    VECTOR_EACH (mapping, &all) {
        if (!mapping->executable)
            continue;
        if (!is_known(watch, mapping)) {
            queue_add(queue, event_new_map(watch->pid, mapping));
            changed = true;
        }
        VECTOR_PUSH(&executable, *mapping);
        mapping->path = NULL;
    }
    mapping_list_free(&watch->known);
    watch->known = executable;
    watch->chain_misled = !due && !changed;
    /* One change, such as the loader's first library, is seldom the last. */
    watch->next_read = changed ? 0 : time_now() + COST_RATIO * (own_processor_time() - before);
}
