/* Where the shim keeps what it can work out again. */
#pragma once

/* The folder `name` in the user's cache, whether or not it exists. NULL without a home. */
char *cache_directory(const char *name);

/* The same, created; in a private folder of the temporary directory if the home is missing or read-only. Or NULL. */
char *cache_writable_directory(const char *name);

/* A new empty file that ends in `suffix`, for the caller to remove. NULL if there is no room to write in it. */
char *temporary_file(const char *suffix);
