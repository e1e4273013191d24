#include "cli/command.h"

#include "base/shell.h"
#include "base/text.h"
#include "policy/plan.h"
#include "report/terminal.h"

static int run(int argc, char **argv)
{
    if (argc == 2 && text_equal(argv[1], "--help"))
        return command_help(&FLAGS_COMMAND);
    AUTO_CONFIG config = {0};
    AUTO_COMPILER compiler = {0};
    Error error;
    size_t named = compiler_word_count(argv + 1);
    if (!config_load(&config, CONFIG_FOR_SUBCOMMAND, &error) ||
        !compiler_from_words(&compiler, &config, argv + 1, named, &error)) {
        print_error("%s", error.message);
        return EXIT_TROUBLE;
    }
    AUTO_STRLIST flags = {0};
    if (!env_is_on("FPCC_DISABLE"))
        compiler_flags(&config, &compiler, argv + 1 + named, &flags);
    AUTO_FREE char *line = shell_join(&flags);
    print_plain(stdout, "%s\n", line);
    return output_close(stdout, NULL) ? EXIT_PASSED : EXIT_TROUBLE;
}

const Command FLAGS_COMMAND = {
    .name = "flags",
    .summary = "Print the flags that a compile would get",
    .usage = "fpcc flags [COMPILER] [ARGUMENTS]",
    .details = "Prints, on one line, what fpcc would add to this compile; nothing is compiled.\n"
               "The flags follow the compiler, the target that the arguments choose, the settings,\n"
               "and the Python whose headers the arguments name. Arguments that name no input\n"
               "stand for the compile of one source. An empty line means that nothing is added.",
    .example = "fpcc flags gcc -O2 -c module.c",
    .run = run,
};
