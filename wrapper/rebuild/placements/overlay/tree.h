/* Directories of files that fpcc makes, looks through and throws away whole. */
#pragma once

#include "base/error.h"
#include "base/strlist.h"

/* Adds the regular files at any depth, but for hidden ones and those under a directory called `but`. */
void tree_add_files(StrList *files, const char *directory, const char *but);

/* The error names the directory. */
bool tree_make_empty(const char *directory, Error *error);
