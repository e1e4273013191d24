#include "check/loader.h"

#include <glob.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/ld_cache.h"
#include "base/path.h"
#include "base/text.h"
#include "check/search_path.h"

#define HWCAPS "/glibc-hwcaps/"

typedef struct LoadedObject {
    char *path;
    char *origin; /* NULL inside an archive */
    const Dynamic *dynamic;
    const struct LoadedObject *parent; /* the first to ask for it */
} LoadedObject;

/* One imagined process. */
typedef struct LoaderProcess {
    VECTOR(LoadedObject *) objects;
    HashMap names;
    const struct LoaderProcess *host;
    const char *interpreter;
} LoaderProcess;

typedef struct {
    ScanInputs *inputs;
    ByteSpan cache;
    HashMap files;    /* path -> Dynamic, or NULL if it is no ELF file */
    HashMap scanned;  /* the names and sonames of what was scanned already -> Dynamic */
    HashMap reported; /* path and name of each miss */
} Loader;

static const Dynamic *read_file(Loader *loader, const char *path)
{
    size_t known = loader->files.count;
    void **slot = hashmap_slot(&loader->files, path, strlen(path));
    ByteSpan bytes;
    if (loader->files.count > known && file_map(path, &bytes, NULL)) {
        *slot = dynamic_read(bytes);
        file_unmap(&bytes);
    }
    return *slot;
}

static void remember(HashMap *names, const char *name, const Dynamic *dynamic)
{
    if (name)
        *hashmap_slot(names, name, strlen(name)) = (void *)dynamic;
}

static bool is_loaded(const LoaderProcess *process, const char *name)
{
    return process && (hashmap_get(&process->names, name, strlen(name)) || is_loaded(process->host, name));
}

/* A program's $ORIGIN is where it really is; a library's is where it was found. */
static char *origin_of(const char *path, const Dynamic *dynamic)
{
    AUTO_FREE char *real = dynamic->interpreter ? realpath(path, NULL) : NULL;
    return path_parent(real ? real : path);
}

static void add_object(LoaderProcess *process, const char *path, bool on_disk, const Dynamic *dynamic,
                       const LoadedObject *parent)
{
    LoadedObject *object = xmalloc(sizeof *object);
    *object = (LoadedObject){xstrdup(path), on_disk ? origin_of(path, dynamic) : NULL, dynamic, parent};
    VECTOR_PUSH(&process->objects, object);
    remember(&process->names, dynamic->soname, dynamic);
    remember(&process->names, path, dynamic);
}

/* The file's own name is kept, since allow lists know a library by its soname. */
static char *tidy_path(const char *path)
{
    AUTO_FREE char *parent = path_parent(path);
    AUTO_FREE char *real = realpath(parent, NULL);
    return path_join(real ? real : parent, path_base(path));
}

static bool try_file(Loader *loader, LoaderProcess *process, const LoadedObject *asker, const char *candidate)
{
    const Dynamic *dynamic = read_file(loader, candidate);
    if (!dynamic || !target_equal(dynamic->target, asker->dynamic->target))
        return false;
    AUTO_FREE char *path = tidy_path(candidate);
    inputs_add_optional(loader->inputs, path);
    if (!is_loaded(process, path))
        add_object(process, path, true, dynamic, asker);
    return true;
}

/* Which copy under glibc-hwcaps is used depends on the CPU, so all are taken, and the plain one too. */
static bool try_files(Loader *loader, LoaderProcess *process, const LoadedObject *asker, char *const *paths,
                      size_t count)
{
    bool found = false;
    for (size_t i = 0; i < count; i++) {
        bool fits = try_file(loader, process, asker, paths[i]);
        if (fits && !strstr(paths[i], HWCAPS))
            return true;
        found |= fits;
    }
    return found;
}

static bool try_directories(Loader *loader, LoaderProcess *process, const LoadedObject *asker,
                            const StrList *directories, const char *name)
{
    for (size_t i = 0; i < directories->count; i++) {
        AUTO_STRBUF pattern = {0};
        escape_glob(&pattern, directories->items[i]);
        strbuf_add(&pattern, HWCAPS "*/");
        escape_glob(&pattern, name);
        AUTO(globfree) glob_t variants = {0};
        bool found = glob(pattern.data, 0, NULL, &variants) == 0 &&
                     try_files(loader, process, asker, variants.gl_pathv, variants.gl_pathc);
        AUTO_FREE char *plain = path_join(directories->items[i], name);
        if (try_file(loader, process, asker, plain) || found)
            return true;
    }
    return false;
}

/* glibc: the RPATH of the asker and its ancestors unless it has a RUNPATH, the variable, then its own RUNPATH. */
static StrList chosen_directories(const LoaderProcess *process, const LoadedObject *asker)
{
    StrList directories = {0};
    ElfTarget target = asker->dynamic->target;
    bool is_musl = loader_is_musl(process->interpreter);
    for (const LoadedObject *object = asker; object && !is_musl && !asker->dynamic->runpath; object = object->parent)
        if (!object->dynamic->runpath)
            search_path_add(&directories, object->dynamic->rpath, object->origin, target);
    search_path_add(&directories, env_value("LD_LIBRARY_PATH"), process->objects.items[0]->origin, target);
    search_path_add(&directories, asker->dynamic->runpath, asker->origin, target);
    /* musl treats both kinds alike, and hands both down. */
    for (const LoadedObject *object = asker; object && is_musl; object = object->parent) {
        const Dynamic *dynamic = object->dynamic;
        search_path_add(&directories, dynamic->runpath ? dynamic->runpath : dynamic->rpath, object->origin, target);
    }
    return directories;
}

static bool search(Loader *loader, LoaderProcess *process, const LoadedObject *asker, const char *name)
{
    if (strchr(name, '/')) {
        AUTO_STRLIST paths = {0};
        search_path_add(&paths, name, asker->origin, asker->dynamic->target);
        return try_files(loader, process, asker, paths.items, paths.count);
    }
    AUTO_STRLIST chosen = chosen_directories(process, asker);
    if (try_directories(loader, process, asker, &chosen, name))
        return true;
    if (asker->dynamic->no_default_directories)
        return false;
    AUTO_STRLIST cached = ld_cache_find(loader_is_musl(process->interpreter) ? (ByteSpan){0} : loader->cache, name);
    AUTO_STRLIST defaults = {0};
    search_path_add_defaults(&defaults, process->interpreter, asker->dynamic->target);
    return try_files(loader, process, asker, cached.items, cached.count) ||
           try_directories(loader, process, asker, &defaults, name);
}

static void report_missing(Loader *loader, const LoadedObject *asker, const char *name)
{
    AUTO_FREE char *message = xasprintf("needs %s, which the loader would not find here", name);
    AUTO_FREE char *key = xasprintf("%s %s", asker->path, name);
    if (hashmap_get(&loader->reported, key, strlen(key)))
        return;
    remember(&loader->reported, key, asker->dynamic);
    inputs_add_error(loader->inputs, asker->path, message);
    ScanResults *results = loader->inputs->results;
    results->errors.items[results->errors.count - 1].missing_library = true;
}

/* A library that was scanned is not missed: it is in the same package, or another module loads it first. */
static void load(Loader *loader, LoaderProcess *process, const LoadedObject *asker, const char *name)
{
    if (is_loaded(process, name))
        return;
    const Dynamic *scanned = hashmap_get(&loader->scanned, path_base(name), strlen(path_base(name)));
    bool is_scanned = scanned && target_equal(scanned->target, asker->dynamic->target);
    bool is_in_package = is_scanned && !asker->origin;
    if (!is_in_package && !search(loader, process, asker, name) && !is_scanned)
        report_missing(loader, asker, name);
    remember(&process->names, name, asker->dynamic);
}

/* Breadth first, as the loader does: the first library found under a name is the one for all. */
static LoaderProcess start(Loader *loader, const Dependent *root, const LoaderProcess *host)
{
    LoaderProcess process = {.host = host, .interpreter = host ? host->interpreter : root->dynamic->interpreter};
    add_object(&process, root->path, !root->in_archive, root->dynamic, host ? host->objects.items[0] : NULL);
    /* A program for another machine has its loader among that machine's libraries, not at the path that it names. */
    const char *interpreter = root->dynamic->interpreter;
    if (interpreter)
        load(loader, &process, process.objects.items[0],
             read_file(loader, interpreter) ? interpreter : path_base(interpreter));
    for (size_t i = 0; i < process.objects.count; i++) {
        const LoadedObject *object = process.objects.items[i];
        for (size_t k = 0; k < object->dynamic->needed.count; k++)
            load(loader, &process, object, object->dynamic->needed.items[k]);
    }
    return process;
}

static void process_free(LoaderProcess *process)
{
    VECTOR_EACH (object, &process->objects) {
        free((*object)->path);
        free((*object)->origin);
        free(*object);
    }
    vector_free(&process->objects);
    hashmap_free(&process->names, NULL);
}

void inputs_add_dependencies(ScanInputs *inputs, const Dependents *dependents, const char *host)
{
    Loader loader = {.inputs = inputs};
    file_map(LD_CACHE, &loader.cache, NULL);
    VECTOR_EACH (dependent, dependents) {
        remember(&loader.scanned, path_base(dependent->path), dependent->dynamic);
        remember(&loader.scanned, dependent->dynamic->soname, dependent->dynamic);
    }
    Dependent program = {.path = (char *)host, .dynamic = host ? (Dynamic *)read_file(&loader, host) : NULL};
    LoaderProcess running = program.dynamic ? start(&loader, &program, NULL) : (LoaderProcess){0};
    VECTOR_EACH (dependent, dependents) {
        const Dynamic *dynamic = dependent->dynamic;
        bool is_hosted =
            program.dynamic && !dynamic->interpreter && target_equal(dynamic->target, program.dynamic->target);
        LoaderProcess process = start(&loader, dependent, is_hosted ? &running : NULL);
        process_free(&process);
    }
    process_free(&running);
    file_unmap(&loader.cache);
    hashmap_free(&loader.files, dynamic_free);
    hashmap_free(&loader.scanned, NULL);
    hashmap_free(&loader.reported, NULL);
}

void dependents_free(Dependents *dependents)
{
    VECTOR_EACH (dependent, dependents) {
        free(dependent->path);
        dynamic_free(dependent->dynamic);
    }
    vector_free(dependents);
}
