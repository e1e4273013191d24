#include "check/inputs.h"

#include <dirent.h>
#include <errno.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/directory.h"
#include "base/path.h"
#include "base/text.h"
#include "python/distributions.h"

typedef struct {
    ScanInputs *inputs;
    InputFilter *filter;
    const void *context;
    StrList links;
} DirectoryWalk;

bool inputs_claim(ScanInputs *inputs, uint64_t device, uint64_t inode)
{
    FileIdentity identity = {device, inode};
    void **slot = hashmap_slot(&inputs->seen, &identity, sizeof identity);
    bool is_new = !*slot;
    *slot = inputs;
    return is_new;
}

void inputs_add_error(ScanInputs *inputs, const char *path, const char *message)
{
    results_add_error(inputs->results, (Position){inputs->list.count, 0}, path, message);
}

static void add_system_error(ScanInputs *inputs, const char *path)
{
    Error error;
    error_from_errno(&error, "cannot open");
    inputs_add_error(inputs, path, error.message);
}

static void add_file(ScanInputs *inputs, const char *path, const struct stat *status, bool required)
{
    if (inputs_claim(inputs, status->st_dev, status->st_ino))
        VECTOR_PUSH(&inputs->list, (ScanInput){.path = xstrdup(path),
                                               .size = (uint64_t)status->st_size,
                                               .required = required,
                                               .identity = {status->st_dev, status->st_ino},
                                               .argument = inputs->argument});
}

/* Reading some of the kernel's files blocks or has effects, and /proc links to every root. */
static bool belongs_to_kernel(const char *path)
{
    struct statfs system;
    if (statfs(path, &system) != 0)
        return false;
    return system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC || system.f_type == DEBUGFS_MAGIC ||
           system.f_type == TRACEFS_MAGIC;
}

static void walk_directory(DirectoryWalk *walk, const char *directory);

static void take_entry(DirectoryWalk *walk, const char *path, const struct stat *status)
{
    if (walk->filter && !walk->filter(walk->context, path_base(path), S_ISDIR(status->st_mode)))
        return;
    /* The originals that `fpcc rebuild` keeps there are never loaded. */
    if (S_ISDIR(status->st_mode) && text_equal(path_base(path), REBUILD_STATE_DIRECTORY))
        return;
    if (S_ISREG(status->st_mode))
        add_file(walk->inputs, path, status, false);
    else if (S_ISDIR(status->st_mode) && inputs_claim(walk->inputs, status->st_dev, status->st_ino))
        walk_directory(walk, path);
}

static void walk_directory(DirectoryWalk *walk, const char *directory)
{
    AUTO_STRLIST names = {0};
    if (!belongs_to_kernel(directory) && !directory_read(directory, &names))
        add_system_error(walk->inputs, directory);
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *path = path_join(directory, names.items[i]);
        struct stat status;
        if (lstat(path, &status) != 0) {
            if (errno != ENOENT)
                add_system_error(walk->inputs, path);
        } else if (S_ISLNK(status.st_mode)) {
            strlist_add(&walk->links, path);
        } else {
            take_entry(walk, path, &status);
        }
    }
}

/* A link back to an ancestor is a loop even where the walk began below it. */
static bool leads_upward(const char *link, const char *top)
{
    AUTO_FREE char *target = realpath(link, NULL);
    AUTO_FREE char *start = realpath(top, NULL);
    const char *rest = target && start ? text_after(start, target) : NULL;
    return rest && (*rest == '/' || text_equal(target, "/"));
}

void inputs_add_tree(ScanInputs *inputs, const char *directory, InputFilter *filter, const void *context)
{
    DirectoryWalk walk = {inputs, filter, context, {0}};
    struct stat status;
    if (stat(directory, &status) != 0)
        add_system_error(inputs, directory);
    else if (inputs_claim(inputs, status.st_dev, status.st_ino))
        walk_directory(&walk, directory);
    for (size_t i = 0; i < walk.links.count; i++) {
        const char *link = walk.links.items[i];
        if (stat(link, &status) != 0) {
            if (errno != ENOENT && errno != ELOOP && errno != ENOTDIR)
                add_system_error(inputs, link);
        } else if (!belongs_to_kernel(link) && !(S_ISDIR(status.st_mode) && leads_upward(link, directory))) {
            take_entry(&walk, link, &status);
        }
    }
    strlist_free(&walk.links);
}

void inputs_add_path(ScanInputs *inputs, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        add_system_error(inputs, path);
    else if (S_ISDIR(status.st_mode))
        inputs_add_tree(inputs, path, NULL, NULL);
    else if (S_ISREG(status.st_mode))
        add_file(inputs, path, &status, true);
    else
        inputs_add_error(inputs, path, "not a regular file or a directory");
}

void inputs_add_optional(ScanInputs *inputs, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode))
        add_file(inputs, path, &status, false);
}

void inputs_add_mappings(ScanInputs *inputs, const MappingList *mappings)
{
    VECTOR_EACH (mapping, mappings) {
        /* The size only orders the work, so that of the code will do. */
        if (inputs_claim(inputs, mapping->device, mapping->inode))
            VECTOR_PUSH(&inputs->list, (ScanInput){.path = xstrdup(mapping->path),
                                                   .size = mapping->end - mapping->start,
                                                   .mapping = mapping,
                                                   .identity = {mapping->device, mapping->inode}});
    }
}

void inputs_free(ScanInputs *inputs)
{
    VECTOR_EACH (input, &inputs->list)
        free(input->path);
    vector_free(&inputs->list);
    hashmap_free(&inputs->seen, NULL);
}
