#include "proc/maps.h"

#include <sys/sysmacros.h>

#include "base/text.h"
#include "proc/task.h"

#define DELETED_MARK " (deleted)"
#define ESCAPED_NEWLINE "\\012"

void mapping_set_name(Mapping *mapping, const char *name, size_t length)
{
    char *path = xstrndup(name, length);
    mapping->deleted = text_ends_with(path, DELETED_MARK);
    if (mapping->deleted)
        path[strlen(path) - strlen(DELETED_MARK)] = '\0';
    for (char *at = path; (at = strstr(at, ESCAPED_NEWLINE));) {
        const char *rest = at + strlen(ESCAPED_NEWLINE);
        *at++ = '\n';
        memmove(at, rest, strlen(rest) + 1);
    }
    mapping->path = path;
}

/* Reads a number and the separator after it. */
static bool take_number(char **at, int base, char separator, uint64_t *number)
{
    const char *start = *at;
    *number = strtoull(start, at, base);
    return *at != start && **at == separator && (*at)++;
}

/* START-END PERMISSIONS OFFSET MAJOR:MINOR INODE NAME */
static bool parse_line(char *at, Mapping *mapping)
{
    if (!take_number(&at, 16, '-', &mapping->start) || !take_number(&at, 16, ' ', &mapping->end) ||
        mapping->start >= mapping->end || strcspn(at, " ") != strlen("r-xp"))
        return false;
    mapping->executable = at[2] == 'x';
    at += strlen("r-xp");
    uint64_t major, minor;
    if (!take_number(&at, 16, ' ', &mapping->offset) || !take_number(&at, 16, ':', &major) ||
        !take_number(&at, 16, ' ', &minor))
        return false;
    mapping->device = makedev((unsigned)major, (unsigned)minor);
    mapping->inode = strtoull(at, &at, 10);
    at += strspn(at, " ");
    mapping_set_name(mapping, at, strlen(at));
    return true;
}

void maps_parse(const char *text, MappingList *mappings)
{
    AUTO_FREE char *copy = xstrdup(text);
    for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
        Mapping mapping = {0};
        if (parse_line(line, &mapping))
            VECTOR_PUSH(mappings, mapping);
    }
}

bool proc_read_maps(pid_t pid, MappingList *mappings, Error *error)
{
    AUTO_STRBUF text = {0};
    if (!proc_read(proc_living_thread(pid), "maps", &text, error))
        return false;
    maps_parse(strbuf_text(&text), mappings);
    return true;
}

static bool lists_file(const MappingList *files, const Mapping *mapping)
{
    VECTOR_EACH (file, files)
        if (mapping_same_file(file, mapping))
            return true;
    return false;
}

bool proc_code_files(pid_t pid, MappingList *files, Error *error)
{
    AUTO_MAPPINGS all = {0};
    if (!proc_read_maps(pid, &all, error))
        return false;
    VECTOR_EACH (mapping, &all) {
        if (mapping->executable && mapping_is_file(mapping) && !lists_file(files, mapping)) {
            VECTOR_PUSH(files, *mapping);
            mapping->path = NULL;
        }
    }
    return true;
}

void mapping_list_free(MappingList *mappings)
{
    VECTOR_EACH (mapping, mappings)
        free(mapping->path);
    vector_free(mappings);
}
