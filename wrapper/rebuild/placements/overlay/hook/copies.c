#include "rebuild/placements/overlay/hook/copies.h"

#if OVERLAY_HOOK_RUNS_HERE

#include <linux/limits.h>
#include <unistd.h>

#include "rebuild/placements/overlay/hook/bare.h"
#include "rebuild/placements/overlay/hook/digest.h"

static char directory[NAME_MAX + sizeof OVERLAY_TABLE_NAME]; /* with its slash; the loader takes no longer name */
static const OverlayTable *table;
static const OverlayRow *rows, *rows_end;
static bool loader_matches, on_own_libc;

static const char *path_at(uint32_t offset)
{
    return (const char *)table + offset;
}

const char *copies_path(const OverlayRow *row)
{
    return path_at(row->copy);
}

static bool table_is_sound(const OverlayTable *mapped, size_t size)
{
    if (size <= sizeof *mapped || mapped->version != OVERLAY_TABLE_VERSION || ((const char *)mapped)[size - 1] ||
        mapped->row_count > (size - sizeof *mapped) / sizeof *mapped->rows)
        return false;
    for (const OverlayRow *row = mapped->rows; row < mapped->rows + mapped->row_count; row++)
        if (row->original >= size || row->copy >= size || row->loader > mapped->row_count)
            return false;
    return true;
}

void copies_open(const char *audit_modules)
{
    const char *end = bare_find(audit_modules, "/" OVERLAY_HOOK_NAME), *start = end;
    if (!end)
        return;
    while (start > audit_modules && start[-1] != ':')
        start--;
    size_t length = end - start - (sizeof OVERLAY_HOOK_NAME - 1);
    if (length > NAME_MAX)
        return;
    for (size_t i = 0; i < length; i++)
        directory[i] = start[i];
    bare_append(directory + length, OVERLAY_TABLE_NAME);
    long fd = bare_open(directory);
    directory[length] = '\0';
    if (fd < 0)
        return;
    size_t size = KERNEL_CALL(SYS_lseek, fd, 0, SEEK_END);
    const OverlayTable *mapped = bare_map(fd, size);
    KERNEL_CALL(SYS_close, fd);
    if (mapped && table_is_sound(mapped, size)) {
        table = mapped;
        rows = mapped->rows;
        rows_end = rows + mapped->row_count;
    }
}

static bool was_made_for(const OverlayRow *row, const HookedFile *file)
{
    for (size_t i = 0; file->has_build_id && i < OVERLAY_ID_BYTES; i++)
        if (row->build_id[i] != file->build_id[i])
            return false;
    return file->has_build_id;
}

// NOLINTBEGIN(clang-analyzer-core.*): it does not see a system call fill a buffer
static bool is_at(const char *path, const HookedFile *file)
{
    struct stat there;
    return bare_stat(path, &there) && there.st_dev == file->inode.st_dev && there.st_ino == file->inode.st_ino;
}

/* Since the table was written, the copy may have been undone or damaged, or the process may have changed its user. */
static bool is_intact(const OverlayRow *row)
{
    long fd = row->seal.digest ? bare_open(copies_path(row)) : -1;
    if (fd < 0)
        return false;
    struct stat status;
    bool is_there = KERNEL_CALL(SYS_newfstatat, fd, "", &status, AT_EMPTY_PATH) == 0;
    bool is_same = is_there && digest_of_status(&status) == row->seal.stamp;
    const void *bytes = is_there && !is_same ? bare_map(fd, status.st_size) : NULL;
    KERNEL_CALL(SYS_close, fd);
    if (bytes) {
        is_same = digest_of_elf(bytes, status.st_size) == row->seal.digest;
        KERNEL_CALL(SYS_munmap, bytes, status.st_size);
    }
    return is_same;
}
// NOLINTEND(clang-analyzer-core.*)

/* A file elsewhere has the same build ID, but belongs to whoever put it there. */
static bool can_stand_in(const OverlayRow *row, const HookedFile *file)
{
    return is_at(path_at(row->original), file) && is_intact(row);
}

void copies_meet_loader(const char *path)
{
    HookedFile file;
    if (!table || !object_read(path, &file))
        return;
    for (const OverlayRow *row = rows; row < rows_end; row++)
        if (row->role == ROLE_LOADER && (was_made_for(row, &file) || bare_equal(path, copies_path(row))))
            loader_matches = true;
}

void copies_meet_library(const OverlayRow *row)
{
    on_own_libc |= row->role == ROLE_LIBC_PART && bare_after(bare_base(path_at(row->original)), "libc.so");
}

const OverlayRow *copies_of_library(const char *path, const HookedFile *file)
{
    for (const OverlayRow *row = rows; row < rows_end; row++) {
        bool is_libc = row->role == ROLE_LIBC_PART && loader_matches;
        if ((is_libc || row->role == ROLE_LIBRARY) && was_made_for(row, file) && can_stand_in(row, file))
            return row;
    }
    /* A process that is on the overlay's libc keeps to that one's modules, even if the system moves on. */
    for (const OverlayRow *row = rows; on_own_libc && row < rows_end; row++)
        if (row->role == ROLE_LIBC_PART && bare_equal(bare_base(path), bare_base(path_at(row->original))) &&
            can_stand_in(row, file))
            return row;
    return NULL;
}

const OverlayRow *copies_of_program(const HookedFile *file, const OverlayRow *tried)
{
    for (const OverlayRow *row = tried ? tried + 1 : rows; row < rows_end; row++) {
        /* A copy that is a link to its original would start itself for ever. */
        if (row->role == ROLE_PROGRAM && was_made_for(row, file) && !is_at(copies_path(row), file) &&
            (!row->loader || (loader_matches && is_intact(&rows[row->loader - 1]))) && can_stand_in(row, file))
            return row;
    }
    return NULL;
}

const char *copies_outside(const char *path)
{
    const char *rest = table ? bare_after(path, directory) : NULL;
    rest = rest ? bare_after(rest, OVERLAY_ENTRIES "/") : NULL;
    rest = rest ? bare_after(bare_next(rest, '/') - 1, OVERLAY_RUN) : NULL;
    rest = rest ? bare_after(bare_next(rest, '/') - 1, OVERLAY_FILES "/") : NULL;
    return rest ? rest - 1 : path;
}

#endif
