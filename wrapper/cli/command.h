/* What a subcommand is, and the helpers that all of them use. */
#pragma once

#include <stdbool.h>
#include <stdio.h>

enum { EXIT_PASSED = 0, EXIT_FINDINGS = 1, EXIT_TROUBLE = 2 };

typedef struct {
    const char *name;
    const char *summary; /* one line for `fpcc help`; NULL hides the command */
    const char *usage;   /* one form a line, each starting with "fpcc " */
    const char *details; /* a paragraph, then one option a line, indented by two spaces */
    const char *example; /* a command line that works as written */

    /* argv[0] is the command's name. Returns the exit status. */
    int (*run)(int argc, char **argv);
} Command;

extern const Command RUN_COMMAND, ENV_COMMAND, FLAGS_COMMAND, CHECK_COMMAND, SAMPLE_COMMAND, DOCTOR_COMMAND,
    HELP_COMMAND, VERSION_COMMAND, VERIFY_COMMAND;

/* Every command, in the order of `fpcc help`, then NULL. */
extern const Command *const COMMANDS[];

/* NULL, after suggesting the nearest name on standard error, if there is no such command. */
const Command *command_find(const char *name);

/* Prints the help of one command on standard output, and returns EXIT_PASSED. */
int command_help(const Command *command);

/* Says what was wrong and how to get help, and returns EXIT_TROUBLE. */
int usage_error(const Command *command, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* usage_error for the '?' or ':' that getopt_long just returned; its option string must start with ":" or "+:". */
int option_error(const Command *command, int returned, char *const *argv);

/* Opens the file of an option like -o, or gives `otherwise` if `path` is NULL. NULL after printing why not. */
FILE *output_open(const char *path, FILE *otherwise);

/* False, after printing why, if any of the output could not be written. */
bool output_close(FILE *out, const char *path);
