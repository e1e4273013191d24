#include "rebuild/system/debian/installed.h"

#include <sys/stat.h>

#include "base/process.h"
#include "base/text.h"

#define FORMAT "${db:Status-Status} ${Package} ${Architecture} ${source:Package} ${source:Version}\n"
enum { FIELD_STATUS, FIELD_PACKAGE, FIELD_ARCHITECTURE, FIELD_SOURCE, FIELD_VERSION, FIELD_COUNT };

typedef VECTOR(StrList) DpkgRows;

static void dpkg_rows_free(DpkgRows *rows)
{
    VECTOR_EACH (row, rows)
        strlist_free(row);
    vector_free(rows);
}

static StrList lines_of(char *const *argv)
{
    AUTO_STRBUF output = {0};
    StrList lines = {0};
    int status;
    if (process_capture(argv, NULL, &output, &status, NULL))
        strlist_add_split(&lines, strbuf_text(&output), "\n");
    return lines;
}

static char *native_architecture(void)
{
    AUTO_STRLIST lines = lines_of((char *[]){"dpkg", "--print-architecture", NULL});
    return xstrdup(lines.count ? lines.items[0] : "");
}

static DpkgRows native_packages(const char *native)
{
    AUTO_STRLIST lines = lines_of((char *[]){"dpkg-query", "--show", "--showformat", FORMAT, NULL});
    DpkgRows rows = {0};
    for (size_t i = 0; i < lines.count; i++) {
        StrList row = {0};
        strlist_add_split(&row, lines.items[i], " ");
        if (row.count == FIELD_COUNT && !text_equal(row.items[FIELD_STATUS], "config-files") &&
            !text_equal(row.items[FIELD_STATUS], "not-installed") &&
            (text_equal(row.items[FIELD_ARCHITECTURE], native) || text_equal(row.items[FIELD_ARCHITECTURE], "all")))
            VECTOR_PUSH(&rows, row);
        else
            strlist_free(&row);
    }
    return rows;
}

static const StrList *row_with(const DpkgRows *rows, int field, const char *value)
{
    VECTOR_EACH (row, rows)
        if (text_equal(row->items[field], value))
            return row;
    return NULL;
}

static StrList regular_files(char *const *list_files)
{
    AUTO_STRLIST listed = lines_of(list_files);
    StrList files = {0};
    for (size_t i = 0; i < listed.count; i++) {
        struct stat facts;
        bool is_regular = listed.items[i][0] == '/' && lstat(listed.items[i], &facts) == 0 && S_ISREG(facts.st_mode);
        char *real = is_regular ? realpath(listed.items[i], NULL) : NULL;
        if (real)
            strlist_add_owned(&files, real);
    }
    return files;
}

bool debian_installed_source(const char *name, InstalledSource *source)
{
    AUTO_FREE char *native = native_architecture();
    AUTO(dpkg_rows_free) DpkgRows rows = native_packages(native);
    const StrList *named = row_with(&rows, FIELD_PACKAGE, name);
    if (!named && !(named = row_with(&rows, FIELD_SOURCE, name)))
        return false;
    *source = (InstalledSource){.name = xstrdup(named->items[FIELD_SOURCE]),
                                .version = xstrdup(named->items[FIELD_VERSION]),
                                .variant = STEAL(native)};
    AUTO_STRLIST list_files = {0};
    strlist_add_split(&list_files, "dpkg-query --listfiles", " ");
    VECTOR_EACH (row, &rows) {
        /* A package left over from another version of the source is not what this build would make. */
        if (text_equal(row->items[FIELD_SOURCE], source->name) &&
            text_equal(row->items[FIELD_VERSION], source->version)) {
            strlist_add(&source->packages, row->items[FIELD_PACKAGE]);
            strlist_add_owned(&list_files,
                              xasprintf("%s:%s", row->items[FIELD_PACKAGE], row->items[FIELD_ARCHITECTURE]));
        }
    }
    source->files = regular_files(list_files.items);
    return true;
}

StrList debian_package_files(const char *package)
{
    AUTO_FREE char *native = native_architecture();
    AUTO_FREE char *qualified = xasprintf("%s:%s", package, native);
    return regular_files((char *[]){"dpkg-query", "--listfiles", qualified, NULL});
}
