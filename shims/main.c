#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/path.h"

int main(int argc, char **argv)
{
    (void)argc;
    AUTO_FREE char *self = path_of_self();
    AUTO_FREE char *bin = path_parent(self ? self : argv[0]);
    AUTO_FREE char *tool = path_join(bin, "../libexec/fpcc/fpcc-cli");
    execv(tool, argv);
    perror(tool);
    return 2;
}
