#include "rebuild/installation.h"

#include <sys/stat.h>

#include "base/text.h"
#include "check/scan.h"
#include "rebuild/digest.h"
#include "rebuild/history.h"
#include "rebuild/installed.h"

Installation installation_read(const Interpreter *python, const Config *config, bool with_libraries)
{
    AllowList *allow = allow_list_new(&config->allow);
    Installation installation = {
        .python = python,
        .distributions = distributions_find(&python->import_path),
        .scan = scan(&(ScanTargets){.python = python, .dependencies = with_libraries}, &(ScanOptions){.allow = allow}),
        .history = history_of_swaps(python),
    };
    allow_list_free(allow);
    owners_add_python(&installation.owners, python, &installation.distributions);
    return installation;
}

const Distribution *installation_find(const Installation *installation, const char *name)
{
    VECTOR_EACH (distribution, &installation->distributions)
        if (distribution_names_equal(distribution->name, name))
            return distribution;
    return NULL;
}

static bool has_recorded_copy(const Installation *installation, const Distribution *distribution, const char *path)
{
    AUTO_INSTALLED_FILES files = {0};
    if (!installed_files(distribution, installation->python, &files, NULL))
        return false;
    VECTOR_EACH (file, &files)
        if (text_equal(file->path, path))
            return file_has_digest(path, file->row.hash);
    return false;
}

const Distribution *installation_owner(const Installation *installation, const FileResult *file)
{
    if (file->package->kind != PACKAGE_DISTRIBUTION)
        return NULL;
    const Distribution *owner = NULL;
    VECTOR_EACH (distribution, &installation->distributions)
        if (strlist_contains(&distribution->files, file->path) &&
            (!owner || (!has_recorded_copy(installation, owner, file->path) &&
                        has_recorded_copy(installation, distribution, file->path))))
            owner = distribution;
    return owner ?: installation_find(installation, file->package->name);
}

const FileResult *installation_file(const Installation *installation, const char *path)
{
    struct stat wanted, status;
    if (stat(path, &wanted) != 0)
        return NULL;
    VECTOR_EACH (file, &installation->scan.files)
        if (stat((*file)->path, &status) == 0 && status.st_ino == wanted.st_ino && status.st_dev == wanted.st_dev)
            return *file;
    return NULL;
}

bool installation_has_rebuilt(const Installation *installation, const char *path)
{
    AUTO_FREE char *digest = installation->history.count ? digest_of_file(path) : NULL;
    return history_original_digest(&installation->history, digest) != NULL;
}

void installation_free(Installation *installation)
{
    distributions_free(&installation->distributions);
    results_free(&installation->scan);
    owners_free(&installation->owners);
    journals_free(&installation->history);
}
