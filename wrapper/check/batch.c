#include "check/batch.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <unistd.h>

#include "archive/unpack.h"
#include "base/bounds.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "check/judge.h"
#include "package/container.h"
#include "proc/files.h"

/* The bytes of binaries that are open at once. One that is larger is open alone, and the threads share it. */
#define OPEN_BUDGET (128 * MIB)

/* For a compressed binary, which does not say how large it is. */
#define GUESSED_SIZE (16 * MIB)

/* Up to this size, a copy costs less than a mapping, whose removal interrupts every other thread. */
#define READ_LIMIT MIB

typedef struct {
    Batch *batch;
    VECTOR(const ScanInput *) order;
} Round;

/* The work on one input. */
typedef struct {
    Batch *batch;
    Pool *pool;
    const ScanInput *input;
    Position position;      /* of the next binary */
    uint64_t progress_left; /* the part of its size that has not been counted as done */
    bool is_package;
    bool has_failed;
    bool in_reference;
} ScanJob;

/* A file that a job has open: the input, or a member of a thin archive. */
typedef struct {
    ScanJob *job;
    int fd;
    Stream stream;
} OpenFile;

/* A binary in memory. */
typedef struct {
    Batch *batch;
    Position position;
    char *path;
    ByteSpan bytes;
    size_t held;
    bool is_mapped;
    bool on_disk;   /* under `path`, as we see the file system */
    bool is_loaded; /* by a live process, with all that it needs */
} HeldBinary;

static void account_for(Batch *batch, Position position)
{
    pthread_mutex_lock(&batch->lock);
    batch->inputs->list.items[position.input].is_accounted_for = true;
    pthread_mutex_unlock(&batch->lock);
}

static void add_error(Batch *batch, Position position, const char *path, const char *message)
{
    account_for(batch, position);
    pthread_mutex_lock(&batch->lock);
    results_add_error(batch->inputs->results, position, path, message);
    pthread_mutex_unlock(&batch->lock);
}

static void add_result(const HeldBinary *image, FileResult *file)
{
    Batch *batch = image->batch;
    Dynamic *dynamic = batch->wants_dependents && !image->is_loaded ? dynamic_read(image->bytes) : NULL;
    file->position = image->position;
    if (file->tally.functions)
        account_for(batch, image->position);
    pthread_mutex_lock(&batch->lock);
    VECTOR_PUSH(&batch->inputs->results->files, file);
    if (dynamic)
        VECTOR_PUSH(&batch->dependents, (Dependent){image->position, xstrdup(image->path), !image->on_disk, dynamic});
    pthread_mutex_unlock(&batch->lock);
}

static void judge_image(Pool *pool, void *context, size_t unused)
{
    (void)unused;
    AUTO_FREE HeldBinary *image = context;
    Error error;
    FileResult *file = judge(pool, image->bytes, image->path, image->on_disk, image->batch->options, &error);
    if (file)
        add_result(image, file);
    else
        add_error(image->batch, image->position, image->path, error.message);
    if (image->is_mapped)
        file_unmap(&image->bytes);
    else
        free((void *)image->bytes.data);
    pool_release(pool, image->held);
    free(image->path);
}

static bool load_image(HeldBinary *image, const OpenFile *file, Stream *contents)
{
    if (!image->is_mapped) {
        image->bytes.data = stream_read_all(contents, HELD_MEMBER_LIMIT, &image->bytes.size);
        return image->bytes.data != NULL;
    }
    contents->failed = !fd_map(file->fd, &image->bytes, &contents->error);
    return !contents->failed;
}

static void on_binary(void *context, const char *path, Stream *contents)
{
    OpenFile *file = context;
    ScanJob *job = file->job;
    bool is_whole_file = contents == &file->stream;
    AUTO_FREE HeldBinary *image = xmalloc(sizeof *image);
    *image =
        (HeldBinary){.batch = job->batch,
                     .position = job->position,
                     .held = contents->size == SIZE_UNKNOWN ? GUESSED_SIZE : (size_t)MIN(OPEN_BUDGET, contents->size),
                     .is_mapped = is_whole_file && contents->size > READ_LIMIT,
                     .is_loaded = job->input->mapping != NULL};
    image->on_disk = is_whole_file && !job->in_reference;
    job->position.member++;
    pool_hold(job->pool, image->held);
    if (!load_image(image, file, contents)) {
        pool_release(job->pool, image->held);
        return;
    }
    image->path = xstrdup(path);
    /* Unpacking is serial, so this thread goes on with it while another judges. */
    HeldBinary *given = STEAL(image);
    if (is_whole_file || !pool_offer(job->pool, judge_image, given))
        judge_image(job->pool, given, 0);
}

static void on_container(void *context, const char *path, const Container *container, size_t binaries)
{
    Package *package = package_of_container(container, path);
    ScanJob *job = ((OpenFile *)context)->job;
    job->is_package = true;
    Position start = {job->position.input, job->position.member - binaries};
    pthread_mutex_lock(&job->batch->lock);
    VECTOR_PUSH(&job->batch->inputs->results->packages, package);
    VECTOR_PUSH(&job->batch->spans, (PackageSpan){start, job->position.member, package});
    pthread_mutex_unlock(&job->batch->lock);
}

static void fail(ScanJob *job, const char *path, const char *message)
{
    job->has_failed = true;
    add_error(job->batch, job->position, path, message);
}

static void on_error(void *context, const char *path, const char *message)
{
    fail(((OpenFile *)context)->job, path, message);
}

static void advance(ScanJob *job, uint64_t bytes)
{
    bytes = MIN(bytes, job->progress_left);
    job->progress_left -= bytes;
    if (job->batch->options->progress)
        job->batch->options->progress->done += bytes;
}

static ssize_t produce_from_file(Stream *stream, void *buffer, size_t size)
{
    const OpenFile *file = stream->source;
    ssize_t got = TEMP_FAILURE_RETRY(pread(file->fd, buffer, size, (off_t)stream->produced));
    if (got < 0)
        error_from_errno(&stream->error, "cannot read");
    else
        advance(file->job, (uint64_t)got);
    return got;
}

static void on_reference(void *context, const char *path, const char *name);

static void read_file(ScanJob *job, int fd, const char *path, bool required)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode)) {
        fail(job, path, "not a regular file");
        return;
    }
    OpenFile file = {job, fd, {.produce = produce_from_file, .size = (uint64_t)status.st_size, .seekable = true}};
    file.stream.source = &file;
    unpack(path, &file.stream, required, &(UnpackVisitor){on_binary, on_reference, on_container, on_error, &file});
}

static int open_path(const char *path, Error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        error_from_errno(error, "cannot open");
    return fd;
}

static bool claim(Batch *batch, const struct stat *status)
{
    pthread_mutex_lock(&batch->lock);
    bool is_new = inputs_claim(batch->inputs, status->st_dev, status->st_ino);
    pthread_mutex_unlock(&batch->lock);
    return is_new;
}

static void on_reference(void *context, const char *path, const char *name)
{
    ScanJob *job = ((OpenFile *)context)->job;
    account_for(job->batch, job->position);
    if (job->in_reference) {
        fail(job, path, "unsupported: a thin archive inside a thin archive");
        return;
    }
    AUTO_FREE char *archive = realpath(job->input->path, NULL);
    AUTO_FREE char *directory = path_parent(archive ? archive : job->input->path);
    AUTO_FREE char *member = path_join(directory, name);
    struct stat status;
    bool exists = stat(member, &status) == 0;
    if (exists && !claim(job->batch, &status))
        return;
    /* Merely opening a device can have effects. */
    Error error = {.message = "not a regular file"};
    AUTO_CLOSE int fd = exists && !S_ISREG(status.st_mode) ? -1 : open_path(member, &error);
    job->in_reference = true;
    if (fd < 0)
        fail(job, path, error.message);
    else
        read_file(job, fd, path, false);
    job->in_reference = false;
}

/* Shared memory has a name like a file's. One that holds no ELF image is a JIT compiler's. */
static bool is_generated_code(const Mapping *mapping)
{
    return mapping && mapping->deleted &&
           (text_starts_with(mapping->path, "/memfd:") || text_starts_with(mapping->path, "/SYSV") ||
            text_equal(mapping->path, "/dev/zero"));
}

static void note_without_code(Batch *batch, const char *path)
{
    pthread_mutex_lock(&batch->lock);
    strlist_add(&batch->inputs->results->without_code, path);
    pthread_mutex_unlock(&batch->lock);
}

static void do_input(Pool *pool, void *context, size_t index)
{
    const Round *round = context;
    Batch *batch = round->batch;
    const ScanInput *input = round->order.items[index];
    ScanJob job = {.batch = batch,
                   .pool = pool,
                   .input = input,
                   .position = {.input = (size_t)(input - batch->inputs->list.items)},
                   .progress_left = input->size};
    Error error;
    AUTO_CLOSE int fd =
        input->mapping ? proc_open_mapped(batch->pid, input->mapping, &error) : open_path(input->path, &error);
    if (fd >= 0)
        read_file(&job, fd, input->path, input->required);
    else if (!is_generated_code(input->mapping))
        fail(&job, input->path, error.message);
    if (job.is_package && !job.position.member && !job.has_failed)
        note_without_code(batch, input->path);
    advance(&job, job.progress_left);
}

static int largest_first(const void *a, const void *b)
{
    return COMPARE((*(const ScanInput *const *)b)->size, (*(const ScanInput *const *)a)->size);
}

void batch_run(Batch *batch, size_t first)
{
    Round round = {.batch = batch};
    for (size_t i = first; i < batch->inputs->list.count; i++) {
        VECTOR_PUSH(&round.order, &batch->inputs->list.items[i]);
        if (batch->options->progress)
            batch->options->progress->total += batch->inputs->list.items[i].size;
    }
    VECTOR_SORT(&round.order, largest_first);
    pool_run(batch->options->threads, OPEN_BUDGET, round.order.count, do_input, &round);
    vector_free(&round.order);
}
