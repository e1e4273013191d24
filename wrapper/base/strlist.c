#include "base/strlist.h"

#include <fnmatch.h>
#include <string.h>

#include "base/strbuf.h"
#include "base/text.h"
#include "base/vector.h"

void strlist_add_owned(StrList *list, char *text)
{
    list->items = vector_reserve(list->items, &list->capacity, list->count + 2, sizeof(char *));
    list->items[list->count++] = text;
    list->items[list->count] = NULL;
}

void strlist_add(StrList *list, const char *text)
{
    strlist_add_owned(list, xstrdup(text));
}

void strlist_add_all(StrList *list, const StrList *more)
{
    for (size_t i = 0; i < more->count; i++)
        strlist_add(list, more->items[i]);
}

void strlist_add_argv(StrList *list, char *const *argv)
{
    for (; *argv; argv++)
        strlist_add(list, *argv);
}

void strlist_add_split(StrList *list, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);
        strlist_add_owned(list, xstrndup(text, length));
        text += length;
    }
}

bool strlist_add_unique(StrList *list, const char *text)
{
    if (strlist_contains(list, text))
        return false;
    strlist_add(list, text);
    return true;
}

bool strlist_contains(const StrList *list, const char *text)
{
    for (size_t i = 0; i < list->count; i++)
        if (text_equal(list->items[i], text))
            return true;
    return false;
}

bool strlist_glob_matches(const StrList *globs, const char *text)
{
    for (size_t i = 0; i < globs->count; i++)
        if (fnmatch(globs->items[i], text, 0) == 0)
            return true;
    return false;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strlist_sort(StrList *list)
{
    VECTOR_SORT(list, compare_strings);
}

char *strlist_join(const StrList *list, const char *separator)
{
    StrBuf joined = {0};
    for (size_t i = 0; i < list->count; i++) {
        if (i)
            strbuf_add(&joined, separator);
        strbuf_add(&joined, list->items[i]);
    }
    return strbuf_take(&joined);
}

void strlist_free(StrList *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->items[i]);
    free(list->items);
    *list = (StrList){0};
}

char *strlist_some(const StrList *list)
{
    enum { SHOWN = 5 };
    StrList shown = {.items = list->items, .count = list->count > SHOWN ? SHOWN : list->count};
    AUTO_FREE char *text = strlist_join(&shown, ", ");
    return list->count > SHOWN ? xasprintf("%s and %zu more", text, list->count - SHOWN) : STEAL(text);
}
