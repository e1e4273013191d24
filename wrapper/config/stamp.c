#include "config/stamp.h"

#include <string.h>

#include "base/hashmap.h"

static uint64_t hash_list(uint64_t hash, const StrList *list)
{
    for (size_t i = 0; i < list->count; i++)
        hash = hash_bytes(hash, list->items[i], strlen(list->items[i]) + 1);
    return hash_bytes(hash, "", 1);
}

uint64_t config_stamp(const Config *config)
{
    const uint8_t choices[] = {(uint8_t)config->when, (uint8_t)config->explicit_omit, (uint8_t)config->fallback};
    uint64_t hash = hash_bytes(HASH_SEED, choices, sizeof choices);
    return hash_list(hash_list(hash, &config->skip), &config->propagate);
}
