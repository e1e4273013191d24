/* The fixed parts of a flame graph. */
#pragma once

extern const char FLAMEGRAPH_STYLE[];

/* Expects WIDTH, MARGIN, TOP, ROW and GLYPH to be defined before it. */
extern const char FLAMEGRAPH_SCRIPT[];
