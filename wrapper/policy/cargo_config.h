/* The one key of cargo's configuration that fpcc's RUSTC_WRAPPER would otherwise hide: build.rustc-wrapper. */
#pragma once

#include "base/strlist.h"

/*
 * The wrapper of a cargo that runs in `directory` with these `arguments`, as a program to run; NULL or "" for none.
 * As in cargo, --config beats CARGO_BUILD_RUSTC_WRAPPER, which beats the files; and a file beats those it includes.
 */
char *cargo_config_wrapper(const char *directory, const StrList *arguments);
