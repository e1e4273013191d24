#include "python/origin.h"

#include <ctype.h>
#include <jansson.h>
#include <stdlib.h>

#include "base/json.h"
#include "base/strbuf.h"
#include "base/text.h"

static void add_percent_decoded(StrBuf *out, const char *text)
{
    while (*text) {
        bool is_escape = text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
        long byte = is_escape ? strtol((char[]){text[1], text[2], '\0'}, NULL, 16) : 0;
        strbuf_add_char(out, (char)(byte ? byte : *text));
        text += byte ? 3 : 1;
    }
}

static OriginKind kind_of(const json_t *record, const char *url)
{
    if (json_object_get(record, "vcs_info"))
        return ORIGIN_VCS;
    if (json_object_get(record, "dir_info"))
        return ORIGIN_DIRECTORY;
    return text_ends_with(url, ".whl") ? ORIGIN_WHEEL : ORIGIN_ARCHIVE;
}

static char *location_of(const json_t *record, const char *url, OriginKind kind)
{
    const char *vcs = json_text_at(json_object_get(record, "vcs_info"), "vcs");
    const char *commit = json_text_at(json_object_get(record, "vcs_info"), "commit_id");
    const char *subdirectory = json_text_at(record, "subdirectory");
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
    return strbuf_take(&location);
}

Origin origin_parse(const char *json)
{
    json_auto_t *record = json_loads(json, 0, NULL);
    const char *url = json_text_at(record, "url");
    if (!url)
        return (Origin){.kind = ORIGIN_INDEX};
    OriginKind kind = kind_of(record, url);
    return (Origin){.kind = kind,
                    .editable = json_is_true(json_object_get(json_object_get(record, "dir_info"), "editable")),
                    .location = location_of(record, url, kind)};
}
