/* A bar on standard error while a scan runs, if that is a terminal and the scan lasts long enough to wonder about. */
#pragma once

#include "check/scan.h"

typedef struct ProgressBar ProgressBar;

/* NULL where no bar is shown. */
ProgressBar *progress_start(const ScanProgress *progress);

/* Leaves the line empty again. Takes NULL. */
void progress_stop(ProgressBar *bar);
