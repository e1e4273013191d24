#include "python/distributions.h"

#include <ctype.h>
#include <dirent.h>
#include <strings.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "python/record.h"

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

char *metadata_header(const char *metadata, const char *name)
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

static void read_files(Distribution *distribution, const char *info)
{
    AUTO_FREE char *text = read_text(info, "RECORD");
    AUTO_RECORD_ROWS record = record_parse(text);
    VECTOR_EACH (row, &record)
        strlist_add_owned(&distribution->files, record_resolve(distribution->directory, row->path));
    AUTO_STRLIST legacy = read_lines(info, "installed-files.txt");
    for (size_t i = 0; i < legacy.count; i++)
        strlist_add_owned(&distribution->files, record_resolve(info, legacy.items[i]));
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
    AUTO_FREE char *name = metadata_header(metadata, "Name:");
    if (!*name)
        return;
    AUTO_FREE char *installer = read_text(info, "INSTALLER");
    AUTO_FREE char *direct_url = read_text(info, "direct_url.json");
    Distribution distribution = {
        .name = STEAL(name),
        .version = metadata_header(metadata, "Version:"),
        .installer = xstrdup(text_trim(installer)),
        .directory = xstrdup(directory),
        .info = xstrdup(info),
        .origin = origin_parse(direct_url),
    };
    distribution.origin_is_damaged = *direct_url && !distribution.origin.location;
    read_files(&distribution, info);
    VECTOR_PUSH(found, distribution);
}

static int is_metadata(const struct dirent *entry)
{
    return text_ends_with(entry->d_name, ".dist-info") || text_ends_with(entry->d_name, ".egg-info");
}

static void distribution_free(Distribution *distribution)
{
    free(distribution->name);
    free(distribution->version);
    free(distribution->installer);
    free(distribution->directory);
    free(distribution->info);
    free(distribution->origin.location);
    strlist_free(&distribution->files);
    strlist_free(&distribution->top_level);
}

/* setuptools leaves an .egg-info in the tree of an editable install, which would pass for a copy from an index. */
static bool is_echo_of_editable(const Distribution *distribution, const Distributions *all)
{
    VECTOR_EACH (other, all)
        if (other->origin.editable && text_ends_with(distribution->info, ".egg-info") &&
            distribution_names_equal(other->name, distribution->name))
            return true;
    return false;
}

static void drop_echoes(Distributions *found)
{
    for (size_t i = found->count; i--;) {
        if (!is_echo_of_editable(&found->items[i], found))
            continue;
        distribution_free(&found->items[i]);
        memmove(found->items + i, found->items + i + 1, (--found->count - i) * sizeof *found->items);
    }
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
    drop_echoes(&found);
    return found;
}

static bool is_separator(char character)
{
    return character == '-' || character == '_' || character == '.';
}

char *distribution_key(const char *name)
{
    StrBuf key = {0};
    for (; *name; name++)
        if (!is_separator(name[0]) || !is_separator(name[1]))
            strbuf_add_char(&key, (char)(is_separator(*name) ? '-' : tolower((unsigned char)*name)));
    return strbuf_take(&key);
}

bool distribution_names_equal(const char *a, const char *b)
{
    AUTO_FREE char *first = distribution_key(a);
    AUTO_FREE char *second = distribution_key(b);
    return text_equal(first, second);
}

static void add_version_word(StrBuf *key, const char *word, size_t length)
{
    static const char *const SYNONYMS[][2] = {{"alpha", "a"},    {"beta", "b"},   {"c", "rc"},  {"pre", "rc"},
                                              {"preview", "rc"}, {"rev", "post"}, {"r", "post"}};
    AUTO_FREE char *text = xstrndup(word, length);
    const char *usual = text + strspn(text, "0");
    for (size_t i = 0; i < COUNT_OF(SYNONYMS); i++)
        if (text_equal(text, SYNONYMS[i][0]))
            usual = SYNONYMS[i][1];
    /* A zero is an empty word, and those before a letter or the end do not count. */
    while (!isdigit((unsigned char)*word) && key->length && key->data[key->length - 1] == '.')
        key->data[--key->length] = '\0';
    strbuf_printf(key, ".%s", usual);
}

static char *version_key(const char *version)
{
    AUTO_FREE char *lower = distribution_key(version);
    StrBuf key = {0};
    for (const char *at = lower + (*lower == 'v'); *(at += *at == '-');) {
        size_t length = strspn(at, "0123456789") ?: strspn(at, "abcdefghijklmnopqrstuvwxyz") ?: 1;
        add_version_word(&key, at, length);
        at += length;
    }
    add_version_word(&key, "end", strlen("end"));
    return strbuf_take(&key);
}

bool distribution_versions_equal(const char *a, const char *b)
{
    AUTO_FREE char *first = version_key(a);
    AUTO_FREE char *second = version_key(b);
    return text_equal(first, second);
}

void distributions_free(Distributions *distributions)
{
    VECTOR_EACH (distribution, distributions)
        distribution_free(distribution);
    vector_free(distributions);
}
