#include "rebuild/sources/distribution/wheel.h"

#include <elf.h>

#include "base/file.h"
#include "base/hashmap.h"
#include "base/path.h"
#include "base/text.h"
#include "python/distributions.h"
#include "python/record.h"
#include "rebuild/digest.h"
#include "rebuild/unpack.h"

static bool top_folder_ends_with(const char *name, const char *suffix)
{
    AUTO_FREE char *top = xstrndup(name, strcspn(name, "/"));
    return name[strlen(top)] && text_ends_with(top, suffix);
}

static WheelMember member_named(const char *folder, const char *name)
{
    WheelMember member = {WHEEL_LIBRARY, .path = path_join(folder, name)};
    const char *inside = name + strcspn(name, "/") + 1;
    const char *in_scheme = top_folder_ends_with(name, ".data") ? strchr(inside, '/') : NULL;
    if (top_folder_ends_with(name, ".dist-info"))
        member.place = WHEEL_METADATA;
    else if (in_scheme && !text_starts_with(inside, "purelib/") && !text_starts_with(inside, "platlib/"))
        member.place = WHEEL_OUTSIDE;
    member.name = xstrdup(member.place == WHEEL_METADATA ? inside : in_scheme ? in_scheme + 1 : name);
    AUTO(file_unmap) ByteSpan bytes = {0};
    member.is_elf = file_map(member.path, &bytes, NULL) && span_starts_with(bytes, ELFMAG, SELFMAG);
    member.digest = digest_of_bytes(bytes);
    return member;
}

static bool read_metadata(const Wheel *wheel, const char *name, StrBuf *text, Error *error)
{
    const WheelMember *member = wheel_member(wheel, WHEEL_METADATA, name);
    if (!member)
        return error_set(error, ERROR_MALFORMED, "damaged: it has no %s", name);
    return file_read(member->path, METADATA_LIMIT, text, error) || error_prefix(error, "%s", name);
}

static void free_index(HashMap *index)
{
    hashmap_free(index, NULL);
}

static bool matches_record(const Wheel *wheel, const StrList *names, Error *error)
{
    AUTO_STRBUF text = {0};
    if (!read_metadata(wheel, "RECORD", &text, error))
        return false;
    AUTO_RECORD_ROWS rows = record_parse(strbuf_text(&text));
    AUTO(free_index) HashMap members = {0};
    for (size_t i = 0; i < names->count; i++)
        *hashmap_slot(&members, names->items[i], strlen(names->items[i])) = &wheel->members.items[i];
    VECTOR_EACH (row, &rows) {
        void **slot = hashmap_slot(&members, row->path, strlen(row->path));
        const WheelMember *member = *slot;
        if (!member && *row->hash && !text_ends_with(row->path, "/") && !strlist_contains(names, row->path))
            return error_set(error, ERROR_MALFORMED, "damaged: it lacks %s", row->path);
        if (member && *row->hash && !text_equal(row->hash, member->digest) && !file_has_digest(member->path, row->hash))
            return error_set(error, ERROR_MALFORMED, "damaged: %s does not match its RECORD", row->path);
        *slot = NULL;
    }
    for (const HashEntry *entry = NULL; (entry = hashmap_next(&members, entry));)
        if (entry->value && ((const WheelMember *)entry->value)->place != WHEEL_METADATA)
            return error_set(error, ERROR_MALFORMED, "damaged: %s is not in its RECORD", (const char *)entry->key);
    return true;
}

bool wheel_is_of(const Wheel *wheel, const char *name, const char *version, Error *error)
{
    AUTO_STRBUF text = {0};
    if (!read_metadata(wheel, "METADATA", &text, error))
        return false;
    AUTO_FREE char *its_name = metadata_header(strbuf_text(&text), "Name:");
    AUTO_FREE char *its_version = metadata_header(strbuf_text(&text), "Version:");
    return (distribution_names_equal(its_name, name) &&
            (!version || distribution_versions_equal(its_version, version))) ||
           error_set(error, ERROR_UNSUPPORTED, "it holds %s %s, not %s %s", its_name, its_version, name, version ?: "");
}

bool wheel_unpack(Wheel *wheel, const char *path, const char *folder, Error *error)
{
    *wheel = (Wheel){.path = xstrdup(path)};
    AUTO_STRLIST names = {0};
    if (!unpack_wheel(path, folder, &names, error))
        return false;
    for (size_t i = 0; i < names.count; i++)
        VECTOR_PUSH(&wheel->members, member_named(folder, names.items[i]));
    return matches_record(wheel, &names, error);
}

const WheelMember *wheel_member(const Wheel *wheel, WheelPlace place, const char *name)
{
    VECTOR_EACH (member, &wheel->members)
        if (member->place == place && text_equal(member->name, name))
            return member;
    return NULL;
}

void wheel_close(Wheel *wheel)
{
    VECTOR_EACH (member, &wheel->members) {
        free(member->name);
        free(member->path);
        free(member->digest);
    }
    vector_free(&wheel->members);
    free(wheel->path);
    *wheel = (Wheel){0};
}
