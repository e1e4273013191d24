#include "cli/command.h"

#include "base/shell.h"
#include "report/terminal.h"
#include "run/compilers.h"
#include "run/environment.h"

static int print_path(void)
{
    Error error = {0};
    AUTO_FREE char *directory = compilers_directory(&error);
    if (!directory) {
        print_error("%s", error.message);
        return EXIT_TROUBLE;
    }
    puts(directory);
    return EXIT_PASSED;
}

static int print_exports(void)
{
    Error error = {0};
    AUTO_CONFIG config = {0};
    AUTO_ENVIRONMENT environment = {0};
    if (!config_load(&config, CONFIG_FOR_SUBCOMMAND, &error) ||
        !environment_prepare(&environment, &config, &(StrList){0}, &error)) {
        print_error("%s", error.message);
        return EXIT_TROUBLE;
    }
    AUTO_FREE char *directory = shell_quoted(environment.names_directory);
    printf("export PATH=%s:\"$PATH\";\n", directory);
    /* The semicolons keep the lines apart under an `eval` without quotes. */
    VECTOR_EACH (variable, &environment.variables) {
        AUTO_FREE char *value = shell_quoted(variable->value);
        printf("export %s=%s;\n", variable->name, value);
    }
    for (size_t i = 0; i < environment.notes.count; i++)
        print_error("%s", environment.notes.items[i]);
    return EXIT_PASSED;
}

static int run(int argc, char **argv)
{
    static const struct option OPTIONS[] = {{"path", no_argument, NULL, 'p'}, {"help", no_argument, NULL, 'h'}, {0}};
    bool only_path = false;
    for (int option; (option = getopt_long(argc, argv, ":h", OPTIONS, NULL)) != -1;) {
        if (option == 'h')
            return command_help(&ENV_COMMAND);
        if (option != 'p')
            return option_error(&ENV_COMMAND, option, argv);
        only_path = true;
    }
    if (optind < argc)
        return usage_error(&ENV_COMMAND, "unexpected argument %s; to run a command, use fpcc run", argv[optind]);
    int status = only_path ? print_path() : print_exports();
    return output_close(stdout, NULL) ? status : EXIT_TROUBLE;
}

const Command ENV_COMMAND = {
    .name = "env",
    .summary = "Print the shell exports that wrap every compiler",
    .usage = "fpcc env [--path]",
    .details = "Prints exports for a POSIX shell, after which every build in that shell is wrapped\n"
               "as under `fpcc run`. There is no summary: judge the result with `fpcc check`.\n"
               "\n"
               "  --path  Print only the directory of compiler names, to put first on PATH",
    .example = "eval \"$(fpcc env)\"",
    .run = run,
};
