/* The life of one compile: plan, run, fall back if need be, record. */
#pragma once

#include "job.h"

/* Runs a job whose `line` is set. Returns a status as from waitpid, unless the compiler takes this process's place. */
int compile(Job *job);

/* Runs the compiler with nothing added. */
_Noreturn void compile_untouched(Job *job);
