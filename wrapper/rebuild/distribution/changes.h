/*
 * The changes that turn an installed distribution into a wheel's build of it. Only files that differ are touched, so
 * its scripts and all that the installer noted of it, its origin too, stay as they are.
 */
#pragma once

#include "python/distributions.h"
#include "python/record.h"
#include "rebuild/distribution/natives.h"
#include "rebuild/distribution/wheel.h"
#include "rebuild/placements/swap/journal.h"

/* Its RECORD. False if it has none, since then nobody knows its files. */
bool installed_record(const Distribution *distribution, RecordRows *rows, Error *error);

/* Where a row's file really is, relative to the site directory. */
char *installed_path(const Distribution *distribution, const RecordRow *row);

/* In the order to make them. Adds a difference for each Python module lost, and each file that is not fpcc's to
 * replace. */
bool changes_for_wheel(const Distribution *distribution, const RecordRows *record, const Wheel *wheel,
                       FileChanges *changes, StrList *differences, Error *error);

/* For an editable install: each of its native modules is replaced where it lies, and nothing else. */
void changes_for_modules(const NativeFiles *original, const NativeFiles *rebuilt, FileChanges *changes);
