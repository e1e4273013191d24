/* The second executable: `fpcc SUBCOMMAND` execs it with the same arguments. */
#include "cli/command.h"

int main(int argc, char **argv)
{
    if (argc < 2)
        return HELP_COMMAND.run(argc, argv);
    const Command *command = command_find(argv[1]);
    return command ? command->run(argc - 1, argv + 1) : EXIT_TROUBLE;
}
