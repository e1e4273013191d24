#include "package/dpkg.h"

#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "base/words.h"
#include "package/paths.h"

#define LIST_LIMIT ((size_t)64 << 20)

#define FACTS_FORMAT "${db:Status-Status} ${Package} ${Version} ${Architecture} ${source:Package} ${source:Version}\n"
enum { DPKG_STATUS, DPKG_NAME, DPKG_VERSION, DPKG_ARCHITECTURE, DPKG_SOURCE, DPKG_SOURCE_VERSION, DPKG_FACT_COUNT };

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

/* `dpkg-query --search` takes four times as long as reading these, and takes it again for every question. */
static bool read_file_list(DpkgEntry *entry)
{
    const char *directory = database_directory();
    const SystemPackage *facts = &entry->facts;
    AUTO_FREE char *qualified = xasprintf("%s/info/%s:%s.list", directory, facts->name, facts->architecture);
    AUTO_FREE char *plain = xasprintf("%s/info/%s.list", directory, facts->name);
    strbuf_add_char(&entry->files, '\n');
    return file_read(qualified, LIST_LIMIT, &entry->files, NULL) || file_read(plain, LIST_LIMIT, &entry->files, NULL);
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

static void add_entry(DpkgDatabase *database, const char *line)
{
    AUTO_STRLIST words = {0};
    strlist_add_split(&words, line, " ");
    char *const *facts = words.items;
    if (words.count != DPKG_FACT_COUNT || words_contain("config-files not-installed", facts[DPKG_STATUS]))
        return;
    DpkgEntry entry = {.facts = package_of(facts[DPKG_NAME], facts[DPKG_VERSION], facts[DPKG_ARCHITECTURE],
                                           facts[DPKG_SOURCE], facts[DPKG_SOURCE_VERSION])};
    if (read_file_list(&entry))
        VECTOR_PUSH(&database->entries, entry);
    else
        entry_free(&entry);
}

void dpkg_read(DpkgDatabase *database)
{
    if (database->is_read)
        return;
    database->is_read = true;
    AUTO_STRBUF output = {0};
    AUTO_STRLIST lines = {0};
    int status;
    if (process_capture((char *[]){"dpkg-query", "--show", "--showformat", FACTS_FORMAT, NULL}, NULL, &output, &status,
                        NULL))
        strlist_add_split(&lines, strbuf_text(&output), "\n");
    for (size_t i = 0; i < lines.count; i++)
        add_entry(database, lines.items[i]);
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

static const DpkgEntry *entry_listing(const DpkgDatabase *database, const char *path)
{
    AUTO_FREE char *line = xasprintf("\n%s\n", path);
    VECTOR_EACH (entry, &database->entries)
        if (memmem(entry->files.data, entry->files.length, line, strlen(line)) && !is_diverted(database, entry, path))
            return entry;
    return NULL;
}

const DpkgEntry *dpkg_owner(DpkgDatabase *database, const char *path)
{
    AUTO_FREE char *real = realpath(path, NULL);
    if (!real)
        return NULL;
    dpkg_read(database);
    const DpkgEntry *entry = entry_listing(database, real);
    /* Where /lib is a link to /usr/lib, a package may list either name. */
    if (!entry && text_starts_with(real, "/usr/") && path_is_system(real))
        entry = entry_listing(database, text_after(real, "/usr"));
    return entry;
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

void dpkg_add_files(const DpkgDatabase *database, const DpkgEntry *entry, StrList *files)
{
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
