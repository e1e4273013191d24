#include "conda.h"

#include <elf.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "launch.h"
#include "policy/compiler.h"
#include "policy/conda.h"
#include "say.h"

/* Links and scripts lead to one of these in the end. */
static bool is_real_compiler(const char *path)
{
    if (path_base(path)[0] == '.' || !is_compiler_name(path_base(path)))
        return false;
    char magic[SELFMAG];
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    return fd >= 0 && read(fd, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0 && !file_is_shim(path);
}

/* It stays in its directory, from which it finds its sysroot. Being a hard link into conda's cache, it is only renamed.
 */
static bool displace(const char *bin, const char *name, const char *shim, Error *error)
{
    AUTO_FREE char *place = path_join(bin, name);
    if (!is_real_compiler(place))
        return true;
    AUTO_FREE char *real = xasprintf("%s/.%s.real", bin, name);
    AUTO_FREE char *draft = xasprintf("%s/.%s.new", bin, name);
    AUTO_FREE char *quoted_shim = shell_quoted(shim);
    AUTO_FREE char *quoted_real = shell_quoted(real);
    AUTO_FREE char *script =
        xasprintf("#!/bin/sh\nexec %s " DISPLACED_OPTION " %s \"$0\" \"$@\"\n", quoted_shim, quoted_real);
    if (!file_replace_unsynced(draft, script, strlen(script), error))
        return error_prefix(error, "%s", draft);
    return (chmod(draft, 0755) == 0 && rename(place, real) == 0 && rename(draft, place) == 0) ||
           error_from_errno(error, "cannot wrap %s", place);
}

static bool displace_compilers(const char *bin, Error *error)
{
    AUTO_FREE char *shim = path_of_self();
    AUTO_STRLIST names = directory_names(bin);
    for (size_t i = 0; shim && i < names.count; i++)
        if (!displace(bin, names.items[i], shim, error))
            return false;
    return true;
}

/* Otherwise a configure script could find our link, and write its path into the package. */
static bool leave_path(const char *activation, Error *error)
{
    AUTO_FREE char *entrance = path_parent((const char *)getauxval(AT_EXECFN));
    AUTO_FREE char *quoted = shell_quoted(entrance);
    AUTO_FREE char *line = xasprintf("\nPATH=$(entry=%s:; printf %%s \"${PATH//\"$entry\"}\")\n", quoted);
    AUTO_FREE char *folder = path_parent(activation);
    if (!path_make_directories(folder, error))
        return false;
    AUTO_CLOSE int fd = open(activation, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
    return (fd >= 0 && fd_write_all(fd, line, strlen(line))) || error_from_errno(error, "cannot write %s", activation);
}

static bool enter(const CondaBuilder *builder, Error *error)
{
    AUTO_FREE char *prefix = realpath(builder->prefix, NULL);
    if (!prefix)
        return true;
    /* A second shim could take the first one's script for the compiler that it had seen. */
    AUTO_CLOSE int lock = open(prefix, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    AUTO_FREE char *bin = path_join(prefix, "bin");
    return leave_path(builder->activation, error) && displace_compilers(bin, error);
}

void conda_enter_if_called(const char *name, char *const *arguments)
{
    for (size_t i = 0; i < COUNT_OF(CONDA_BUILDERS); i++) {
        if (!text_equal(name, CONDA_BUILDERS[i].program))
            continue;
        Error error;
        if (!enter(&CONDA_BUILDERS[i], &error))
            say_error("%s", error.message);
        AUTO_FREE char *program = compiler_on_path(name);
        if (!program) {
            say_error("cannot find the real %s on PATH", name);
            _exit(127);
        }
        /* By its path, or bash would search for itself and set BASH to our link. */
        AUTO_STRLIST command = {0};
        strlist_add(&command, program);
        strlist_add_argv(&command, arguments);
        launch_in_place(command.items);
    }
}
