#include "python/origin.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/strbuf.h"
#include "base/text.h"

#define JSON_SPACE " \t\r\n"

/* The value of `count` hex digits, or -1. */
static long hex_value(const char *text, size_t count)
{
    char digits[5] = {0};
    for (size_t i = 0; i < count; i++) {
        if (!isxdigit((unsigned char)text[i]))
            return -1;
        digits[i] = text[i];
    }
    return strtol(digits, NULL, 16);
}

static void add_utf8(StrBuf *out, long code)
{
    if (code >= 0x800)
        strbuf_add_char(out, (char)(0xe0 | code >> 12));
    if (code >= 0x80)
        strbuf_add_char(out, (char)(code >= 0x800 ? 0x80 | (code >> 6 & 0x3f) : 0xc0 | code >> 6));
    strbuf_add_char(out, (char)(code >= 0x80 ? 0x80 | (code & 0x3f) : code));
}

/* Reads the string whose opening quote is at `text`, and returns what follows it. */
static const char *read_string(const char *text, StrBuf *out)
{
    strbuf_clear(out);
    for (text++; *text && *text != '"'; text++) {
        long code = text_starts_with(text, "\\u") ? hex_value(text + 2, 4) : -1;
        if (code > 0) {
            add_utf8(out, code);
            text += 5;
            continue;
        }
        text += text[0] == '\\' && text[1];
        strbuf_add_char(out, *text);
    }
    return text + (*text == '"');
}

/* The text of the value under `key`, at any depth: no key occurs twice in this format. This folder has no Jansson. */
static const char *find_value(const char *json, const char *key)
{
    AUTO_STRBUF word = {0};
    while ((json = strchr(json, '"'))) {
        json = read_string(json, &word);
        json += strspn(json, JSON_SPACE);
        if (*json == ':' && text_equal(strbuf_text(&word), key))
            return json + 1 + strspn(json + 1, JSON_SPACE);
    }
    return NULL;
}

static char *find_string(const char *json, const char *key)
{
    const char *value = find_value(json, key);
    if (!value || *value != '"')
        return NULL;
    StrBuf text = {0};
    read_string(value, &text);
    return strbuf_take(&text);
}

static void add_percent_decoded(StrBuf *out, const char *text)
{
    while (*text) {
        long byte = *text == '%' ? hex_value(text + 1, 2) : -1;
        strbuf_add_char(out, (char)(byte > 0 ? byte : *text));
        text += byte > 0 ? 3 : 1;
    }
}

static OriginKind kind_of(const char *json, const char *url)
{
    if (find_value(json, "vcs_info"))
        return ORIGIN_VCS;
    if (find_value(json, "dir_info"))
        return ORIGIN_DIRECTORY;
    return text_ends_with(url, ".whl") ? ORIGIN_WHEEL : ORIGIN_ARCHIVE;
}

Origin origin_parse(const char *json)
{
    AUTO_FREE char *url = find_string(json, "url");
    if (!url)
        return (Origin){ORIGIN_INDEX, false, NULL};
    AUTO_FREE char *vcs = find_string(json, "vcs");
    AUTO_FREE char *commit = find_string(json, "commit_id");
    AUTO_FREE char *subdirectory = find_string(json, "subdirectory");
    const char *editable = find_value(json, "editable");
    OriginKind kind = kind_of(json, url);

    StrBuf location = {0};
    if (text_starts_with(url, "file:///") && kind != ORIGIN_VCS && (kind == ORIGIN_DIRECTORY || !subdirectory)) {
        add_percent_decoded(&location, text_after(url, "file://"));
        if (subdirectory)
            strbuf_printf(&location, "/%s", subdirectory);
    } else {
        if (vcs && commit)
            strbuf_printf(&location, "%s+%s@%s", vcs, url, commit);
        else
            strbuf_add(&location, url);
        if (subdirectory)
            strbuf_printf(&location, "#subdirectory=%s", subdirectory);
    }
    return (Origin){kind, editable && text_starts_with(editable, "true"), strbuf_take(&location)};
}
