/* A map from byte strings, which it copies, to pointers. A zeroed map is empty. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    void *key; /* NULL in a free slot; otherwise followed by a NUL byte, so text keys are strings */
    size_t key_size;
    uint64_t hash;
    void *value;
} HashEntry;

typedef struct {
    HashEntry *entries;
    size_t count;
    size_t capacity;
} HashMap;

#define HASH_SEED UINT64_C(0xcbf29ce484222325)

/* A stable, fast hash that is not cryptographic. Start with HASH_SEED and feed the result back to add more. */
uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size);

/* The value under a key, or NULL. */
void *hashmap_get(const HashMap *map, const void *key, size_t key_size);

/* Where a key's value is kept, NULL at first. Valid until the next call. */
void **hashmap_slot(HashMap *map, const void *key, size_t key_size);

/* The entry after `previous` (NULL for the first), in no useful order; NULL at the end. */
HashEntry *hashmap_next(const HashMap *map, const HashEntry *previous);

/* `free_value` may be NULL. */
void hashmap_free(HashMap *map, void (*free_value)(void *));
