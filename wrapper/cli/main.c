/* The second executable: `fpcc SUBCOMMAND` execs it with the same arguments. */
#include <malloc.h>

#include "cli/command.h"

#define REUSED_BYTES (8 << 20)

/* Each binary needs about the memory that the last one freed, and pages from the kernel cost more than its verdicts. */
static void keep_freed_memory(void)
{
    mallopt(M_MMAP_THRESHOLD, REUSED_BYTES);
    mallopt(M_TRIM_THRESHOLD, 4 * REUSED_BYTES);
    mallopt(M_TOP_PAD, REUSED_BYTES / 8);
}

int main(int argc, char **argv)
{
    keep_freed_memory();
    if (argc < 2)
        return HELP_COMMAND.run(argc, argv);
    const Command *command = command_find(argv[1]);
    return command ? command->run(argc - 1, argv + 1) : EXIT_TROUBLE;
}
