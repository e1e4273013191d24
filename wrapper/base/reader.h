/*
 * The one way to read untrusted bytes. A read past the end yields zero and sets `failed`, which stays set, so a
 * parser can read a whole record and check once.
 */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* For the parts of a hot loop, whose values must stay in registers. */
#define INLINE static inline __attribute__((always_inline))

typedef struct {
    const uint8_t *data;
    size_t size;
} ByteSpan;

/* The overflow-safe bounds check behind every other function here. */
static inline bool span_holds(ByteSpan span, uint64_t offset, uint64_t size)
{
    return offset <= span.size && size <= span.size - offset;
}

/* The part of `span` at `offset`; empty if it does not fit. */
static inline ByteSpan span_slice(ByteSpan span, uint64_t offset, uint64_t size)
{
    return size && span_holds(span, offset, size) ? (ByteSpan){span.data + offset, (size_t)size} : (ByteSpan){0};
}

static inline ByteSpan span_from(ByteSpan span, uint64_t offset)
{
    return span_slice(span, offset, span.size - offset);
}

static inline bool span_starts_with(ByteSpan span, const void *prefix, size_t length)
{
    return span.data && prefix && span.size >= length && memcmp(span.data, prefix, length) == 0;
}

/* Starts to load up to `size` bytes from `offset` on. GCC drops the calls of a function that does only this. */
#define SPAN_PREFETCH(span, offset, size_wanted)                                                                       \
    do {                                                                                                               \
        ByteSpan ahead_ = span_from(span, offset);                                                                     \
        for (size_t line_ = 0; line_ < (size_wanted) && line_ < ahead_.size; line_ += 64)                              \
            __builtin_prefetch(ahead_.data + line_);                                                                   \
    } while (0)

/* The string at `offset`, or NULL unless it ends inside the span. */
static inline const char *span_string(ByteSpan span, uint64_t offset)
{
    ByteSpan rest = span_from(span, offset);
    return rest.size && memchr(rest.data, 0, rest.size) ? (const char *)rest.data : NULL;
}

typedef struct {
    ByteSpan span;
    size_t position;
    bool big_endian;
    bool failed;
} Reader;

static inline Reader reader_at(ByteSpan span, uint64_t offset, bool big_endian)
{
    bool outside = offset > span.size;
    return (Reader){span, outside ? span.size : (size_t)offset, big_endian, outside};
}

static inline size_t reader_left(const Reader *reader)
{
    return reader->span.size - reader->position;
}

static inline ByteSpan reader_take(Reader *reader, uint64_t size)
{
    if (!span_holds(reader->span, reader->position, size)) {
        reader->failed = true;
        reader->position = reader->span.size;
        return (ByteSpan){0};
    }
    ByteSpan taken = span_slice(reader->span, reader->position, size);
    reader->position += (size_t)size;
    return taken;
}

/* An unsigned integer of 1 to 8 bytes. */
static inline uint64_t reader_uint(Reader *reader, size_t size)
{
    ByteSpan bytes = reader_take(reader, size);
    uint64_t value = 0;
    if (!bytes.data)
        return 0;
    memcpy(&value, bytes.data, size);
    return reader->big_endian ? be64toh(value) >> (64 - 8 * size) : le64toh(value);
}

/* The low `bits` bits of `value` as a signed number. */
static inline int64_t sign_extend(uint64_t value, unsigned bits)
{
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static inline int64_t reader_int(Reader *reader, size_t size)
{
    return sign_extend(reader_uint(reader, size), (unsigned)size * 8);
}

static inline uint8_t reader_u8(Reader *reader)
{
    return (uint8_t)reader_uint(reader, 1);
}

static inline uint16_t reader_u16(Reader *reader)
{
    return (uint16_t)reader_uint(reader, 2);
}

static inline uint32_t reader_u32(Reader *reader)
{
    return (uint32_t)reader_uint(reader, 4);
}

static inline uint64_t reader_u64(Reader *reader)
{
    return reader_uint(reader, 8);
}

static inline uint64_t reader_leb128(Reader *reader, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned bits = 7; bits <= 70; bits += 7) {
        uint8_t byte = reader_u8(reader);
        value |= (uint64_t)(byte & 0x7f) << (bits - 7);
        if (!(byte & 0x80))
            return is_signed && bits < 64 ? (uint64_t)sign_extend(value, bits) : value;
    }
    reader->failed = true;
    return 0;
}

static inline uint64_t reader_uleb(Reader *reader)
{
    return reader_leb128(reader, false);
}

static inline int64_t reader_sleb(Reader *reader)
{
    return (int64_t)reader_leb128(reader, true);
}

/* A NUL-terminated string; "" on failure. */
static inline const char *reader_string(Reader *reader)
{
    const char *text = span_string(reader->span, reader->position);
    reader_take(reader, text ? strlen(text) + 1 : UINT64_MAX);
    return text ? text : "";
}
