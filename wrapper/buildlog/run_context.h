/*
 * What `fpcc run` tells its compiles. It travels in FPCC_* variables and, for builds that clear the environment but
 * keep PATH, in a file in a directory that the run adds to PATH.
 */
#pragma once

#include "base/error.h"
#include "base/strlist.h"

#define RUN_LOG_VARIABLE "FPCC_RUN_LOG"         /* the run's own log; set means "under fpcc run" */
#define RUN_SYSCONFIG_VARIABLE "FPCC_SYSCONFIG" /* the active Python's _sysconfigdata file */

/* The shim's name as cargo's RUSTC_WRAPPER, and where the user's own wrapper goes meanwhile. */
#define RUSTC_WRAPPER_NAME "fpcc-rustc"
#define USERS_RUSTC_WRAPPER_VARIABLE "FPCC_RUSTC_WRAPPER"

/* How the base name of a run's directory starts. */
#define RUN_DIRECTORY_PREFIX "fpcc-run-"

/* Stores NAME=VALUE strings in a run's directory. */
bool run_context_save(const char *directory, const StrList *variables, Error *error);

/*
 * Restores those of a run's variables that are unset. It trusts only a directory that belongs to this user alone, and
 * makes no system call unless a run is on PATH and its variables are gone.
 */
void run_context_adopt(void);
