/* Allocation that never returns NULL, and scope-based cleanup. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

/* The one out-of-memory policy: say so and exit with status 2. */
_Noreturn void out_of_memory(void);

void *xmalloc(size_t size) __attribute__((returns_nonnull));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *items, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *xvasprintf(const char *format, va_list arguments) __attribute__((format(printf, 1, 0), returns_nonnull));

/* In a function whose last named parameter is `format`: the text that it and the arguments after it make. */
#define FORMAT_ARGUMENTS(format)                                                                                       \
    ({                                                                                                                 \
        va_list arguments_;                                                                                            \
        va_start(arguments_, format);                                                                                  \
        char *text_ = xvasprintf(format, arguments_);                                                                  \
        va_end(arguments_);                                                                                            \
        text_;                                                                                                         \
    })

void free_pointee(void *pointer);
void close_pointee(const int *fd);

/* Calls function(&variable) when the variable leaves its scope. */
#define AUTO(function) __attribute__((cleanup(function), unused))
#define AUTO_FREE AUTO(free_pointee)
#define AUTO_CLOSE AUTO(close_pointee)

/* Moves ownership out of an AUTO pointer. */
#define STEAL(pointer)                                                                                                 \
    ({                                                                                                                 \
        __auto_type stolen_ = (pointer);                                                                               \
        (pointer) = NULL;                                                                                              \
        stolen_;                                                                                                       \
    })

/* For a result that says whether something failed. */
#define MUST_USE __attribute__((warn_unused_result))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
