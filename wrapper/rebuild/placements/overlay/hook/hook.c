/*
 * An rtld-audit(7) module. The loader searches for each library as it always does; only when it is about to open a
 * file that the overlay was made for is it given the copy. So an upgraded file, conda's and a wheel's own are never
 * replaced, however old the variables are, and an RPATH makes no difference.
 *
 * The loader holds its lock during every call. Whatever fails here leaves the process on the system's files.
 */
#include "rebuild/placements/overlay/hook/table.h"

#if OVERLAY_HOOK_RUNS_HERE && __has_include(<gnu/libc-version.h>)

#include <link.h>
#include <linux/limits.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "rebuild/placements/overlay/hook/bare.h"

#define SEGMENT_LIMIT 32
#define NOTES_LIMIT 512
#define NAME_BYTES 16 /* of a task, in the kernel */

/* Set for one exec, and taken out again: "the static TLS asked for:the task's name". */
#define RESTARTED "FPCC_RESTARTED="
#define TUNABLES "GLIBC_TUNABLES="
#define TLS_TUNABLE "glibc.rtld.optional_static_tls="
#define TLS_TUNABLE_DEFAULT 512
#define TLS_FOR_A_MODULE 288 /* what the loader sets aside for this module, which uses none */

typedef struct {
    uint8_t build_id[OVERLAY_ID_BYTES];
    bool has_build_id;
    size_t tls_bytes;
    struct stat inode;
} HookedFile;

static char **arguments, **variables;
static char directory[PATH_MAX];
static const OverlayTable *table;
static char **loaders_names; /* for each row, the name that the loader gave the copy while it is loaded */

static unsigned objects_opened;
static bool is_running; /* code of the program may have run, so it cannot be started again */
static bool loader_matches, on_own_libc;
static size_t tls_needed, tls_granted;
static const OverlayRow *chosen;  /* by the latest search, */
static char chosen_for[PATH_MAX]; /* in place of this path */

static const char *path_at(uint32_t offset)
{
    return (const char *)table + offset;
}

// NOLINTBEGIN(clang-analyzer-core.*): it does not see a system call fill a buffer
static void read_build_id(long fd, const Elf64_Phdr *segment, HookedFile *file)
{
    uint32_t notes[NOTES_LIMIT / 4];
    long got = KERNEL_CALL(SYS_pread64, fd, notes, sizeof notes, segment->p_offset);
    size_t size = got < 0 ? 0 : (size_t)got < segment->p_filesz ? (size_t)got : segment->p_filesz;
    size_t mask = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at / 4);
        size_t value = (at + sizeof *note + note->n_namesz + mask) & ~mask;
        if (value + note->n_descsz > size)
            return;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && bare_equal((const char *)(note + 1), "GNU")) {
            for (size_t i = 0; i < OVERLAY_ID_BYTES; i++)
                file->build_id[i] = i < note->n_descsz ? ((const uint8_t *)notes)[value + i] : 0;
            file->has_build_id = true;
        }
        at = (value + note->n_descsz + mask) & ~mask;
    }
}

/* False if it cannot be opened. */
static bool read_file(const char *path, HookedFile *file)
{
    long fd = bare_open(path);
    if (fd < 0)
        return false;
    file->has_build_id = false;
    file->tls_bytes = 0;
    Elf64_Ehdr header;
    Elf64_Phdr segments[SEGMENT_LIMIT];
    long got = 0;
    if (KERNEL_CALL(SYS_newfstatat, fd, "", &file->inode, AT_EMPTY_PATH) == 0 &&
        KERNEL_CALL(SYS_pread64, fd, &header, sizeof header, 0) == sizeof header &&
        bare_after((const char *)header.e_ident, ELFMAG) && header.e_ident[EI_CLASS] == ELFCLASS64)
        got = KERNEL_CALL(SYS_pread64, fd, segments, sizeof segments, header.e_phoff);
    for (long i = 0; i < got / (long)sizeof *segments && i < header.e_phnum; i++) {
        if (segments[i].p_type == PT_NOTE && !file->has_build_id)
            read_build_id(fd, &segments[i], file);
        else if (segments[i].p_type == PT_TLS)
            file->tls_bytes = segments[i].p_memsz + segments[i].p_align;
    }
    KERNEL_CALL(SYS_close, fd);
    return true;
}

static bool was_made_for(const OverlayRow *row, const HookedFile *file)
{
    for (size_t i = 0; file->has_build_id && i < OVERLAY_ID_BYTES; i++)
        if (row->build_id[i] != file->build_id[i])
            return false;
    return file->has_build_id;
}

/* A copy elsewhere has the same build ID, but belongs to whoever put it there. */
static bool is_at_its_place(const OverlayRow *row, const HookedFile *file)
{
    struct stat original;
    return KERNEL_CALL(SYS_newfstatat, AT_FDCWD, path_at(row->original), &original, 0) == 0 &&
           original.st_dev == file->inode.st_dev && original.st_ino == file->inode.st_ino;
}
// NOLINTEND(clang-analyzer-core.*)

static bool stands_in(const OverlayRow *row, const char *path, const HookedFile *file)
{
    if (row->role == ROLE_LIBC_PART && !loader_matches)
        return false;
    /* A process that is on the overlay's libc keeps to that one's modules, even if the system moves on. */
    bool belongs =
        row->role == ROLE_LIBC_PART && on_own_libc && bare_equal(bare_base(path), bare_base(path_at(row->original)));
    /* The copy may have been undone, or the process may have changed its user. */
    return (belongs || was_made_for(row, file)) && is_at_its_place(row, file) && bare_can_open(path_at(row->copy));
}

static const OverlayRow *row_for(const char *path, const HookedFile *file, OverlayRole role, OverlayRole or_role)
{
    for (const OverlayRow *row = table->rows; row < table->rows + table->row_count; row++)
        if ((row->role == role || row->role == or_role) && stands_in(row, path, file))
            return row;
    return NULL;
}

static void *allocate(size_t size)
{
    long memory = KERNEL_CALL(SYS_mmap, 0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return memory < 0 ? NULL : (void *)memory;
}

static size_t variable_count(void)
{
    size_t count = 0;
    while (variables[count])
        count++;
    return count;
}

static const char *variable(const char *name_and_sign)
{
    for (char **entry = variables; *entry; entry++)
        if (bare_after(*entry, name_and_sign))
            return bare_after(*entry, name_and_sign);
    return "";
}

/* Starts `program` in this process's place, with the same arguments and name. Returns if it cannot. */
static void restart(const char *program, size_t tls)
{
    static char name[NAME_BYTES + 1], marker[64], tunables[96];
    size_t count = variable_count();
    char **passed = allocate((count + 3) * sizeof *passed);
    if (!passed)
        return;
    for (size_t i = 0; i < count; i++)
        passed[i] = variables[i];
    if (tls) {
        const char *users = bare_find(variable(TUNABLES), TLS_TUNABLE);
        bare_append_number(bare_append(tunables, TUNABLES TLS_TUNABLE),
                           tls + (users ? bare_number(users) : TLS_TUNABLE_DEFAULT));
        passed[count++] = tunables;
    }
    KERNEL_CALL(SYS_prctl, PR_GET_NAME, name);
    bare_append(bare_append(bare_append_number(bare_append(marker, RESTARTED), tls), ":"), name);
    passed[count] = marker;
    KERNEL_CALL(SYS_execve, program, arguments, passed);
}

static void hide_restart(void)
{
    size_t count = variable_count();
    const char *marker = count ? bare_after(variables[count - 1], RESTARTED) : NULL;
    if (!marker || !bare_find(marker, ":"))
        return;
    KERNEL_CALL(SYS_prctl, PR_SET_NAME, bare_find(marker, ":"));
    variables[--count] = NULL;
    tls_granted = bare_number(marker);
    if (tls_granted && count)
        variables[--count] = NULL;
}

/* The kernel has mapped the program before any variable counts, so the rebuilt one takes an exec of its own. */
static void replace_program(void)
{
    HookedFile file;
    const OverlayRow *row = read_file("/proc/self/exe", &file) ? row_for("", &file, ROLE_PROGRAM, ROLE_PROGRAM) : NULL;
    if (row && row->on_own_loader && loader_matches)
        restart(path_at(row->on_own_loader), 0);
    if (row)
        restart(path_at(row->copy), 0);
}

static void meet_loader(const struct link_map *loader)
{
    HookedFile file;
    if (!read_file(loader->l_name, &file))
        return;
    for (const OverlayRow *row = table->rows; row < table->rows + table->row_count; row++)
        if (row->role == ROLE_LOADER && (was_made_for(row, &file) || bare_equal(loader->l_name, path_at(row->copy))))
            loader_matches = true;
}

static bool may_need_static_tls(const struct link_map *map)
{
    for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_FLAGS && entry->d_un.d_val & DF_STATIC_TLS)
            return true;
#ifdef __aarch64__
    return true; /* its linkers do not all set the flag */
#else
    return false;
#endif
}

/*
 * With an audit module, the loader sizes static TLS before it has seen any library, and then has no room for the
 * likes of jemalloc. Nothing has run yet, so the program can start again with the room that it would have had.
 */
static void make_room_for_tls(const struct link_map *map)
{
    static char program[PATH_MAX];
    HookedFile file;
    if (!may_need_static_tls(map) || !read_file(map->l_name, &file))
        return;
    tls_needed += file.tls_bytes;
    if (tls_needed <= tls_granted + TLS_FOR_A_MODULE)
        return;
    /* If the loader was run as a command, its own arguments are gone. */
    if (KERNEL_CALL(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", program, sizeof program - 1) > 0 &&
        !bare_after(bare_base(program), "ld-linux"))
        restart(program, tls_needed);
}

static bool find_directory(void)
{
    const char *list = variable("LD_AUDIT="), *end = bare_find(list, "/" OVERLAY_HOOK_NAME), *start = end;
    if (!end)
        return false;
    while (start > list && start[-1] != ':')
        start--;
    size_t length = end - start - sizeof OVERLAY_HOOK_NAME;
    for (size_t i = 0; i < length && length < sizeof directory - sizeof "/" OVERLAY_TABLE_NAME; i++)
        directory[i] = start[i];
    return directory[0];
}

static bool table_is_sound(const OverlayTable *mapped, size_t size)
{
    if (size <= sizeof *mapped || mapped->version != OVERLAY_TABLE_VERSION || ((const char *)mapped)[size - 1] ||
        mapped->row_count > (size - sizeof *mapped) / sizeof *mapped->rows)
        return false;
    for (const OverlayRow *row = mapped->rows; row < mapped->rows + mapped->row_count; row++)
        if (row->original >= size || row->copy >= size || row->on_own_loader >= size)
            return false;
    return true;
}

/* glibc hands a constructor what it hands main. */
__attribute__((constructor)) static void start(int count, char **argv, char **envp)
{
    (void)count;
    arguments = argv;
    variables = envp;
    hide_restart();
    if (!find_directory())
        return;
    bare_append(bare_append(chosen_for, directory), "/" OVERLAY_TABLE_NAME);
    long fd = bare_open(chosen_for);
    if (fd < 0)
        return;
    long size = KERNEL_CALL(SYS_lseek, fd, 0, SEEK_END);
    long mapped = KERNEL_CALL(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, fd);
    KERNEL_CALL(SYS_close, fd);
    if (mapped >= 0 && table_is_sound((const OverlayTable *)mapped, size) && (loaders_names = allocate(size)))
        table = (const OverlayTable *)mapped;
}

unsigned la_version(unsigned version)
{
    (void)version;
    return 1; /* all that is used here is in the first version, which every loader accepts */
}

/* A copy that was opened by its path has its $ORIGIN in the overlay, where its neighbours may not be. */
static const char *outside_overlay(const char *path)
{
    const char *rest = bare_after(path, directory);
    rest = rest ? bare_after(rest, "/" OVERLAY_ENTRIES "/") : NULL;
    rest = rest ? bare_find(rest, "/") : NULL;
    rest = rest ? bare_after(rest - 1, OVERLAY_FILES) : NULL;
    return rest && !bare_can_open(path) ? rest : path;
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    chosen = NULL;
    if (!table || !bare_find(name, "/"))
        return (char *)name;
    const char *path = outside_overlay(name);
    HookedFile file;
    const OverlayRow *row = read_file(path, &file) ? row_for(path, &file, ROLE_LIBRARY, ROLE_LIBC_PART) : NULL;
    if (!row)
        return (char *)path;
    on_own_libc |= row->role == ROLE_LIBC_PART && bare_after(bare_base(path), "libc.so");
    if (flag != LA_SER_ORIG && bare_length(name) < sizeof chosen_for) {
        chosen = row;
        bare_append(chosen_for, name);
    }
    return (char *)path_at(row->copy);
}

unsigned la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
    (void)lmid, (void)cookie;
    /* The loader names a library by the path that it searched, and debuggers would read symbols from there. */
    if (chosen && bare_equal(map->l_name, chosen_for) && !loaders_names[chosen - table->rows]) {
        loaders_names[chosen - table->rows] = map->l_name;
        map->l_name = (char *)path_at(chosen->copy);
    }
    /* First comes the program, then the loader. */
    if (++objects_opened == 2 && table) {
        meet_loader(map);
        replace_program();
    } else if (objects_opened > 2 && !is_running) {
        make_room_for_tls(map);
    }
    return 0;
}

/* The loader is about to free the name. */
unsigned la_objclose(uintptr_t *cookie)
{
    struct link_map *map = (struct link_map *)*cookie;
    for (size_t i = 0; table && i < table->row_count; i++) {
        if (loaders_names[i] && map->l_name == path_at(table->rows[i].copy)) {
            map->l_name = loaders_names[i];
            loaders_names[i] = NULL;
        }
    }
    return 0;
}

void la_activity(uintptr_t *cookie, unsigned flag)
{
    (void)cookie;
    is_running |= flag == LA_ACT_CONSISTENT;
}

#endif
