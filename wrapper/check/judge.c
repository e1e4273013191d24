#include "check/judge.h"

#include <elfutils/libdwelf.h>

#include "base/bounds.h"
#include "binary/binary.h"
#include "binary/elf/elf_file.h"
#include "binary/source.h"
#include "package/debug_places.h"

/* Few enough to even out the threads, and enough that taking a share costs nothing beside it. */
#define FUNCTIONS_PER_SHARE 128

#define BUILD_ID_LIMIT 64

static void judge_share(Pool *pool, void *context, size_t share)
{
    (void)pool;
    Binary *binary = context;
    size_t count = binary_function_count(binary);
    for (size_t i = share * FUNCTIONS_PER_SHARE; i < count && i < (share + 1) * FUNCTIONS_PER_SHARE; i++)
        binary_function(binary, i);
}

typedef struct {
    WorkerTask *task;
    void *context;
} LentWork;

static void do_lent_work(Pool *pool, void *context, size_t index)
{
    (void)pool;
    const LentWork *work = context;
    work->task(work->context, index);
}

static void lend_threads(void *pool, size_t count, WorkerTask *task, void *context)
{
    pool_share(pool, count, do_lent_work, &(LentWork){task, context});
}

static void count_finding(Tally *tally, const Finding *finding)
{
    tally->functions++;
    tally->verdicts[finding->function.verdict]++;
    tally->allowed += finding->allowed;
    if (finding_fails(finding)) {
        tally->failing++;
        tally->failing_verdicts[finding->function.verdict]++;
        tally->failing_causes[finding->function.cause]++;
        tally->failing_libraries[finding->function.library]++;
        /* A library without a name may be one that the package's own build compiles, as uvloop's does libuv. */
        tally->curable += function_is_curable(&finding->function);
    }
}

/* For each cause and prebuilt library, since each has its own remedy: the place of the mildest finding that is kept. */
typedef struct {
    size_t of[CAUSE_COUNT][PREBUILT_COUNT];
} Mildest;

static void keep_if_among_worst(FileResult *file, const Finding *finding, Mildest *places)
{
    const Function *function = &finding->function;
    size_t *mildest = &places->of[function->cause][function->library];
    if (tally_failing_by(&file->tally, function->cause, function->library) <= WORST_PER_CAUSE) {
        *mildest = file->findings.count;
        VECTOR_PUSH(&file->findings, *finding);
    } else if (finding_compare(finding, &file->findings.items[*mildest]) < 0) {
        file->findings.items[*mildest] = *finding;
    } else {
        return;
    }
    VECTOR_EACH (kept, &file->findings)
        if (finding_is_caused_by(kept, function->cause, function->library) &&
            finding_compare(kept, &file->findings.items[*mildest]) > 0)
            *mildest = (size_t)(kept - file->findings.items);
}

static void keep(FileResult *file, const Finding *finding, Keep which, Mildest *mildest)
{
    if (which == KEEP_WORST) {
        if (finding_fails(finding))
            keep_if_among_worst(file, finding, mildest);
    } else if (which == KEEP_ALL || !verdict_passes(finding->function.verdict)) {
        VECTOR_PUSH(&file->findings, *finding);
    }
}

static bool has_offender(Binary *binary)
{
    for (size_t i = 0; i < binary_function_count(binary); i++)
        if (!verdict_passes(binary_function(binary, i)->verdict))
            return true;
    return false;
}

static void collect(FileResult *file, Binary *binary, const ScanOptions *options)
{
    Sources *sources = has_offender(binary) ? sources_open(binary_debug_image(binary)) : NULL;
    AUTO(vector_free) FileAllowance allowance = allow_for_file(options->allow, file->path);
    allowance_count_unnamed(&allowance, binary);
    file->unnamed = allowance.unnamed;
    file->unnamed_limit = allowance.unnamed_limit;
    Mildest mildest = {0};
    for (size_t i = 0; i < binary_function_count(binary); i++) {
        Finding finding = {.function = *binary_function(binary, i)};
        Function *function = &finding.function;
        if (!verdict_passes(function->verdict)) {
            finding.allowed = allowance_covers(&allowance, function);
            if (sources && function->cause != CAUSE_UNSUPPORTED_ARCH && sources_is_assembly(sources, function)) {
                function->cause = CAUSE_ASSEMBLY;
                function->library = PREBUILT_NONE;
            }
        }
        file->lacks_names |= options->advise_on_names && finding_fails(&finding) && function_is_unnamed(function);
        file->is_bitcode |= function->cause == CAUSE_BITCODE;
        count_finding(&file->tally, &finding);
        keep(file, &finding, options->keep, &mildest);
    }
    VECTOR_EACH (finding, &file->findings)
        if (sources && !verdict_passes(finding->function.verdict))
            finding->source = sources_locate(sources, &finding->function, &finding->line);
    sources_close(sources);
}

/* A file that has its symbols, or whose debug file was found, has no more names to give. */
static void confirm_lack_of_names(FileResult *file, ByteSpan image)
{
    AUTO(elf_file_close) ElfFile elf;
    file->lacks_names = elf_file_open(&elf, image, NULL) && !elf_section_of_type(&elf, SHT_SYMTAB);
    const void *id;
    ssize_t size = file->lacks_names ? dwelf_elf_gnu_build_id(elf.elf, &id) : 0;
    StrBuf hex = {0};
    for (ssize_t i = 0; i < size && size <= BUILD_ID_LIMIT; i++)
        strbuf_printf(&hex, "%02x", ((const uint8_t *)id)[i]);
    file->build_id = hex.data;
}

/* Frees the findings from the binary's memory. False if their names would take more than `limit` bytes. */
static bool detach(FileResult *file, uint64_t limit)
{
    size_t size = 0;
    VECTOR_EACH (finding, &file->findings) {
        size += finding->function.name ? strlen(finding->function.name) + 1 : 0;
        if (size > limit)
            return false;
    }
    char *next = file->names = xmalloc(size);
    VECTOR_EACH (finding, &file->findings) {
        const char *name = finding->function.name;
        if (name) {
            finding->function.name = next;
            next = stpcpy(next, name) + 1;
        }
    }
    if (file->findings.count) {
        file->findings.capacity = file->findings.count;
        file->findings.items = xreallocarray(file->findings.items, file->findings.count, sizeof(Finding));
    }
    return true;
}

FileResult *judge(Pool *pool, ByteSpan bytes, const char *path, bool on_disk, const ScanOptions *options, Error *error)
{
    DebugPlaces places = {on_disk ? path : NULL, options->debug_root};
    BinaryOptions how = {.deep = options->deep, .debug = debug_search_in(&places), .workers = {lend_threads, pool}};
    Binary *binary = binary_open(bytes, &how, error);
    if (!binary)
        return NULL;
    size_t shares = (binary_function_count(binary) + FUNCTIONS_PER_SHARE - 1) / FUNCTIONS_PER_SHARE;
    pool_share(pool, shares, judge_share, binary);
    binary_find_origins(binary);

    FileResult *file = xcalloc(1, sizeof *file);
    file->path = xstrdup(path);
    file->arch = xstrdup(binary_arch(binary));
    collect(file, binary, options);
    if (file->lacks_names)
        confirm_lack_of_names(file, binary_debug_image(binary));
    bool detached = detach(file, NAME_SHARING_LIMIT * (uint64_t)(bytes.size + binary_debug_image(binary).size));
    binary_close(binary);
    if (detached)
        return file;
    file_result_free(file);
    error_set(error, ERROR_LIMIT, "refused: the names of its functions add up to more than %d times its size",
              NAME_SHARING_LIMIT);
    return NULL;
}
