/* A growable array of any type. A zeroed vector is empty. */
#pragma once

#include <stdlib.h>

#include "base/memory.h"

#define VECTOR(type)                                                                                                   \
    struct {                                                                                                           \
        type *items;                                                                                                   \
        size_t count;                                                                                                  \
        size_t capacity;                                                                                               \
    }

/* Returns `items`, moved if need be, with room for `wanted` elements. */
void *vector_reserve(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* qsort that accepts an empty array. */
void sort_items(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *));

/* Appends a value, which must not point into the vector itself. */
#define VECTOR_PUSH(vector, ...)                                                                                       \
    do {                                                                                                               \
        __auto_type grown_ = (vector);                                                                                 \
        if (grown_->count == grown_->capacity)                                                                         \
            grown_->items = vector_reserve(grown_->items, &grown_->capacity, grown_->count + 1,                        \
                                           sizeof(__typeof__(*grown_->items)));                                        \
        grown_->items[grown_->count] = (__VA_ARGS__);                                                                  \
        grown_->count++;                                                                                               \
    } while (0)

/* Declares `item` as a pointer to each element in turn. */
#define VECTOR_EACH(item, vector)                                                                                      \
    for (__auto_type item = (vector)->items; item && item < (vector)->items + (vector)->count; item++)

#define VECTOR_SORT(vector, compare)                                                                                   \
    sort_items((vector)->items, (vector)->count, sizeof(__typeof__(*(vector)->items)), (compare))

/* Frees the array of any VECTOR, not what its elements own; fits AUTO(). */
void vector_free(void *vector);

/* Negative, zero or positive, for sorting numbers of any width. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
