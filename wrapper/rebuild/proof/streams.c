#include "rebuild/proof/streams.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/hashmap.h"
#include "base/path.h"

/*
 * A pipe may never end, so it is not read ahead: a run gets what earlier ones took, then more. tee writes to its
 * standard output first, so nothing is lost when it is ended.
 */
static const char FEEDER[] = "cat \"$0\" && exec tee -a /dev/fd/3 3>&1 >>\"$0\"";

static bool open_input(WorkloadStreams *streams, const char *work, Error *error)
{
    static off_t start = -1;
    if (isatty(STDIN_FILENO) || fcntl(STDIN_FILENO, F_GETFD) < 0)
        return true;
    if (start < 0)
        start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (start >= 0 && lseek(STDIN_FILENO, start, SEEK_SET) >= 0)
        return true;
    AUTO_FREE char *spool = path_join(work, "input");
    AUTO_CLOSE int made = open(spool, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int ends[2];
    if (made < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno(error, "cannot keep the workload's input in %s", spool);
    AUTO_CLOSE int theirs = ends[1];
    streams->input = ends[0];
    char *argv[] = {"/bin/sh", "-c", (char *)FEEDER, spool, NULL};
    ChildSpec spec = {argv, (char *[]){"PATH=" DEFAULT_SEARCH_PATH, NULL}, .output = theirs, .errors = CHILD_DEV_NULL,
                      .helper = true};
    return child_start(&streams->feeder, &spec, error);
}

bool streams_open(WorkloadStreams *streams, const char *work, Error *error)
{
    AUTO_FREE char *path = path_join(work, "output");
    /* A daemon of the last run may still write to that one's. */
    unlink(path);
    *streams = (WorkloadStreams){.output = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600)};
    return streams->output >= 0 ? open_input(streams, work, error) : error_from_errno(error, "cannot write %s", path);
}

uint64_t streams_close(WorkloadStreams *streams)
{
    if (streams->input != CHILD_INHERITS)
        close(streams->input);
    if (streams->feeder.pid > 0 && !streams->feeder.ended) {
        kill(streams->feeder.pid, SIGKILL);
        child_finish(&streams->feeder);
    }
    AUTO_CLOSE int output = streams->output;
    AUTO(file_unmap) ByteSpan bytes = {0};
    if (output < 0 || !fd_map(output, &bytes, NULL) || !bytes.size)
        return 0;
    fd_write_all(STDERR_FILENO, bytes.data, bytes.size);
    return hash_bytes(HASH_SEED, bytes.data, bytes.size);
}
