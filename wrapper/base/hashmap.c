#include "base/hashmap.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ (hash >> 29);
}

uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    const unsigned char *next = bytes;
    hash = mix(hash, size);
    for (uint64_t word; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = mix(hash, word);
    }
    uint64_t tail = 0;
    if (size)
        memcpy(&tail, next, size);
    return mix(mix(hash, tail), 0);
}

/* The key's entry, or the free one where it belongs. */
static HashEntry *probe(const HashMap *map, const void *key, size_t key_size, uint64_t hash)
{
    for (size_t i = (size_t)hash;; i++) {
        HashEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key)
            return entry;
        if (entry->hash == hash && entry->key_size == key_size && (!key_size || !memcmp(entry->key, key, key_size)))
            return entry;
    }
}

static void grow(HashMap *map)
{
    HashMap old = *map;
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = xcalloc(map->capacity, sizeof *map->entries);
    for (HashEntry *entry = NULL; (entry = hashmap_next(&old, entry));)
        *probe(map, entry->key, entry->key_size, entry->hash) = *entry;
    free(old.entries);
}

void *hashmap_get(const HashMap *map, const void *key, size_t key_size)
{
    return map->count ? probe(map, key, key_size, hash_bytes(HASH_SEED, key, key_size))->value : NULL;
}

void **hashmap_slot(HashMap *map, const void *key, size_t key_size)
{
    if (map->count * 2 >= map->capacity)
        grow(map);
    uint64_t hash = hash_bytes(HASH_SEED, key, key_size);
    HashEntry *entry = probe(map, key, key_size, hash);
    if (!entry->key) {
        *entry = (HashEntry){xcalloc(key_size + 1, 1), key_size, hash, NULL};
        if (key_size)
            memcpy(entry->key, key, key_size);
        map->count++;
    }
    return &entry->value;
}

HashEntry *hashmap_next(const HashMap *map, const HashEntry *previous)
{
    for (size_t i = previous ? (size_t)(previous - map->entries) + 1 : 0; i < map->capacity; i++)
        if (map->entries[i].key)
            return &map->entries[i];
    return NULL;
}

void hashmap_free(HashMap *map, void (*free_value)(void *))
{
    for (HashEntry *entry = NULL; (entry = hashmap_next(map, entry));) {
        if (free_value && entry->value)
            free_value(entry->value);
        free(entry->key);
    }
    free(map->entries);
    *map = (HashMap){0};
}
