/* The shim in front of rustc: under that name, as `fpcc rustc`, or as cargo's RUSTC_WRAPPER. */
#pragma once

#include <stdbool.h>

/* Whether the shim's own `argv` is one of those forms. Makes no system call. */
bool rust_is_called(char *const *argv);

/* Runs rustc, and ends as it did. It adopts the run's context and loads the settings itself. */
_Noreturn void rust_main(char **argv);
