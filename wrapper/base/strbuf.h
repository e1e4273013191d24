/* A growable string, which may hold NUL bytes. A zeroed buffer is empty. */
#pragma once

#include <stddef.h>
#include <sys/types.h>

#include "base/memory.h"

typedef struct {
    char *data; /* NUL-terminated once anything was added; NULL before */
    size_t length;
    size_t capacity;
} StrBuf;

void strbuf_add_bytes(StrBuf *buffer, const void *bytes, size_t length);
void strbuf_add(StrBuf *buffer, const char *text);
void strbuf_add_char(StrBuf *buffer, char character);
void strbuf_printf(StrBuf *buffer, const char *format, ...) __attribute__((format(printf, 2, 3)));
void strbuf_clear(StrBuf *buffer);

/* Adds what one read gives, and returns what it returned. */
ssize_t strbuf_read(StrBuf *buffer, int fd);

/* The contents; never NULL. */
const char *strbuf_text(const StrBuf *buffer);

/* Hands the contents to the caller and leaves the buffer empty. */
char *strbuf_take(StrBuf *buffer);

void strbuf_free(StrBuf *buffer);
#define AUTO_STRBUF AUTO(strbuf_free) StrBuf
