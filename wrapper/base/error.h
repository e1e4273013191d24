/* Low layers return a reason; `report`, `cli` and the shim print it. */
#pragma once

#include <stdbool.h>

typedef enum {
    ERROR_NONE,
    ERROR_SYSTEM,      /* the operating system refused; `system_errno` says why */
    ERROR_MALFORMED,   /* the input breaks its own format */
    ERROR_UNSUPPORTED, /* the input is valid, but not something fpcc reads */
    ERROR_LIMIT,       /* the input is past a stated limit */
} ErrorKind;

typedef struct {
    ErrorKind kind;
    int system_errno;
    char message[1024];
} Error;

/* Both return false, so that `return error_set(...)` fails a bool function. `error` may be NULL. */
bool error_set(Error *error, ErrorKind kind, const char *format, ...) __attribute__((format(printf, 3, 4)));

/* Appends ": " and the text of errno. */
bool error_from_errno(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Puts "context: " before the message, and returns false. */
bool error_prefix(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
