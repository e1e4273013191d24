#include "python/distributions.h"

#include <ctype.h>
#include <dirent.h>
#include <strings.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

/* The largest real RECORD files have a few megabytes. */
#define METADATA_LIMIT ((size_t)64 << 20)

/* The contents of a file, or an empty string. */
static char *read_text(const char *directory, const char *name)
{
    AUTO_FREE char *path = path_join(directory, name);
    AUTO_STRBUF text = {0};
    return file_read(path, METADATA_LIMIT, &text, NULL) ? strbuf_take(&text) : xstrdup("");
}

static StrList read_lines(const char *directory, const char *name)
{
    AUTO_FREE char *text = read_text(directory, name);
    StrList lines = {0};
    strlist_add_split(&lines, text, "\r\n");
    return lines;
}

/* The first header that starts with `name`, or an empty string. */
static char *header_value(const char *metadata, const char *name)
{
    for (const char *line = metadata; *line; line += strspn(line, "\r\n")) {
        size_t length = strcspn(line, "\r\n");
        if (strncasecmp(line, name, strlen(name)) == 0) {
            AUTO_FREE char *value = xstrndup(line + strlen(name), length - strlen(name));
            return xstrdup(text_trim(value));
        }
        line += length;
    }
    return xstrdup("");
}

static char *first_csv_field(const char *line)
{
    if (*line != '"')
        return xstrndup(line, strcspn(line, ","));
    StrBuf field = {0};
    for (line++; *line && (*line != '"' || *++line == '"'); line++)
        strbuf_add_char(&field, *line);
    return strbuf_take(&field);
}

/* Records climb out of their directory with leading "../" only. */
static char *resolve(const char *directory, const char *name)
{
    AUTO_FREE char *base = xstrdup(directory);
    for (const char *rest; (rest = text_after(name, "../")); name = rest) {
        AUTO_FREE char *child = base;
        base = path_parent(child);
    }
    return path_join(base, name);
}

static void read_files(Distribution *distribution, const char *info)
{
    AUTO_STRLIST record = read_lines(info, "RECORD");
    for (size_t i = 0; i < record.count; i++) {
        AUTO_FREE char *name = first_csv_field(record.items[i]);
        strlist_add_owned(&distribution->files, resolve(distribution->directory, name));
    }
    AUTO_STRLIST legacy = read_lines(info, "installed-files.txt");
    for (size_t i = 0; i < legacy.count; i++)
        strlist_add_owned(&distribution->files, resolve(info, legacy.items[i]));
    if (distribution->files.count)
        return;

    distribution->top_level = read_lines(info, "top_level.txt");
    AUTO_FREE char *own_name = xstrdup(distribution->name);
    for (char *c = own_name; *c; c++)
        *c = (char)(*c == '-' ? '_' : tolower((unsigned char)*c));
    strlist_add_unique(&distribution->top_level, own_name);
}

static void add_distribution(Distributions *found, const char *directory, const char *entry)
{
    AUTO_FREE char *info = path_join(directory, entry);
    AUTO_FREE char *metadata = !path_is_directory(info)              ? read_text(directory, entry)
                               : text_ends_with(entry, ".dist-info") ? read_text(info, "METADATA")
                                                                     : read_text(info, "PKG-INFO");
    AUTO_FREE char *name = header_value(metadata, "Name:");
    if (!*name)
        return;
    AUTO_FREE char *installer = read_text(info, "INSTALLER");
    AUTO_FREE char *direct_url = read_text(info, "direct_url.json");
    Distribution distribution = {
        .name = STEAL(name),
        .version = header_value(metadata, "Version:"),
        .installer = xstrdup(text_trim(installer)),
        .directory = xstrdup(directory),
        .origin = origin_parse(direct_url),
    };
    read_files(&distribution, info);
    VECTOR_PUSH(found, distribution);
}

static int is_metadata(const struct dirent *entry)
{
    return text_ends_with(entry->d_name, ".dist-info") || text_ends_with(entry->d_name, ".egg-info");
}

Distributions distributions_find(const StrList *import_path)
{
    Distributions found = {0};
    for (size_t i = 0; i < import_path->count; i++) {
        AUTO_FREE struct dirent **entries = NULL;
        int count = scandir(import_path->items[i], &entries, is_metadata, alphasort);
        for (int k = 0; k < count; k++) {
            add_distribution(&found, import_path->items[i], entries[k]->d_name);
            free(entries[k]);
        }
    }
    return found;
}

void distributions_free(Distributions *distributions)
{
    VECTOR_EACH (distribution, distributions) {
        free(distribution->name);
        free(distribution->version);
        free(distribution->installer);
        free(distribution->directory);
        free(distribution->origin.location);
        strlist_free(&distribution->files);
        strlist_free(&distribution->top_level);
    }
    vector_free(distributions);
}
