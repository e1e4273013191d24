#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

bool fd_read_all(int fd, size_t limit, StrBuf *contents, Error *error)
{
    for (size_t total = 0;;) {
        ssize_t got = strbuf_read(contents, fd);
        if (got == 0)
            return true;
        if (got < 0) {
            if (errno == EINTR)
                continue;
            return error_from_errno(error, "cannot read");
        }
        total += (size_t)got;
        if (total > limit)
            return error_set(error, ERROR_LIMIT, "larger than the limit of %zu bytes", limit);
    }
}

bool file_read(const char *path, size_t limit, StrBuf *contents, Error *error)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(error, "cannot open");
    return fd_read_all(fd, limit, contents, error);
}

bool fd_write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(fd, (const char *)bytes + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (errno != EINTR)
            return false;
    }
    return true;
}

/* Only root can give a file away; anyone else keeps at least a group that they are in. */
static bool keep_owner_and_mode(int fd, const char *path)
{
    struct stat old;
    if (stat(path, &old) != 0)
        return fchmod(fd, 0644) == 0;
    if (fchown(fd, old.st_uid, old.st_gid) != 0)
        (void)!fchown(fd, (uid_t)-1, old.st_gid);
    return fchmod(fd, old.st_mode & 0777) == 0;
}

/* Some file systems have nothing to sync with. */
static bool sync_descriptor(int fd)
{
    return fsync(fd) == 0 || errno == EINVAL;
}

static bool write_and_rename(const char *path, const void *bytes, size_t length, bool durable, Error *error)
{
    AUTO_FREE char *temporary = xasprintf("%s.XXXXXX", path);
    AUTO_CLOSE int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(error, "cannot create");
    if ((durable ? keep_owner_and_mode(fd, path) : fchmod(fd, 0644) == 0) && fd_write_all(fd, bytes, length) &&
        (!durable || sync_descriptor(fd)) && rename(temporary, path) == 0)
        return true;
    error_from_errno(error, "cannot write");
    unlink(temporary);
    return false;
}

bool file_replace(const char *path, const void *bytes, size_t length, Error *error)
{
    if (!write_and_rename(path, bytes, length, true, error))
        return false;
    AUTO_FREE char *parent = path_parent(path);
    AUTO_CLOSE int directory = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory >= 0)
        sync_descriptor(directory);
    return true;
}

bool file_replace_unsynced(const char *path, const void *bytes, size_t length, Error *error)
{
    return write_and_rename(path, bytes, length, false, error);
}

bool fd_map(int fd, ByteSpan *mapping, Error *error)
{
    *mapping = (ByteSpan){0};
    struct stat status;
    if (fstat(fd, &status) != 0)
        return error_from_errno(error, "cannot read");
    if (!S_ISREG(status.st_mode))
        return error_set(error, ERROR_UNSUPPORTED, "not a regular file");
    if (status.st_size == 0)
        return true;
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return error_from_errno(error, "cannot map");
    *mapping = (ByteSpan){bytes, (size_t)status.st_size};
    return true;
}

bool file_map(const char *path, ByteSpan *mapping, Error *error)
{
    *mapping = (ByteSpan){0};
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return error_from_errno(error, "cannot open");
    return fd_map(fd, mapping, error);
}

void file_unmap(ByteSpan *mapping)
{
    if (mapping->size)
        munmap((void *)mapping->data, mapping->size);
    *mapping = (ByteSpan){0};
}
