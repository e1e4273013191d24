/* The shim in front of rustc: under that name, as `fpcc rustc`, or as cargo's RUSTC_WRAPPER. */
#pragma once

#include <stdbool.h>

/* Set for what the shim starts, so that a shim further down knows that the work has been done. */
#define BELOW_RUSTC_SHIM_VARIABLE "FPCC_BELOW_RUSTC_SHIM"

/* Whether the shim's own `argv` is one of those forms. Makes no system call. */
bool rust_is_called(char *const *argv);

/* Runs rustc, and ends as it did. It adopts the run's context and loads the settings itself. */
_Noreturn void rust_main(char **argv);
