#include "rebuild/system/debian/debian.h"

#include <unistd.h>

#include "base/directory.h"
#include "base/path.h"
#include "base/process.h"
#include "base/shell.h"
#include "base/text.h"
#include "package/dpkg.h"
#include "rebuild/system/debian/fetch.h"
#include "rebuild/system/debian/installed.h"
#include "rebuild/system/debian/rules.h"
#include "rebuild/system/pairs.h"

static bool source_of_file(const char *path, InstalledSource *source)
{
    AUTO(dpkg_free) DpkgDatabase database = {0};
    AUTO(system_package_free) SystemPackage owner = {0};
    return dpkg_find(&database, path, &owner) && debian_installed_source(owner.name, source);
}

/* Its libraries, or its programs if it has none. */
static StrList machine_code_of(const char *package)
{
    AUTO_STRLIST files = debian_package_files(package);
    AUTO_STRLIST libraries = {0};
    AUTO_STRLIST programs = {0};
    for (size_t i = 0; i < files.count; i++) {
        LinkedKind kind = linked_kind_of(files.items[i]);
        if (kind != LINKED_OTHER)
            strlist_add(kind == LINKED_LIBRARY ? &libraries : &programs, files.items[i]);
    }
    StrList found = {0};
    strlist_add_all(&found, libraries.count ? &libraries : &programs);
    return found;
}

/* A build gives every package of its source, so one with code of its own can stand for a source or an empty package. */
static void files_of_package(const char *name, StrList *files)
{
    AUTO(installed_source_free) InstalledSource source = {0};
    if (!debian_installed_source(name, &source))
        return;
    AUTO_STRLIST best = strlist_contains(&source.packages, name) ? machine_code_of(name) : (StrList){0};
    bool is_named = best.count > 0;
    for (size_t i = 0; !is_named && i < source.packages.count; i++) {
        if (text_ends_with(source.packages.items[i], "-dbg"))
            continue;
        AUTO_STRLIST other = machine_code_of(source.packages.items[i]);
        if (other.count > best.count) {
            strlist_free(&best);
            strlist_add_all(&best, &other);
        }
    }
    strlist_add_all(files, &best);
}

static StrList packages_in(const SystemJob *job, const char *directory)
{
    AUTO_FREE char *wanted = xasprintf("%s %s", job->installed->name, job->version);
    StrList found = {0};
    for (size_t i = 0; i < job->installed->packages.count; i++) {
        AUTO_FREE char *pattern = xasprintf("%s_*.deb", job->installed->packages.items[i]);
        AUTO_STRLIST named = directory_matches(directory, pattern);
        for (size_t k = 0; k < named.count; k++) {
            char *show[] = {"dpkg-deb", "--show", "--showformat=${source:Package} ${source:Version} ${Architecture}",
                            named.items[k], NULL};
            AUTO_STRBUF facts = {0};
            int status;
            const char *rest =
                process_capture(show, NULL, &facts, &status, NULL) ? text_after(strbuf_text(&facts), wanted) : NULL;
            if (rest && rest[0] == ' ' && text_equal(rest + 1, job->installed->variant))
                strlist_add(&found, named.items[k]);
        }
    }
    return found;
}

static bool unpack(const SystemJob *job, const char *package, const char *directory)
{
    char *command[] = {"dpkg-deb", "--extract", (char *)package, (char *)directory, NULL};
    return system_job_run(job, "unpacking the build", job->work, command);
}

static char *upgrade_command(const SystemJob *job)
{
    AUTO_STRLIST versions = {0};
    for (size_t i = 0; i < job->installed->packages.count; i++)
        strlist_add_owned(&versions, xasprintf("%s=%s", job->installed->packages.items[i], job->version));
    AUTO_FREE char *words = shell_join(&versions);
    const char *sudo = geteuid() ? "sudo " : "";
    return xasprintf("%sapt-get update && %sapt-get install --only-upgrade %s", sudo, sudo, words);
}

const SourceProvider DEBIAN_PROVIDER = {
    .source_of_file = source_of_file,
    .files_of_package = files_of_package,
    .fetch = debian_fetch,
    .build = debian_build,
    .packages_in = packages_in,
    .unpack = unpack,
    .is_older = debian_version_is_older,
    .upgrade_command = upgrade_command,
};
