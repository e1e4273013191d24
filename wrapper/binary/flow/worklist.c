#include "binary/flow/worklist.h"

#define STATE_LIMIT 200000

bool worklist_push(Worklist *list, uint64_t address, const State *state)
{
    list->states.count = list->work.count ? list->work.items[list->work.count - 1].state + 1 : 0;
    if (!list->states.count || memcmp(&list->states.items[list->states.count - 1], state, sizeof *state) != 0) {
        if (list->states.count == STATE_LIMIT)
            return false;
        if (list->states.count == list->states.capacity)
            list->states.items =
                vector_reserve(list->states.items, &list->states.capacity, list->states.count + 1, sizeof *state);
        state_copy(&list->states.items[list->states.count++], state);
    }
    VECTOR_PUSH(&list->work, (Work){address, list->states.count - 1});
    return true;
}

const State *worklist_pop(Worklist *list, uint64_t *address)
{
    if (!list->work.count)
        return NULL;
    Work work = list->work.items[--list->work.count];
    *address = work.address;
    return &list->states.items[work.state];
}

void worklist_free(Worklist *list)
{
    vector_free(&list->work);
    vector_free(&list->states);
}
