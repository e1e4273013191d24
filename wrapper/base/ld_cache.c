#include "base/ld_cache.h"

#include "base/text.h"

#define CACHE_MAGIC "glibc-ld.so.cache1.1"
#define CACHE_HEADER_SIZE 48
#define CACHE_ENTRY_SIZE 24

StrList ld_cache_find(ByteSpan cache, const char *name)
{
    StrList paths = {0};
    /* Before glibc 2.32, a table in an older format comes first. */
    const uint8_t *start = cache.size ? memmem(cache.data, cache.size, CACHE_MAGIC, strlen(CACHE_MAGIC)) : NULL;
    if (!start)
        return paths;
    cache = span_from(cache, (size_t)(start - cache.data));
    bool big_endian = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    Reader header = reader_at(cache, strlen(CACHE_MAGIC), big_endian);
    uint32_t count = reader_u32(&header);
    for (uint64_t i = 0; i < count; i++) {
        Reader entry = reader_at(cache, CACHE_HEADER_SIZE + i * CACHE_ENTRY_SIZE + sizeof(uint32_t), big_endian);
        const char *key = span_string(cache, reader_u32(&entry));
        const char *path = span_string(cache, reader_u32(&entry));
        if (entry.failed)
            break;
        if (key && path && text_equal(key, name))
            strlist_add(&paths, path);
    }
    return paths;
}
