/* What a conda environment knows of an installed package: its file under conda-meta. */
#pragma once

#include <jansson.h>

#include "rebuild/placements/swap/journal.h"
#include "rebuild/unit.h"

typedef struct {
    char *prefix, *path;
    json_t *facts; /* NULL where there is no such package */
} CondaRecord;

/* The package of that name; else the one that has this file, given by its path or by its name alone. */
CondaRecord conda_record_find(const char *prefix, const char *name);

/* Empty where it says nothing. */
const char *conda_fact(const CondaRecord *record, const char *key);

/* Its programs, libraries and modules, relative to the prefix. */
StrList conda_native_files(const CondaRecord *record, const Interpreter *python);

/* What a package's paths.json, or a record's `paths_data`, says of one of those; or NULL. */
json_t *conda_path_row(const json_t *paths, const char *name);

/* Whether one of those is no longer what conda, or a swap, has put there. */
bool conda_file_was_replaced(const CondaRecord *record, const char *name);

/* As a kind's `record`. */
MUST_USE bool conda_record_swap(const CondaRecord *record, RebuildUnit *unit, Journal *journal, Error *error);

void conda_record_free(CondaRecord *record);
