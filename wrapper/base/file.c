#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

bool fd_read_all(int fd, size_t limit, StrBuf *contents, Error *error)
{
    char chunk[16384];
    for (size_t total = 0;;) {
        ssize_t got = read(fd, chunk, sizeof chunk);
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
        strbuf_add_bytes(contents, chunk, (size_t)got);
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

bool file_replace(const char *path, const void *bytes, size_t length, Error *error)
{
    AUTO_FREE char *temporary = xasprintf("%s.XXXXXX", path);
    AUTO_CLOSE int fd = mkostemp(temporary, O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(error, "cannot create");
    struct stat old;
    mode_t mode = stat(path, &old) == 0 ? old.st_mode & 0777 : 0644;
    if (fchmod(fd, mode) == 0 && fd_write_all(fd, bytes, length) && rename(temporary, path) == 0)
        return true;
    error_from_errno(error, "cannot write");
    unlink(temporary);
    return false;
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
