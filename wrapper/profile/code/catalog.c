#include "profile/code/catalog.h"

#include <elf.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "proc/files.h"
#include "profile/code/recorded_file.h"

#define VDSO_NAME "[vdso]"

/* The part of a file that holds its build ID. */
#define HEADERS_SIZE 4096

/* Tells a file from one that later has its inode, or is written over it. */
typedef struct {
    uint64_t device, inode;
    int64_t size, seconds, nanoseconds;
} FileKey;

static ByteSpan own_vdso(void)
{
    AUTO_MAPPINGS mappings = {0};
    if (proc_read_maps(getpid(), &mappings, NULL))
        VECTOR_EACH (mapping, &mappings)
            if (text_equal(mapping->path, VDSO_NAME))
                return (ByteSpan){(const uint8_t *)(uintptr_t)mapping->start, mapping->end - mapping->start};
    return (ByteSpan){0};
}

static Module *vdso_module(Catalog *catalog)
{
    Module **slot = (Module **)hashmap_slot(&catalog->modules, VDSO_NAME, strlen(VDSO_NAME));
    if (!*slot) {
        *slot = module_new(catalog->machine, catalog->allow, VDSO_NAME, 0);
        (*slot)->image = own_vdso();
        (*slot)->is_vdso = true;
    }
    return *slot;
}

static FileKey key_of(int fd, const Mapping *mapping)
{
    FileKey key = {.device = mapping->device, .inode = mapping->inode, .size = -1};
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0) {
        key.size = status.st_size;
        if (status.st_ino == mapping->inode) { /* a copy from memory has the time of its making */
            key.seconds = status.st_mtim.tv_sec;
            key.nanoseconds = status.st_mtim.tv_nsec;
        }
    }
    return key;
}

static bool is_shared_memory(const char *path)
{
    static const char *const prefixes[] = {"//anon", "/memfd:", "/dev/zero", "/anon_hugepage", "/SYSV"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts_with(path, prefixes[i]))
            return true;
    return false;
}

/* Compilers at run time also write into files and shared memory, none of which is ELF. */
static bool is_generated(const Module *module, const Mapping *mapping)
{
    return module->image.size ? !binary_recognises(module->image) : is_shared_memory(mapping->path);
}

static bool is_other_file(const Mapping *a, const Mapping *b)
{
    bool both_have_generations = a->generation && b->generation;
    return a->inode && b->inode && (a->inode != b->inode || (both_have_generations && a->generation != b->generation));
}

static void note_path(Catalog *catalog, Module *module)
{
    Module **last = (Module **)hashmap_slot(&catalog->last_at_path, module->path, strlen(module->path));
    Module *earlier = *last;
    *last = module;
    if (!earlier || !(earlier->shares_path || is_other_file(&earlier->recorded, &module->recorded)))
        return;
    if (earlier->binary && !earlier->shares_path && !recorded_file_is_in_place(catalog->recording, &earlier->recorded))
        catalog->confused = earlier->path;
    earlier->shares_path = module->shares_path = true;
}

static Module *recorded_module(Catalog *catalog, const Mapping *mapping)
{
    if (mapping->path[0] == '/' ? is_shared_memory(mapping->path) : !text_equal(mapping->path, VDSO_NAME))
        return NULL;
    AUTO_STRBUF key = {0};
    strbuf_printf(&key, "%" PRIx64 " %" PRIx64 " %s ", mapping->inode, mapping->generation, mapping->path);
    strbuf_add_bytes(&key, &mapping->build_id, sizeof mapping->build_id);
    Module **slot = (Module **)hashmap_slot(&catalog->modules, key.data, key.length);
    if (!*slot) {
        *slot = module_new(catalog->machine, catalog->allow, mapping->path, mapping->inode);
        (*slot)->recorded = *mapping;
        (*slot)->recorded.path = (*slot)->path;
        (*slot)->is_jitted = jitted_is_path(mapping->path);
        note_path(catalog, *slot);
    }
    return *slot;
}

Module *catalog_module(Catalog *catalog, pid_t pid, const Mapping *mapping)
{
    if (catalog->recording)
        return recorded_module(catalog, mapping);
    if (text_equal(mapping->path, VDSO_NAME))
        return vdso_module(catalog);
    if (!mapping_is_file(mapping))
        return NULL;
    Error error = {0};
    AUTO_CLOSE int fd = proc_open_mapped(pid, mapping, &error);
    FileKey key = key_of(fd, mapping);
    Module **slot = (Module **)hashmap_slot(&catalog->modules, &key, sizeof key);
    if (!*slot) {
        *slot = module_new(catalog->machine, catalog->allow, mapping->path, mapping->inode);
        (*slot)->tried = fd < 0 || !fd_map(fd, &(*slot)->image, &error);
        (*slot)->error = error;
    }
    return is_generated(*slot, mapping) ? NULL : *slot;
}

void catalog_free(Catalog *catalog)
{
    hashmap_free(&catalog->modules, module_free);
    hashmap_free(&catalog->last_at_path, NULL);
    vector_free(&catalog->missing);
}

static bool is_for_machine(ByteSpan image, const Machine *machine)
{
    Reader reader = reader_at(image, offsetof(Elf64_Ehdr, e_machine), false);
    return span_starts_with(image, ELFMAG "\2", SELFMAG + 1) && reader_u16(&reader) == machine->elf_machine;
}

static bool find_recorded_file(const PerfRecording *recording, Module *module)
{
    Mapping mapping = module->recorded;
    mapping.deleted |= module->shares_path;
    module->is_vdso = text_equal(module->path, VDSO_NAME) && recorded_vdso_is(recording, &mapping, own_vdso());
    if (module->is_vdso)
        module->image = own_vdso();
    else if (!recorded_file_map(recording, &mapping, &module->image, &module->error))
        return false;
    /* Its owner is that of the file at its path only if that is the same file. */
    struct stat status;
    ByteSpan in_place = {0};
    if (!module->is_vdso && stat(module->path, &status) == 0 && S_ISREG(status.st_mode) &&
        (size_t)status.st_size == module->image.size && file_map(module->path, &in_place, NULL)) {
        size_t headers = in_place.size < HEADERS_SIZE ? in_place.size : HEADERS_SIZE;
        if (span_starts_with(module->image, in_place.data, headers))
            module->outside.inode = status.st_ino;
        file_unmap(&in_place);
    }
    return is_for_machine(module->image, module->machine) ||
           error_set(&module->error, ERROR_UNSUPPORTED, "is not a 64-bit program for the recording's machine");
}

Module *catalog_ready(Catalog *catalog, Module *module)
{
    if (!module->recorded.path || module->tried || module->image.size)
        return module;
    module->outside.inode = UINT64_MAX;
    if (!find_recorded_file(catalog->recording, module)) {
        module->tried = true;
        module->outside.doubt = DOUBT_MISSING_FILE;
        module->outside.reason = module->error.message;
        VECTOR_PUSH(&catalog->missing, &module->outside);
    }
    return module;
}
