#include "cli/command.h"

#include "base/text.h"

static int overview(void)
{
    puts("fpcc builds with frame pointers, checks binaries for them, and proves that stacks are whole.\n"
         "\n"
         "As a compiler (every option is the real compiler's):\n"
         "  fpcc ARGS, fpc++ ARGS, fpfortran ARGS\n"
         "  fpcc COMPILER ARGS\n"
         "      CC=fpcc pip install --no-binary ujson ujson\n"
         "\n"
         "Commands:");
    for (size_t i = 0; COMMANDS[i]; i++)
        if (COMMANDS[i]->summary)
            printf("  %-8s %s\n      %s\n", COMMANDS[i]->name, COMMANDS[i]->summary, COMMANDS[i]->example);
    puts("\n'fpcc help COMMAND' gives a command's options. New here? Start with 'fpcc doctor'.");
    return EXIT_PASSED;
}

static int run(int argc, char **argv)
{
    if (argc < 2)
        return overview();
    if (argc > 2)
        return usage_error(&HELP_COMMAND, "unexpected argument %s", argv[2]);
    const Command *command = text_equal(argv[1], "--help") ? &HELP_COMMAND : command_find(argv[1]);
    return command ? command_help(command) : EXIT_TROUBLE;
}

const Command HELP_COMMAND = {
    .name = "help",
    .summary = "Describe fpcc or one command",
    .usage = "fpcc help [COMMAND]",
    .details = "Lists the commands, or gives the options of one. `fpcc --help` is the real\n"
               "compiler's, since build systems probe with it.",
    .example = "fpcc help check",
    .run = run,
};
