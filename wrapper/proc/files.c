#include "proc/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "proc/image.h"
#include "proc/task.h"

#define READ_FLAGS (O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY)

int proc_open_root(pid_t pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/root", proc_living_thread(pid));
    return open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static int keep_if_regular(int fd)
{
    struct stat status;
    if (fd < 0 || (fstat(fd, &status) == 0 && S_ISREG(status.st_mode)))
        return fd;
    close(fd);
    errno = ENOEXEC;
    return -1;
}

static int open_in_root(int root, const char *path, int flags)
{
    struct open_how how = {.flags = (unsigned)flags, .resolve = RESOLVE_IN_ROOT};
    int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    if (fd < 0 && (errno == ENOSYS || errno == EPERM)) /* before Linux 5.6, or under an older seccomp profile */
        fd = openat(root, path + (path[0] == '/'), flags | O_NOFOLLOW);
    return fd;
}

int root_open_file(int root, const char *path)
{
    return keep_if_regular(open_in_root(root, path, READ_FLAGS));
}

int root_open_directory(int root, const char *path)
{
    return open_in_root(root, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* Devices are not compared, as btrfs and overlayfs show another in stat. An overlay may renumber inodes too. */
static int keep_if_mapped(int fd, const Mapping *mapping, bool opened_by_name)
{
    struct stat status;
    struct statfs system;
    if (fd < 0 || (fstat(fd, &status) == 0 && status.st_ino == mapping->inode))
        return fd;
    if (opened_by_name && fstatfs(fd, &system) == 0 && system.f_type == OVERLAYFS_SUPER_MAGIC)
        return fd;
    close(fd);
    errno = ESTALE;
    return -1;
}

static int open_plainly(const char *path)
{
    return keep_if_regular(open(path, READ_FLAGS));
}

static int open_by_name(pid_t pid, const Mapping *mapping)
{
    AUTO_CLOSE int root = proc_open_root(pid);
    int fd = root < 0 ? -1 : keep_if_mapped(root_open_file(root, mapping->path), mapping, true);
    /* Under chroot the kernel gives the path from our root; and the process may have ended. */
    return fd >= 0 ? fd : keep_if_mapped(open_plainly(mapping->path), mapping, true);
}

/* Anyone may follow the link to the executable; those to other mapped files are for root. */
static int open_by_link(pid_t pid, const Mapping *mapping)
{
    AUTO_FREE char *link = xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start, mapping->end);
    AUTO_FREE char *executable = xasprintf("/proc/%d/exe", pid);
    int fd = keep_if_mapped(open_plainly(link), mapping, false);
    return fd >= 0 ? fd : keep_if_mapped(open_plainly(executable), mapping, false);
}

int proc_open_mapped(pid_t pid, const Mapping *mapping, Error *error)
{
    pid = proc_living_thread(pid);
    int fd = open_by_link(pid, mapping);
    if (fd < 0 && !mapping->deleted)
        fd = open_by_name(pid, mapping);
    if (fd >= 0)
        return fd;
    int number = errno;
    fd = proc_copy_image(pid, mapping);
    errno = number;
    if (fd < 0 && (mapping->deleted || number == ESTALE))
        error_set(error, ERROR_SYSTEM, "deleted or replaced, and not readable from the process's memory");
    else if (fd < 0)
        error_from_errno(error, "cannot open");
    return fd;
}
