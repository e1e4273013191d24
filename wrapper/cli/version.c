#include "cli/command.h"

#include "base/text.h"

static int run(int argc, char **argv)
{
    if (argc > 1)
        return text_equal(argv[1], "--help") ? command_help(&VERSION_COMMAND)
                                             : usage_error(&VERSION_COMMAND, "unexpected argument %s", argv[1]);
    puts("fpcc " FPCC_VERSION);
    return EXIT_PASSED;
}

const Command VERSION_COMMAND = {
    .name = "version",
    .summary = "Print fpcc's own version",
    .usage = "fpcc version",
    .details = "Prints fpcc's own version. `fpcc --version` is the real compiler's, since build\n"
               "systems probe with it.",
    .example = "fpcc version",
    .run = run,
};
