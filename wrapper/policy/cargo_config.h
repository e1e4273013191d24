/* The one key of cargo's configuration that fpcc's RUSTC_WRAPPER would otherwise hide: build.rustc-wrapper. */
#pragma once

/* Its value in the text of a config.toml, or NULL. Reads the plain, dotted and inline forms; it is no TOML parser. */
char *cargo_config_wrapper_in(const char *text);

/* The wrapper that a cargo started in `directory` is configured with, as a program to run; NULL or "" for none. */
char *cargo_config_wrapper(const char *directory);
