#include "base/strbuf.h"

#include <string.h>
#include <unistd.h>

#include "base/vector.h"

#define LEAST_READ 512

/* Grows the string by `length` bytes and returns where they go. */
static char *extend(StrBuf *buffer, size_t length)
{
    buffer->data = vector_reserve(buffer->data, &buffer->capacity, buffer->length + length + 1, 1);
    char *added = buffer->data + buffer->length;
    buffer->length += length;
    buffer->data[buffer->length] = '\0';
    return added;
}

void strbuf_add_bytes(StrBuf *buffer, const void *bytes, size_t length)
{
    char *added = extend(buffer, length);
    if (length)
        memcpy(added, bytes, length);
}

void strbuf_add(StrBuf *buffer, const char *text)
{
    strbuf_add_bytes(buffer, text, strlen(text));
}

void strbuf_add_char(StrBuf *buffer, char character)
{
    *extend(buffer, 1) = character;
}

void strbuf_printf(StrBuf *buffer, const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    strbuf_add(buffer, text);
}

ssize_t strbuf_read(StrBuf *buffer, int fd)
{
    buffer->data = vector_reserve(buffer->data, &buffer->capacity, buffer->length + LEAST_READ + 1, 1);
    ssize_t got = read(fd, buffer->data + buffer->length, buffer->capacity - buffer->length - 1);
    extend(buffer, got > 0 ? (size_t)got : 0);
    return got;
}

void strbuf_clear(StrBuf *buffer)
{
    buffer->length = 0;
    if (buffer->data)
        buffer->data[0] = '\0';
}

const char *strbuf_text(const StrBuf *buffer)
{
    return buffer->data ? buffer->data : "";
}

char *strbuf_take(StrBuf *buffer)
{
    char *text = buffer->data ? buffer->data : xstrdup("");
    *buffer = (StrBuf){0};
    return text;
}

void strbuf_free(StrBuf *buffer)
{
    free(buffer->data);
    *buffer = (StrBuf){0};
}
