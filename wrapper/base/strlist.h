/* A list that owns its strings. A zeroed list is empty; any other is NULL-terminated, as exec wants. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "base/memory.h"

typedef struct {
    char **items;
    size_t count;
    size_t capacity;
} StrList;

void strlist_add(StrList *list, const char *text);
void strlist_add_owned(StrList *list, char *text);
void strlist_add_all(StrList *list, const StrList *more);

/* Adds the strings of a NULL-terminated array. */
void strlist_add_argv(StrList *list, char *const *argv);

/* Adds the non-empty pieces of `text` between any of the `separators`. */
void strlist_add_split(StrList *list, const char *text, const char *separators);

/* Adds `text` unless it is there already, and says whether it did. */
bool strlist_add_unique(StrList *list, const char *text);

bool strlist_contains(const StrList *list, const char *text);

/* Whether any item, read as a glob in which `*` also matches `/`, matches `text`. */
bool strlist_glob_matches(const StrList *globs, const char *text);

#define STRLIST_ADD(list, ...) strlist_add_argv(list, (char *[]){__VA_ARGS__, NULL})

/* "a, b, c and 4 more". */
char *strlist_some(const StrList *list);

void strlist_sort(StrList *list);
char *strlist_join(const StrList *list, const char *separator);

void strlist_free(StrList *list);
#define AUTO_STRLIST AUTO(strlist_free) StrList
