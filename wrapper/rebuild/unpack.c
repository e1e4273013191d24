#include "rebuild/unpack.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <locale.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/bounds.h"
#include "base/directory.h"
#include "base/path.h"

#define BLOCK_SIZE 65536

typedef struct {
    struct archive *in, *out;
    const char *folder;
    StrList *names; /* NULL for sources, which may have links */
    uint64_t room;  /* the bytes that may still be unpacked */
    size_t members;
} Unpacking;

static bool read_error(const Unpacking *unpacking, Error *error)
{
    return error_set(error, ERROR_MALFORMED, "damaged: %s", archive_error_string(unpacking->in) ?: "it is cut short");
}

static bool write_error(const Unpacking *unpacking, const char *name, Error *error)
{
    errno = archive_errno(unpacking->out);
    return errno == ENOSPC || errno == EDQUOT
               ? error_from_errno(error, "cannot write to %s", unpacking->folder)
               : error_set(error, ERROR_MALFORMED, "refused: %s: %s", name, archive_error_string(unpacking->out) ?: "");
}

static bool stays_inside(const char *name)
{
    AUTO_FREE char *bounded = xasprintf("/%s/", name ?: "");
    return name && *name && *name != '/' && !strstr(bounded, "/../") && strlen(name) < MEMBER_PATH_LIMIT;
}

static bool copy_data(Unpacking *unpacking, const char *name, Error *error)
{
    char block[BLOCK_SIZE];
    for (la_ssize_t size; (size = archive_read_data(unpacking->in, block, sizeof block));) {
        if (size < 0)
            return read_error(unpacking, error);
        if ((uint64_t)size > unpacking->room)
            return error_set(error, ERROR_LIMIT, "refused: it unpacks to more than %d times its size",
                             EXPANSION_FACTOR);
        unpacking->room -= (uint64_t)size;
        if (archive_write_data(unpacking->out, block, (size_t)size) < 0)
            return write_error(unpacking, name, error);
    }
    return archive_write_finish_entry(unpacking->out) >= ARCHIVE_WARN || write_error(unpacking, name, error);
}

static bool take_entry(Unpacking *unpacking, struct archive_entry *entry, Error *error)
{
    const char *given = archive_entry_pathname(entry), *twin = archive_entry_hardlink(entry);
    AUTO_FREE char *name = xstrdup(given ?: "a member");
    mode_t type = archive_entry_filetype(entry);
    if (type == AE_IFDIR && unpacking->names)
        return true;
    bool is_allowed = (type == AE_IFREG && !twin) ||
                      (!unpacking->names && (twin ? stays_inside(twin) : type == AE_IFDIR || type == AE_IFLNK));
    if (!stays_inside(given) || !is_allowed)
        return error_set(error, ERROR_MALFORMED, "refused: %s is no plain file, or leads out of the archive", name);
    if (unpacking->members++ == MEMBER_COUNT_LIMIT)
        return error_set(error, ERROR_LIMIT, "refused: it has more than %d members", MEMBER_COUNT_LIMIT);
    AUTO_FREE char *path = path_join(unpacking->folder, name);
    AUTO_FREE char *twins_path = twin ? path_join(unpacking->folder, twin) : NULL;
    if (unpacking->names && access(path, F_OK) == 0)
        return error_set(error, ERROR_MALFORMED, "damaged: it holds %s twice", name);
    if (unpacking->names)
        strlist_add(unpacking->names, name);
    archive_entry_copy_pathname(entry, path);
    if (twins_path)
        archive_entry_copy_hardlink(entry, twins_path);
    archive_entry_set_perm(entry, type == AE_IFDIR || archive_entry_perm(entry) & 0111 ? 0755 : 0644);
    if (archive_write_header(unpacking->out, entry) < ARCHIVE_WARN)
        return write_error(unpacking, name, error);
    return copy_data(unpacking, name, error);
}

static bool take_entries(Unpacking *unpacking, const char *archive, Error *error)
{
    archive_read_support_format_zip_seekable(unpacking->in);
    if (!unpacking->names) {
        archive_read_support_format_tar(unpacking->in);
        archive_read_support_filter_gzip(unpacking->in);
        archive_read_support_filter_bzip2(unpacking->in);
        archive_read_support_filter_xz(unpacking->in);
        archive_read_support_filter_zstd(unpacking->in);
    }
    /* make goes by the times of sources. */
    archive_write_disk_set_options(unpacking->out, ARCHIVE_EXTRACT_SECURE_SYMLINKS | ARCHIVE_EXTRACT_SECURE_NODOTDOT |
                                                       (unpacking->names ? 0 : ARCHIVE_EXTRACT_TIME));
    if (archive_read_open_filename(unpacking->in, archive, BLOCK_SIZE) != ARCHIVE_OK)
        return read_error(unpacking, error);
    struct archive_entry *entry;
    for (int status; (status = archive_read_next_header(unpacking->in, &entry)) != ARCHIVE_EOF;)
        if (status >= ARCHIVE_WARN ? !take_entry(unpacking, entry, error) : !read_error(unpacking, error))
            return false;
    return unpacking->members || error_set(error, ERROR_MALFORMED, "damaged: it holds nothing");
}

static bool unpack_to(const char *archive, const char *folder, StrList *names, Error *error)
{
    struct stat status;
    if (stat(archive, &status) != 0)
        return error_from_errno(error, "cannot read");
    if (!S_ISREG(status.st_mode))
        return error_set(error, ERROR_UNSUPPORTED, "not a regular file");
    /* libarchive converts names to the locale's character set, and the C locale holds only ASCII. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    Unpacking unpacking = {archive_read_new(), archive_write_disk_new(), folder, names,
                           .room = EXPANSION_BASE + EXPANSION_FACTOR * (uint64_t)status.st_size};
    bool is_whole = take_entries(&unpacking, archive, error);
    archive_read_free(unpacking.in);
    archive_write_free(unpacking.out);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return is_whole;
}

bool unpack_wheel(const char *archive, const char *folder, StrList *names, Error *error)
{
    return unpack_to(archive, folder, names, error);
}

char *unpack_source(const char *archive, const char *folder, Error *error)
{
    if (!unpack_to(archive, folder, NULL, error))
        return NULL;
    AUTO_STRLIST tops = directory_matches(folder, "*");
    struct stat status;
    bool has_one = tops.count == 1 && lstat(tops.items[0], &status) == 0 && S_ISDIR(status.st_mode);
    return xstrdup(has_one ? tops.items[0] : folder);
}
