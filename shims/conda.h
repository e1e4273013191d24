/*
 * Reaching the compilers of a conda build. Scripts take their places in the build's throwaway environment, so that CC,
 * PATH and whatever a package records of them stay as they are without fpcc.
 */
#pragma once

/* The first argument of such a script's call: `fpcc --fpcc-displaced REAL PLACE ARGUMENT...` */
#define DISPLACED_OPTION "--fpcc-displaced"

/* If `name` is a CondaBuilder's program, puts the scripts in place and becomes the real program. */
void conda_enter_if_called(const char *name, char *const *arguments);
