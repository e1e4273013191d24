#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

bool lock_take(Lock *lock, const char *directory, LockPatience patience, Error *error)
{
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, LOCK_EX | (patience == LOCK_WAITING ? 0 : LOCK_NB)) == 0) {
        *lock = (Lock){true, fd};
        return true;
    }
    error_from_errno(error, "cannot lock %s", directory);
    close_pointee(&fd);
    return false;
}

bool lock_was_busy(const Error *error)
{
    return error->system_errno == EWOULDBLOCK || error->system_errno == EINTR;
}

void lock_release(Lock *lock)
{
    if (lock->is_held)
        close(lock->fd);
    *lock = (Lock){0};
}
