#include "package/dpkg.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/words.h"
#include "package/paths.h"

#define LIST_LIMIT ((size_t)64 << 20)

static const char *database_directory(void)
{
    const char *chosen = env_value("DPKG_ADMINDIR");
    return chosen ? chosen : "/var/lib/dpkg";
}

bool dpkg_is_in_use(void)
{
    /* Fedora has a dpkg too, with an empty database. */
    AUTO_FREE char *path = path_join(database_directory(), "status");
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0;
}

/* `dpkg-query --search` takes four times as long as reading all of these, and takes it again for every question. */
static void read_file_list(DpkgEntry *entry)
{
    if (entry->files.length)
        return;
    const char *directory = database_directory();
    const SystemPackage *facts = &entry->facts;
    AUTO_FREE char *qualified = xasprintf("%s/info/%s:%s.list", directory, facts->name, facts->architecture);
    AUTO_FREE char *plain = xasprintf("%s/info/%s.list", directory, facts->name);
    strbuf_add_char(&entry->files, '\n');
    if (!file_read(qualified, LIST_LIMIT, &entry->files, NULL))
        file_read(plain, LIST_LIMIT, &entry->files, NULL);
}

static void entry_free(DpkgEntry *entry)
{
    system_package_free(&entry->facts);
    strbuf_free(&entry->files);
}

static SystemPackage package_of(const char *name, const char *version, const char *architecture, const char *source,
                                const char *source_version)
{
    return (SystemPackage){xstrdup(name), xstrdup(version), xstrdup(architecture), xstrdup(source),
                           xstrdup(source_version)};
}

/* `key` starts with a newline, as the paragraph does. */
static char *field_of(const char *paragraph, const char *key)
{
    const char *line = strstr(paragraph, key);
    return line ? xstrndup(line + strlen(key), strcspn(line + strlen(key), "\n")) : NULL;
}

static void add_entry(DpkgDatabase *database, const char *paragraph)
{
    AUTO_FREE char *name = field_of(paragraph, "\nPackage: ");
    AUTO_FREE char *status = field_of(paragraph, "\nStatus: ");
    AUTO_FREE char *version = field_of(paragraph, "\nVersion: ");
    AUTO_FREE char *architecture = field_of(paragraph, "\nArchitecture: ");
    AUTO_FREE char *source = field_of(paragraph, "\nSource: ");
    const char *state = status ? strrchr(status, ' ') : NULL;
    if (!name || !version || !architecture || !state || words_contain("config-files not-installed", state + 1))
        return;
    AUTO_STRLIST origin = {0}; /* "NAME" or "NAME (VERSION)" */
    strlist_add_split(&origin, source ?: name, " ()");
    DpkgEntry entry = {.facts = package_of(name, version, architecture, origin.count ? origin.items[0] : name,
                                           origin.count > 1 ? origin.items[1] : version)};
    VECTOR_PUSH(&database->entries, entry);
}

/* Not by dpkg-query, which takes as long as auditing a short recording. */
void dpkg_read(DpkgDatabase *database)
{
    if (database->is_read)
        return;
    database->is_read = true;
    AUTO_FREE char *status_path = path_join(database_directory(), "status");
    AUTO_STRBUF status = {0};
    strbuf_add_char(&status, '\n');
    file_read(status_path, LIST_LIMIT, &status, NULL);
    for (char *paragraph = status.data, *end; paragraph; paragraph = end ? end + 1 : NULL) {
        if ((end = strstr(paragraph, "\n\n")))
            *end = '\0';
        add_entry(database, paragraph);
    }
    AUTO_FREE char *path = path_join(database_directory(), "diversions");
    AUTO_STRBUF diversions = {0};
    if (file_read(path, LIST_LIMIT, &diversions, NULL))
        strlist_add_split(&database->diversions, strbuf_text(&diversions), "\n");
}

/* Whether the file that the package lists at this path has been moved aside for another's. */
static bool is_diverted(const DpkgDatabase *database, const DpkgEntry *entry, const char *path)
{
    char *const *lines = database->diversions.items;
    for (size_t i = 0; i + 2 < database->diversions.count; i += 3)
        if (text_equal(lines[i], path) && !text_equal(lines[i + 2], entry->facts.name))
            return true;
    return false;
}

static bool lists(const DpkgDatabase *database, DpkgEntry *entry, const char *path)
{
    AUTO_FREE char *line = xasprintf("\n%s\n", path);
    read_file_list(entry);
    return memmem(entry->files.data, entry->files.length, line, strlen(line)) && !is_diverted(database, entry, path);
}

/* libssl3 for libssl.so.3, and the package of the loader and libm. */
static bool is_likely_owner(const char *package, const char *file)
{
    size_t stem = strcspn(file, ".-");
    return text_equal(package, "libc6") || (strncasecmp(package, file, stem) == 0 && !islower((uint8_t)package[stem]));
}

const DpkgEntry *dpkg_owner(DpkgDatabase *database, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real)
        return NULL;
    dpkg_read(database);
    /* Where /lib is a link to /usr/lib, a package may list either name. */
    const char *other = text_starts_with(real, "/usr/") && path_is_system(real) ? text_after(real, "/usr") : NULL;
    for (int likely = 1; likely >= 0; likely--)
        VECTOR_EACH (entry, &database->entries)
            if (is_likely_owner(entry->facts.name, path_base(real)) == likely &&
                (lists(database, entry, real) || (other && lists(database, entry, other))))
                return entry;
    return NULL;
}

bool dpkg_find(DpkgDatabase *database, const char *path, SystemPackage *found)
{
    const DpkgEntry *entry = dpkg_owner(database, path);
    if (!entry)
        return false;
    const SystemPackage *facts = &entry->facts;
    *found = package_of(facts->name, facts->version, facts->architecture, facts->source, facts->source_version);
    return true;
}

void dpkg_add_files(const DpkgDatabase *database, DpkgEntry *entry, StrList *files)
{
    read_file_list(entry);
    AUTO_STRLIST listed = {0};
    strlist_add_split(&listed, entry->files.data, "\n");
    for (size_t i = 0; i < listed.count; i++) {
        struct stat status;
        bool is_regular = lstat(listed.items[i], &status) == 0 && S_ISREG(status.st_mode);
        char *real =
            is_regular && !is_diverted(database, entry, listed.items[i]) ? realpath(listed.items[i], NULL) : NULL;
        if (real)
            strlist_add_owned(files, real);
    }
}

void dpkg_free(DpkgDatabase *database)
{
    VECTOR_EACH (entry, &database->entries)
        entry_free(entry);
    vector_free(&database->entries);
    strlist_free(&database->diversions);
    database->is_read = false;
}
