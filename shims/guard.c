#include "guard.h"

#include <fnmatch.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "lto.h"
#include "policy/asm_text.h"
#include "policy/cache.h"
#include "policy/clobber.h"
#include "query.h"
#include "replay.h"

#define FILE_LIMIT ((size_t)1 << 30)

#define PRECOMPILED_MAGIC "CPCH"

/* What to ask the compiler for next. */
typedef enum { ASK_NOTHING, ASK_PREPROCESSOR, ASK_FOR_IR /* or, of GCC, for code */ } GuardStep;

static bool is_guarded(const CompileInput *input)
{
    return input_takes_flags(input) && input->type.kind != INPUT_HEADER &&
           (input->type.language == LANGUAGE_C || input->type.language == LANGUAGE_CXX);
}

static const CompileInput *first_guarded(const CommandLine *line)
{
    VECTOR_EACH (input, &line->inputs)
        if (is_guarded(input))
            return input;
    return NULL;
}

/* Where -MD writes when no -MF says. */
static char *default_dependency_file(const CommandLine *line, const CompileInput *source)
{
    const char *model = line->output ? line->output : path_base(source->path);
    const char *dot = strrchr(path_base(model), '.');
    return xasprintf("%.*s.d", (int)(dot ? (size_t)(dot - model) : strlen(model)), model);
}

static Listing listing_for(const Job *job, const CompileInput *source)
{
    const CommandLine *line = &job->line;
    /* GCC's compile is not added to. */
    bool can_list = job->plan.is_clang || (!job->plan.guessed && command_line_has(line, OPTION_ALL_DEPENDENCIES) &&
                                           !command_line_has(line, OPTION_USER_DEPENDENCIES));
    if (!can_list || command_line_has(line, OPTION_HIDES_CODE) || line->source_count > 1 ||
        text_equal(source->path, "-") || source->type.kind == INPUT_OFFLOADED)
        return LISTING_NONE;
    if (source->type.kind == INPUT_EXPANDED)
        return LISTING_NO_HEADERS;
    bool may_add = !command_line_has(line, OPTION_RECORDS_LINE);
    /* The graph lacks forced includes, and a cache's hit would not write it. */
    if (command_line_has(line, OPTION_USER_DEPENDENCIES))
        return may_add && !job->compiler->has_launcher && !command_line_has(line, OPTION_HIDDEN_HEADER) ? LISTING_GRAPH
                                                                                                        : LISTING_NONE;
    if (command_line_has(line, OPTION_ALL_DEPENDENCIES))
        return LISTING_MAKE;
    return may_add && !line->dependency_file ? LISTING_MAKE : LISTING_NONE;
}

/* GCC keeps frames there by default, so only a build that turned them off can have another use for the register. */
static bool gcc_may_overwrite_variable(const Plan *plan)
{
    return plan->overrode && plan->target->gcc_ignores_variables;
}

bool guard_is_needed(const Job *job)
{
    const Plan *plan = &job->plan;
    if (!plan->target || !target_needs_register(plan->target) || job->line.stage < STAGE_ASSEMBLY ||
        !first_guarded(&job->line))
        return false;
    if (lto_defers_errors(job))
        return true;
    if (!plan->is_clang && !plan->guessed)
        return gcc_may_overwrite_variable(plan);
    /* Under LTO, a source without frames can still be inlined into one that has them. */
    return *plan->target->frame_registers && (plan->frame_flags.count || (job->line.lto && !plan->lto_barrier.count));
}

Guard guard_prepare(const Job *job)
{
    if (!guard_is_needed(job))
        return (Guard){0};
    const CommandLine *line = &job->line;
    const CompileInput *source = first_guarded(line);
    Guard guard = {.needed = true, .listing = listing_for(job, source)};
    if (guard.listing == LISTING_MAKE && command_line_has(line, OPTION_ALL_DEPENDENCIES)) {
        guard.file = line->dependency_file ? xstrdup(line->dependency_file) : default_dependency_file(line, source);
    } else if (guard.listing == LISTING_MAKE || guard.listing == LISTING_GRAPH) {
        guard.file = temporary_file(".d");
        guard.owns_file = guard.file != NULL;
        if (!guard.file) {
            guard.listing = LISTING_NONE;
            return guard;
        }
        strlist_add_split(&guard.options, guard.listing == LISTING_MAKE ? "-MD -MF" : "-Xclang -dependency-dot -Xclang",
                          " ");
        strlist_add(&guard.options, guard.file);
    }
    return guard;
}

/* Into a buffer that is used again, which for small files is much faster than mapping. Opening a pipe would disturb it.
 */
static bool read_regular(const char *path, StrBuf *text)
{
    strbuf_clear(text);
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && file_read(path, FILE_LIMIT, text, NULL);
}

static ByteSpan span_of(const StrBuf *text)
{
    return (ByteSpan){(const uint8_t *)text->data, text->length};
}

static GuardStep search_text(ByteSpan text, const Job *job)
{
    const CompileTarget *target = job->plan.target;
    if (span_starts_with(text, PRECOMPILED_MAGIC, strlen(PRECOMPILED_MAGIC)) ||
        text_may_name_register(text, target->frame_registers))
        return ASK_FOR_IR;
    return asm_text_may_take_frame_register(text, target, lto_defers_errors(job) ? job->plan.crowd : 0)
               ? ASK_PREPROCESSOR
               : ASK_NOTHING;
}

static GuardStep later_of(GuardStep one, GuardStep other)
{
    return one > other ? one : other;
}

static GuardStep search_file(const char *path, Listing listing, const Job *job, StrBuf *text)
{
    /* The graph's names have lost the system root, which is "/". */
    AUTO_FREE char *rooted = listing == LISTING_GRAPH && path[0] != '/' ? xasprintf("/%s", path) : NULL;
    GuardStep step = ASK_NOTHING;
    bool found = false;
    const char *spellings[] = {path, rooted};
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (spellings[i] && read_regular(spellings[i], text)) {
            step = later_of(step, search_text(span_of(text), job));
            found = true;
        }
    }
    /* <immintrin.h> has a macro for a clobber, which is eax; and it is slow to preprocess. */
    if (found && step == ASK_PREPROCESSOR && fnmatch("*/clang/*/include/x86gprintrin.h", path, 0) == 0)
        return ASK_NOTHING;
    /* A second run would wait for ever on a header that was a pipe. */
    return found || !replay_is_possible(path) ? step : ASK_PREPROCESSOR;
}

static GuardStep search_listed_files(const Guard *guard, const Job *job, const CompileInput *source)
{
    AUTO_STRBUF text = {0};
    if (guard->listing == LISTING_NONE || (guard->file && (!read_regular(guard->file, &text) || !text.length)))
        return ASK_PREPROCESSOR;
    AUTO_STRLIST files = {0};
    if (guard->listing == LISTING_MAKE)
        dependencies_from_make(span_of(&text), &files);
    else if (guard->listing == LISTING_GRAPH)
        dependencies_from_graph(span_of(&text), &files);
    strlist_add_unique(&files, source->path);

    /* A macro can be defined on the command line too. */
    AUTO_FREE char *words = strlist_join(&job->line.words, " ");
    GuardStep step = search_text((ByteSpan){(const uint8_t *)words, strlen(words)}, job);
    for (size_t i = 0; i < files.count && step != ASK_FOR_IR; i++)
        step = later_of(step, search_file(files.items[i], guard->listing, job, &text));
    return step;
}

/* Clang takes a.h.pch or a.h.gch for "-include a.h". */
static bool reads_precompiled_header(const CommandLine *line)
{
    for (size_t i = 0; i < line->forced_headers.count; i++) {
        AUTO_FREE char *pch = xasprintf("%s.pch", line->forced_headers.items[i]);
        AUTO_FREE char *gch = xasprintf("%s.gch", line->forced_headers.items[i]);
        if (access(pch, F_OK) == 0 || access(gch, F_OK) == 0)
            return true;
    }
    return strlist_contains(&line->words, "-include-pch");
}

/* The preprocessor does not print what a precompiled header holds. */
static GuardStep search_preprocessed(const Job *job, const CompileInput *source)
{
    if (reads_precompiled_header(&job->line) || source->type.kind == INPUT_EXPANDED)
        return ASK_FOR_IR;
    AUTO_ATTEMPT preprocessed = query_compiler(job, source, "-w -E -o -");
    bool is_clean = preprocessed.status == 0 && search_text(span_of(&preprocessed.output), job) == ASK_NOTHING;
    return is_clean ? ASK_NOTHING : ASK_FOR_IR;
}

static bool may_have_such_assembly(const Guard *guard, const Job *job, const CompileInput *source)
{
    GuardStep step =
        command_line_has(&job->line, OPTION_HIDES_CODE) ? ASK_FOR_IR : search_listed_files(guard, job, source);
    return (step == ASK_PREPROCESSOR ? search_preprocessed(job, source) : step) != ASK_NOTHING;
}

static const char *objection_to_clang(const Guard *guard, const Job *job, const CompileInput *source)
{
    if (!may_have_such_assembly(guard, job, source))
        return NULL;
    /* The IR has only what is used: no comments, and no inline function that is never called. */
    AUTO_ATTEMPT ir = query_compiler(job, source, "-w -S -emit-llvm -o - -Xclang -disable-llvm-passes");
    if (ir.status != 0)
        return "inline assembly may take the frame register, and the compiler could not be asked whether it does";
    if (ir_takes_register(strbuf_text(&ir.output), job->plan.target->frame_registers))
        return "inline assembly takes the frame register, which Clang would compile into a crash";
    return lto_defers_errors(job) && strstr(strbuf_text(&ir.output), " asm ") ? lto_objection(job, source) : NULL;
}

static bool may_bind_variable(const Job *job, const CompileInput *source)
{
    AUTO_ATTEMPT text = {0};
    if (source->type.kind != INPUT_EXPANDED || !read_regular(source->path, &text.output))
        text = query_compiler(job, source, "-w -E -o -");
    return text.status != 0 || asm_text_may_bind_frame_register(span_of(&text.output), job->plan.target);
}

static const char *objection_to_gcc(const Guard *guard, const Job *job, const CompileInput *source)
{
    if (gcc_may_overwrite_variable(&job->plan) && may_bind_variable(job, source))
        return "a variable may live in the frame register, which GCC would overwrite";
    return lto_defers_errors(job) && may_have_such_assembly(guard, job, source) ? lto_objection(job, source) : NULL;
}

char *guard_objection(const Guard *guard, const Job *job)
{
    bool may_be_clang = job->plan.is_clang || job->plan.guessed;
    VECTOR_EACH (input, &job->line.inputs) {
        if (!guard->needed || !is_guarded(input))
            continue;
        const char *objection = (may_be_clang ? objection_to_clang : objection_to_gcc)(guard, job, input);
        if (objection)
            return xstrdup(objection);
    }
    return NULL;
}

void guard_free(Guard *guard)
{
    if (guard->owns_file)
        unlink(guard->file);
    free(guard->file);
    strlist_free(&guard->options);
}
