#include "rebuild/sources/debian/installed.h"

#include "base/text.h"
#include "rebuild/compare/linking.h"

DebianInstalled debian_installed(const DpkgDatabase *database, const DpkgEntry *one)
{
    DebianInstalled installed = {.facts = &one->facts};
    VECTOR_EACH (entry, &database->entries) {
        const SystemPackage *facts = &entry->facts;
        /* A package left over from another version of the source is not what this build would make. */
        if (text_equal(facts->source, one->facts.source) &&
            text_equal(facts->source_version, one->facts.source_version) &&
            (text_equal(facts->architecture, one->facts.architecture) || text_equal(facts->architecture, "all"))) {
            VECTOR_PUSH(&installed.packages, entry);
            dpkg_add_files(database, entry, &installed.files);
        }
    }
    return installed;
}

void debian_installed_free(DebianInstalled *installed)
{
    vector_free(&installed->packages);
    strlist_free(&installed->files);
}

static StrList machine_code_of(const DpkgDatabase *database, DpkgEntry *entry)
{
    AUTO_STRLIST files = {0};
    AUTO_STRLIST libraries = {0};
    AUTO_STRLIST programs = {0};
    dpkg_add_files(database, entry, &files);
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
void debian_add_main_files(DpkgDatabase *database, const char *name, StrList *files)
{
    dpkg_read(database);
    const char *source = name;
    VECTOR_EACH (entry, &database->entries) {
        AUTO_STRLIST own = text_equal(entry->facts.name, name) ? machine_code_of(database, entry) : (StrList){0};
        strlist_add_all(files, &own);
        if (own.count)
            return;
        if (text_equal(entry->facts.name, name))
            source = entry->facts.source;
    }
    AUTO_STRLIST best = {0};
    VECTOR_EACH (entry, &database->entries) {
        bool counts = text_equal(entry->facts.source, source) && !text_ends_with(entry->facts.name, "-dbg");
        AUTO_STRLIST own = counts ? machine_code_of(database, entry) : (StrList){0};
        if (own.count > best.count) {
            strlist_free(&best);
            strlist_add_all(&best, &own);
        }
    }
    strlist_add_all(files, &best);
}
