#include "base/vector.h"

#include <string.h>

void *vector_reserve(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
    if (wanted <= *capacity)
        return items;
    size_t doubled = *capacity ? *capacity * 2 : 8;
    *capacity = doubled > wanted ? doubled : wanted;
    return xreallocarray(items, *capacity, item_size);
}

void sort_items(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *))
{
    if (count > 1)
        qsort(items, count, item_size, compare);
}

void vector_free(void *vector)
{
    VECTOR(void) any;
    memcpy(&any, vector, sizeof any);
    free(any.items);
    memset(vector, 0, sizeof any);
}
