/* Starting the process again, before any of its code has run, so that it cannot tell. Each returns if it cannot. */
#pragma once

#include <stddef.h>

/* Call this first, with what main would get. It takes away what a restart left. */
void restart_arrive(char **argv, char **envp);

/* The value of a variable, or NULL. */
const char *restart_variable(const char *name_and_sign);

/* The static TLS that an earlier restart added. */
size_t restart_tls_granted(void);

/* As another program, with the same arguments and names. */
void restart_as(const char *program);

void restart_with_tls(size_t bytes);

/* As if there were no overlay, for the process and its children. */
void restart_without_hook(void);
