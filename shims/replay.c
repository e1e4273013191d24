#include "replay.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

static bool holds_input;

static int descriptor_named(const char *path)
{
    if (text_equal(path, "-") || text_equal(path, "/dev/stdin"))
        return STDIN_FILENO;
    const char *number = text_after(path, "/dev/fd/");
    if (!number)
        number = text_after(path, "/proc/self/fd/");
    return number && *number && !number[strspn(number, "0123456789")] ? (int)strtol(number, NULL, 10) : -1;
}

void replay_hold(const char *path)
{
    int fd = descriptor_named(path);
    struct stat status;
    if (fd < 0 || (fd == STDIN_FILENO && holds_input) || fstat(fd, &status) != 0)
        return;
    /* An ordinary file that is opened by name starts from its beginning each time. */
    if (S_ISREG(status.st_mode) && !text_equal(path, "-"))
        return;
    AUTO_CLOSE int copy = memfd_create("source", MFD_CLOEXEC);
    if (copy < 0)
        return;
    AUTO_STRBUF text = {0};
    fd_read_all(fd, SIZE_MAX, &text, NULL);
    fd_write_all(copy, strbuf_text(&text), text.length);
    lseek(copy, 0, SEEK_SET);
    dup2(copy, fd);
    holds_input |= fd == STDIN_FILENO;
}

bool replay_is_possible(const char *path)
{
    struct stat status;
    return text_equal(path, "-") ? holds_input : stat(path, &status) != 0 || S_ISREG(status.st_mode);
}

void replay_rewind(void)
{
    if (holds_input)
        lseek(STDIN_FILENO, 0, SEEK_SET);
}
