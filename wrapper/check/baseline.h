/* Records a scan's offenders as allow lines, so that only new ones fail. */
#pragma once

#include "check/results.h"

/*
 * Appends to the fpcc.ini at `path`, or makes it, a line for each offender that the file does not allow yet. The
 * results must hold every offender. On failure the file is as it was, and the error names it.
 */
bool baseline_write(const char *path, const ScanResults *results, size_t *added, Error *error);
