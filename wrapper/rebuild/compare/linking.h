/* What a file offers to others and needs of them, against its original. */
#pragma once

#include "binary/elf/linkage.h"
#include "rebuild/compare/pair.h"

/* NULL unless the file is ELF. */
Dynamic *dynamic_of_file(const char *path);
void dynamic_free_pointee(Dynamic **dynamic);
#define AUTO_DYNAMIC AUTO(dynamic_free_pointee) Dynamic

typedef enum { LINKED_OTHER, LINKED_LIBRARY, LINKED_PROGRAM } LinkedKind;

/* Only what this machine's loader would load counts: no static program, debug file or other architecture. */
LinkedKind linked_kind_of(const char *path);

/* The library that the loader would take for a file at `path` that needs `name`; or NULL. */
char *library_for(const char *path, const Dynamic *dynamic, const char *name);

/* `known` has the libraries that any original is or needs. False if the copy cannot be loaded here. */
MUST_USE bool linking_compare(const FilePair *pair, const StrList *known, CodeComparison *comparison, Error *error);
