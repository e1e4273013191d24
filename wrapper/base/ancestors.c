#include "base/ancestors.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

pid_t process_parent(pid_t pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/stat", (int)pid);
    AUTO_STRBUF text = {0};
    /* "pid (name) state parent ...", where the name may hold anything. */
    const char *name_end = file_read(path, 4096, &text, NULL) ? strrchr(strbuf_text(&text), ')') : NULL;
    return name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
}

char *process_executable(pid_t pid)
{
    AUTO_FREE char *link = xasprintf("/proc/%d/exe", (int)pid);
    char path[PATH_MAX];
    ssize_t length = readlink(link, path, sizeof path);
    return length > 0 && (size_t)length < sizeof path ? xstrndup(path, (size_t)length) : NULL;
}
