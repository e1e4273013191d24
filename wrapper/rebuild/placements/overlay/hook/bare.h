/* The little of a C library that the hook needs. A failed system call gives a negative number. */
#pragma once

#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static inline long kernel_call(long number, long a, long b, long c, long d, long e)
{
#if defined(__x86_64__)
    register long fourth __asm__("r10") = d, fifth __asm__("r8") = e, sixth __asm__("r9") = 0;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth), "r"(sixth)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c,
                     x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = 0;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
#else
    return -1;
#endif
}

#define KERNEL_CALL_(number, a, b, c, d, e, ...)                                                                       \
    kernel_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e))
#define KERNEL_CALL(number, ...) KERNEL_CALL_(number, __VA_ARGS__, 0, 0, 0, 0, 0)

static inline long bare_open(const char *path)
{
    return KERNEL_CALL(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static inline bool bare_stat(const char *path, struct stat *status)
{
    return KERNEL_CALL(SYS_newfstatat, AT_FDCWD, path, status, 0) == 0;
}

/* Zeroed, and never freed. NULL if there is none. */
static inline void *bare_allocate(size_t size)
{
    long memory = KERNEL_CALL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return memory < 0 ? NULL : (void *)memory;
}

/* All of a file, or NULL. */
static inline const void *bare_map(long fd, size_t size)
{
    long memory = KERNEL_CALL(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, fd);
    return memory < 0 ? NULL : (const void *)memory;
}

/* Reads until `size` bytes or the end, and returns how many. */
static inline size_t bare_read(const char *path, char *bytes, size_t size)
{
    long fd = bare_open(path);
    if (fd < 0)
        return 0;
    size_t length = 0;
    for (long got; length < size && (got = KERNEL_CALL(SYS_read, fd, bytes + length, size - length)) > 0;)
        length += got;
    KERNEL_CALL(SYS_close, fd);
    return length;
}

static inline size_t bare_length(const char *text)
{
    size_t length = 0;
    while (text[length])
        length++;
    return length;
}

/* What follows `prefix` at the start of `text`, or NULL. */
static inline const char *bare_after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (*text != *prefix) // NOLINT(clang-analyzer-core.*): it does not see a system call fill a buffer
            return NULL;
    return text;
}

/* What follows the first `word` in `text`, or NULL. */
static inline const char *bare_find(const char *text, const char *word)
{
    for (; *text; text++)
        if (bare_after(text, word))
            return bare_after(text, word);
    return NULL;
}

static inline bool bare_equal(const char *a, const char *b)
{
    const char *rest = bare_after(a, b);
    return rest && !*rest;
}

static inline const char *bare_base(const char *path)
{
    const char *base = path;
    while (*path)
        if (*path++ == '/')
            base = path;
    return base;
}

/* What follows the first `separator`, or the text's end. */
static inline const char *bare_next(const char *text, char separator)
{
    while (*text && *text++ != separator)
        continue;
    return text;
}

/* Returns the new end, where it has put a NUL. */
static inline char *bare_append(char *end, const char *text)
{
    while ((*end = *text++))
        end++;
    return end;
}

static inline char *bare_append_number(char *end, size_t number)
{
    if (number >= 10)
        end = bare_append_number(end, number / 10);
    return bare_append(end, (char[]){(char)('0' + number % 10), '\0'});
}

/* Decimal, or hexadecimal after 0x. */
static inline size_t bare_number(const char *text)
{
    size_t base = bare_after(text, "0x") ? 16 : 10, number = 0;
    for (text += base == 16 ? 2 : 0;; text++) {
        size_t digit = *text >= 'A' ? (size_t)(*text | ' ') - 'a' + 10 : *text <= '9' ? (size_t)*text - '0' : base;
        if (digit >= base)
            return number;
        number = number * base + digit;
    }
}
