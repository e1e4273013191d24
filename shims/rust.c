#include "rust.h"

#include <stdio.h>
#include <unistd.h>

#include "base/path.h"
#include "base/strlist.h"
#include "base/text.h"

bool rust_is_called(char *const *argv)
{
    return text_equal(path_base(argv[0]), "fpcc") && argv[1] && text_equal(path_base(argv[1]), "rustc");
}

void rust_main(char **argv)
{
    StrList command = {0};
    strlist_add_argv(&command, argv + 1);
    if (command.count > 1)
        strlist_add(&command, "-Cforce-frame-pointers=yes");
    execvp(command.items[0], command.items);
    perror(command.items[0]);
    _exit(127);
}
