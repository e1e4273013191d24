#include "buildlog/record.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/escape.h"
#include "base/file.h"
#include "base/text.h"
#include "buildlog/run_context.h"

#define LOG_VARIABLE "FPCC_LOG"
#define SCHEMA 1

const char *outcome_name(Outcome outcome)
{
    static const char *const names[OUTCOME_COUNT] = {"added",  "unchanged", "fallback",
                                                     "failed", "verified",  "offenders"};
    return names[outcome];
}

bool buildlog_wanted(void)
{
    return env_value(LOG_VARIABLE) || env_value(RUN_LOG_VARIABLE);
}

static void add_text(StrBuf *line, const char *key, const char *text)
{
    strbuf_printf(line, ",\"%s\":", key);
    if (text)
        escape_json(line, text);
    else
        strbuf_add(line, "null");
}

static void add_list(StrBuf *line, const char *key, const StrList *list)
{
    strbuf_printf(line, ",\"%s\":[", key);
    for (size_t i = 0; i < list->count; i++) {
        if (i)
            strbuf_add_char(line, ',');
        escape_json(line, list->items[i]);
    }
    strbuf_add_char(line, ']');
}

static void add_flag(StrBuf *line, const char *key, bool value)
{
    strbuf_printf(line, ",\"%s\":%s", key, value ? "true" : "false");
}

static void format(const BuildRecord *record, StrBuf *line)
{
    strbuf_printf(line, "{\"schema\":%d", SCHEMA);
    add_text(line, "cwd", record->cwd);
    add_list(line, "argv", &record->argv);
    add_text(line, "language", record->language);
    add_list(line, "sources", &record->sources);
    add_text(line, "output", record->output);
    add_flag(line, "links", record->links);
    add_flag(line, "shared", record->shared);
    add_flag(line, "probe", record->probe);
    add_flag(line, "overrode", record->overrode);
    add_flag(line, "lookup", record->lookup);
    add_list(line, "added", &record->added);
    add_text(line, "outcome", outcome_name(record->outcome));
    add_text(line, "reason", record->reason);
    add_text(line, "note", record->note);
    strbuf_printf(line, ",\"offenders\":%zu}\n", record->offenders);
}

/* Under the lock no one else appends, so a line that the disk had no room for can be taken back whole. */
static void append_to(const char *path, const StrBuf *line)
{
    /* Without O_NONBLOCK, a named pipe that no one reads would hold up the build. */
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0666);
    if (fd < 0)
        return;
    fcntl(fd, F_SETFL, O_APPEND);
    bool locked = flock(fd, LOCK_EX) == 0;
    off_t start = lseek(fd, 0, SEEK_END);
    if (!fd_write_all(fd, line->data, line->length) && locked && start >= 0)
        (void)!ftruncate(fd, start);
}

void buildlog_append(const BuildRecord *record)
{
    const char *users = record->lookup ? NULL : env_value(LOG_VARIABLE);
    const char *runs = env_value(RUN_LOG_VARIABLE);
    if (!users && !runs)
        return;
    AUTO_STRBUF line = {0};
    format(record, &line);
    sighandler_t on_size_limit = signal(SIGXFSZ, SIG_IGN);
    sighandler_t on_closed_pipe = signal(SIGPIPE, SIG_IGN);
    if (users)
        append_to(users, &line);
    if (runs && !(users && text_equal(users, runs)))
        append_to(runs, &line);
    signal(SIGXFSZ, on_size_limit);
    signal(SIGPIPE, on_closed_pipe);
}
