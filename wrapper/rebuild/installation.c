#include "rebuild/installation.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/text.h"
#include "check/scan.h"
#include "rebuild/placements/swap/swap.h"

/* Each directory once: lib64 is often a link to lib. */
static StrList real_directories(const Interpreter *python)
{
    StrList directories = {0};
    for (size_t i = 0; i < python->import_path.count; i++) {
        AUTO_FREE char *real = realpath(python->import_path.items[i], NULL);
        if (real)
            strlist_add_unique(&directories, real);
    }
    return directories;
}

static bool holds_distributions(const char *directory)
{
    AUTO_STRLIST found = directory_matches(directory, "*.dist-info");
    return found.count > 0;
}

bool installation_lock(const Interpreter *python, InstallationLocks *locks, Error *error)
{
    AUTO_STRLIST directories = real_directories(python);
    for (size_t i = 0; i < directories.count; i++) {
        const char *directory = directories.items[i];
        if (access(directory, W_OK) != 0 || !holds_distributions(directory))
            continue;
        int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd >= 0)
            VECTOR_PUSH(locks, fd);
        if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
            continue;
        return errno == EWOULDBLOCK
                   ? error_set(error, ERROR_SYSTEM, "another fpcc rebuild is already running on %s", directory)
                   : error_from_errno(error, "cannot lock %s", directory);
    }
    return true;
}

void installation_unlock(InstallationLocks *locks)
{
    VECTOR_EACH (fd, locks)
        close(*fd);
    vector_free(locks);
}

Journals installation_journals(const Interpreter *python)
{
    AUTO_STRLIST directories = real_directories(python);
    Journals journals = {0};
    for (size_t i = 0; i < directories.count; i++)
        journals_find(directories.items[i], &journals);
    return journals;
}

void installation_tidy(const Interpreter *python)
{
    for (size_t i = 0; i < python->import_path.count; i++)
        journals_tidy(python->import_path.items[i]);
}

Installation installation_read(const Interpreter *python, const Config *config, bool with_libraries)
{
    AllowList *allow = allow_list_new(&config->allow);
    Installation installation = {
        .python = python,
        .distributions = distributions_find(&python->import_path),
        .scan = scan(&(ScanTargets){.python = python, .dependencies = with_libraries}, &(ScanOptions){.allow = allow}),
        .history = installation_journals(python),
    };
    allow_list_free(allow);
    /* A damaged one matters only to --undo, which says so. */
    VECTOR_EACH (journal, &installation.history)
        if (!journal_read(journal, NULL))
            journal->is_pending = true;
    return installation;
}

const Distribution *installation_find(const Installation *installation, const char *name)
{
    VECTOR_EACH (distribution, &installation->distributions)
        if (distribution_names_equal(distribution->name, name))
            return distribution;
    return NULL;
}

const Distribution *installation_owner(const Installation *installation, const Group *group)
{
    if (group->package->kind != PACKAGE_DISTRIBUTION)
        return NULL;
    VECTOR_EACH (distribution, &installation->distributions)
        if (strlist_contains(&distribution->files, group->files.items[0]->path))
            return distribution;
    return installation_find(installation, group->package->name);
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

bool installation_has_rebuilt(const Installation *installation, const Distribution *distribution)
{
    VECTOR_EACH (journal, &installation->history)
        if (!journal->is_pending && distribution_names_equal(journal->name, distribution->name) &&
            !swap_is_outdated(journal))
            return true;
    return false;
}

void installation_free(Installation *installation)
{
    distributions_free(&installation->distributions);
    results_free(&installation->scan);
    journals_free(&installation->history);
}
