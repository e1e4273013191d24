#pragma once

#include <stdio.h>

#include "rebuild/rebuild.h"

void rebuild_print_text(FILE *out, const RebuildOutcome *outcome);
void rebuild_print_json(FILE *out, const RebuildOutcome *outcome);

/* Tells of a running rebuild on standard error: progress on one line of a terminal, else in a line now and then. */
typedef struct {
    bool has_open_line;
    double last_told;
} RebuildNarration;

RebuildListener rebuild_narrator(RebuildNarration *narration);

/* Clears the line of progress, before anything else is printed. */
void rebuild_narration_pause(RebuildNarration *narration);
