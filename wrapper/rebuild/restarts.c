#include "rebuild/restarts.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#define MAPS_LIMIT ((size_t)64 << 20)

static StrBuf read_of_process(const char *process, const char *name)
{
    AUTO_FREE char *path = path_join(process, name);
    StrBuf text = {0};
    file_read(path, MAPS_LIMIT, &text, NULL);
    return text;
}

/* Only as code: a profiler maps the file too, to read it. */
static bool maps_any(const char *maps, const RebuildStep *step)
{
    for (size_t i = 0; i < step->files.count; i++) {
        AUTO_FREE char *ending =
            xasprintf(rebuild_kind_is_overlaid(step->kind) ? " %s\n" : " %s (deleted)\n", step->files.items[i]);
        for (const char *at = maps; (at = strstr(at, ending)); at++) {
            const char *line = memrchr(maps, '\n', (size_t)(at - maps)) ?: maps;
            if (memmem(line, (size_t)(at - line), "xp ", strlen("xp ")))
                return true;
        }
    }
    return false;
}

void restarts_find(RebuildOutcome *outcome, const PidList *named)
{
    AUTO_STRLIST processes = directory_matches("/proc", "[1-9]*");
    for (size_t i = 0; i < processes.count; i++) {
        pid_t pid = (pid_t)strtol(path_base(processes.items[i]), NULL, 10);
        AUTO_STRBUF maps = read_of_process(processes.items[i], "maps");
        bool is_stale = false;
        VECTOR_EACH (step, &outcome->steps)
            is_stale = is_stale || (maps.length && step->status == REBUILD_INSTALLED &&
                                    (!rebuild_kind_is_overlaid(step->kind) || pid_list_contains(named, pid)) &&
                                    maps_any(maps.data, step));
        AUTO_STRBUF name = is_stale ? read_of_process(processes.items[i], "comm") : (StrBuf){0};
        if (name.length)
            VECTOR_PUSH(&outcome->restarts, (RebuildRestart){pid, xstrdup(text_trim(name.data))});
    }
}
