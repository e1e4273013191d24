#include "rebuild/sources/debian/archives.h"

#include <ctype.h>
#include <strings.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/process.h"
#include "base/shell.h"
#include "base/text.h"
#include "base/words.h"

#define SOURCES_LIMIT ((size_t)4 << 20)
#define BLANKS " \t\r"

static void add_archive(AptArchives *archives, const char *suite, char *entry, bool is_deb822)
{
    VECTOR_EACH (known, archives) {
        if (text_equal(known->entry, entry)) {
            free(entry);
            return;
        }
    }
    VECTOR_PUSH(archives, (AptArchive){xstrdup(suite), entry, is_deb822});
}

/* deb [OPTIONS] URI SUITE COMPONENTS */
static void parse_line(AptArchives *archives, char *line)
{
    line[strcspn(line, "#")] = '\0';
    line = text_trim(line);
    size_t type_length = strcspn(line, BLANKS "[");
    if (!words_contain_bytes("deb deb-src", line, type_length))
        return;
    const char *rest = text_trim(line + type_length);
    const char *after_options = rest[0] == '[' ? strchr(rest, ']') : rest;
    AUTO_STRLIST words = {0};
    if (after_options)
        strlist_add_split(&words, after_options + (after_options[0] == ']'), BLANKS);
    if (words.count >= 2)
        add_archive(archives, words.items[1], xasprintf("deb-src %s\n", rest), false);
}

typedef struct {
    StrBuf types, uris, suites, enabled;
    StrBuf others;   /* whole fields, as they were written */
    StrBuf *current; /* what a continuation line adds to */
} AptStanza;

static void end_stanza(AptArchives *archives, AptStanza *stanza)
{
    AUTO_STRLIST uris = {0};
    AUTO_STRLIST suites = {0};
    strlist_add_split(&uris, strbuf_text(&stanza->uris), BLANKS "\n");
    strlist_add_split(&suites, strbuf_text(&stanza->suites), BLANKS "\n");
    for (size_t i = 0; i < stanza->enabled.length; i++)
        stanza->enabled.data[i] = (char)tolower((unsigned char)stanza->enabled.data[i]);
    if (stanza->enabled.data && words_contain("no false without off disable 0", text_trim(stanza->enabled.data)))
        strlist_free(&uris);
    for (size_t u = 0; u < uris.count; u++)
        for (size_t s = 0; s < suites.count; s++)
            add_archive(archives, suites.items[s],
                        xasprintf("Types: deb-src\nURIs: %s\nSuites: %s\n%s", uris.items[u], suites.items[s],
                                  strbuf_text(&stanza->others)),
                        true);
    StrBuf *fields[] = {&stanza->types, &stanza->uris, &stanza->suites, &stanza->enabled, &stanza->others};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        strbuf_free(fields[i]);
    stanza->current = NULL;
}

static void parse_field(AptStanza *stanza, const char *line)
{
    const struct {
        const char *name;
        StrBuf *value;
    } known[] = {{"Types:", &stanza->types},
                 {"URIs:", &stanza->uris},
                 {"Suites:", &stanza->suites},
                 {"Enabled:", &stanza->enabled}};
    if (!strchr(BLANKS, line[0]) || !stanza->current)
        stanza->current = &stanza->others;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strncasecmp(line, known[i].name, strlen(known[i].name)) == 0) {
            stanza->current = known[i].value;
            line += strlen(known[i].name);
            break;
        }
    }
    strbuf_printf(stanza->current, "%s\n", line);
}

void apt_archives_parse(AptArchives *archives, const char *text, bool is_deb822)
{
    AUTO_FREE char *copy = xstrdup(text);
    AptStanza stanza = {0};
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        line[strcspn(line, "\r")] = '\0';
        if (!is_deb822)
            parse_line(archives, line);
        else if (line[strspn(line, BLANKS)] == '\0')
            end_stanza(archives, &stanza);
        else if (line[0] != '#')
            parse_field(&stanza, line);
    }
    end_stanza(archives, &stanza);
}

static void read_sources_file(AptArchives *archives, const char *path)
{
    AUTO_STRBUF text = {0};
    if (file_read(path, SOURCES_LIMIT, &text, NULL))
        apt_archives_parse(archives, strbuf_text(&text), text_ends_with(path, ".sources"));
}

static void read_sources_directory(AptArchives *archives, const char *directory)
{
    AUTO_STRLIST files = directory_matches(directory, "*");
    for (size_t i = 0; i < files.count; i++)
        if (text_ends_with(files.items[i], ".list") || text_ends_with(files.items[i], ".sources"))
            read_sources_file(archives, files.items[i]);
}

void apt_archives_read(AptArchives *archives)
{
    char *ask[] = {"apt-config", "shell", "FILE", "Dir::Etc::SourceList/f", "PARTS", "Dir::Etc::SourceParts/d", NULL};
    AUTO_STRBUF output = {0};
    AUTO_STRLIST settings = {0};
    int status;
    if (!process_capture(ask, NULL, &output, &status, NULL) || !shell_split(strbuf_text(&output), &settings))
        return;
    for (size_t i = 0; i < settings.count; i++) {
        if (text_starts_with(settings.items[i], "FILE="))
            read_sources_file(archives, text_after(settings.items[i], "FILE="));
        else if (text_starts_with(settings.items[i], "PARTS="))
            read_sources_directory(archives, text_after(settings.items[i], "PARTS="));
    }
}

void apt_archives_add_suite(AptArchives *archives, const AptArchives *users, const char *suite)
{
    VECTOR_EACH (archive, users) {
        AUTO_FREE char *word = xasprintf(" %s%c", archive->label, archive->is_deb822 ? '\n' : ' ');
        const char *at = strpbrk(archive->label, "-/") ? NULL : strstr(archive->entry, word);
        if (at) {
            suite = suite ?: archive->label;
            add_archive(
                archives, suite,
                xasprintf("%.*s %s%s", (int)(at - archive->entry), archive->entry, suite, at + strlen(word) - 1),
                archive->is_deb822);
            return;
        }
    }
}

void apt_archives_free(AptArchives *archives)
{
    VECTOR_EACH (archive, archives) {
        free(archive->label);
        free(archive->entry);
    }
    vector_free(archives);
}
