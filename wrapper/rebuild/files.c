#include "rebuild/files.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#define OPEN_DIRECTORY_LIMIT 16

/* Only root may give a file away, and for anyone else it is right as it is. */
static void try_to_own(const char *path, const struct stat *like)
{
    if (lchown(path, like->st_uid, like->st_gid) != 0)
        errno = 0;
}

bool directories_make_alike(const char *path, Error *error)
{
    if (path_is_directory(path))
        return true;
    AUTO_FREE char *parent = path_parent(path);
    if (!directories_make_alike(parent, error))
        return false;
    struct stat above;
    if (stat(parent, &above) != 0 || mkdir(path, 0700) != 0 || chmod(path, above.st_mode & 07777) != 0)
        return error_from_errno(error, "cannot create %s", path);
    try_to_own(path, &above);
    return directory_sync(parent, error);
}

bool directories_make_plain(const char *path, Error *error)
{
    AUTO_FREE char *parent = path_parent(path);
    return path_is_directory(path) ||
           (directories_make_plain(parent, error) &&
            (mkdir(path, 0777) == 0 || path_is_directory(path) || error_from_errno(error, "cannot create %s", path)));
}

static bool copy_link(const char *from, const char *to)
{
    char target[PATH_MAX] = {0};
    return readlink(from, target, sizeof target - 1) > 0 && symlink(target, to) == 0;
}

static bool copy_bytes(const char *from, const char *to, const struct stat *status)
{
    AUTO(file_unmap) ByteSpan bytes = {0};
    if (!file_map(from, &bytes, NULL))
        return false;
    AUTO_CLOSE int out = open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (out < 0 || !fd_write_all(out, bytes.data, bytes.size))
        return false;
    try_to_own(to, status);
    return fchmod(out, status->st_mode & 07777) == 0 &&
           futimens(out, (struct timespec[]){status->st_atim, status->st_mtim}) == 0;
}

static bool sync_path(const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && (fsync(fd) == 0 || errno == EINVAL); /* some file systems cannot sync a directory */
}

bool file_duplicate(const char *from, const char *to, Error *error)
{
    struct stat status;
    if (lstat(from, &status) != 0)
        return error_from_errno(error, "cannot read %s", from);
    bool is_link = S_ISLNK(status.st_mode);
    bool made = link(from, to) == 0 || (is_link ? copy_link(from, to) : copy_bytes(from, to, &status));
    if (made && (is_link || sync_path(to)))
        return true;
    error_from_errno(error, "cannot write %s", to);
    unlink(to);
    return false;
}

bool file_copy(const char *from, const char *to, Error *error)
{
    struct stat status;
    AUTO_FREE char *directory = path_parent(to);
    if (lstat(from, &status) != 0)
        return error_from_errno(error, "cannot read %s", from);
    status.st_mode |= S_IWUSR;
    return directories_make_plain(directory, error) &&
           ((S_ISLNK(status.st_mode) ? copy_link(from, to) : copy_bytes(from, to, &status)) ||
            error_from_errno(error, "cannot copy %s", from));
}

static char *draft_of(const char *path)
{
    return xasprintf("%s.fpcc-draft", path);
}

bool file_place(const char *from, const char *to, Error *error)
{
    AUTO_FREE char *directory = path_parent(to);
    AUTO_FREE char *draft = draft_of(to);
    unlink(draft);
    if (!directories_make_alike(directory, error) || !file_duplicate(from, draft, error))
        return false;
    bool placed = rename(draft, to) == 0 || error_from_errno(error, "cannot write %s", to);
    unlink(draft); /* rename leaves both names where they were one file already */
    return placed && directory_sync(directory, error);
}

bool file_place_copy(const char *from, const char *to, Error *error)
{
    AUTO(tree_remove_pointee) char *copy = xasprintf("%s.fpcc-copy", to);
    unlink(copy);
    return file_copy(from, copy, error) && file_place(copy, to, error);
}

void file_discard_draft(const char *path)
{
    AUTO_FREE char *draft = draft_of(path);
    unlink(draft);
}

bool file_discard(const char *path, const char *top, Error *error)
{
    file_discard_draft(path);
    if (unlink(path) != 0 && errno != ENOENT)
        return error_from_errno(error, "cannot remove %s", path);
    AUTO_FREE char *directory = path_parent(path);
    while (text_starts_with(directory, top) && !text_equal(directory, top) &&
           (rmdir(directory) == 0 || errno == ENOENT))
        *strrchr(directory, '/') = '\0';
    return !path_is_directory(directory) || directory_sync(directory, error);
}

bool directory_sync(const char *path, Error *error)
{
    return sync_path(path) || error_from_errno(error, "cannot write %s", path);
}

void tree_add_files(StrList *files, const char *directory, bool (*skips)(const char *path))
{
    AUTO_STRLIST names = directory_names(directory);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(directory, names.items[i]);
        struct stat status;
        if (lstat(path, &status) != 0 || (skips && skips(path)))
            continue;
        if (S_ISDIR(status.st_mode))
            tree_add_files(files, path, skips);
        else if (S_ISREG(status.st_mode) || S_ISLNK(status.st_mode))
            strlist_add(files, path);
    }
}

bool tree_make_empty(const char *directory, Error *error)
{
    tree_remove(directory);
    return path_make_directories(directory, error);
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
                        int kind __attribute__((unused)), struct FTW *place __attribute__((unused)))
{
    remove(path);
    return 0;
}

void tree_remove(const char *path)
{
    nftw(path, remove_entry, OPEN_DIRECTORY_LIMIT, FTW_DEPTH | FTW_PHYS);
}

void tree_remove_pointee(char **path)
{
    if (*path)
        tree_remove(*path);
    free(*path);
}
