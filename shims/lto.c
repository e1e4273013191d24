#include "lto.h"

#include "base/escape.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "policy/diagnostics.h"
#include "query.h"

bool lto_defers_errors(const Job *job)
{
    const StrList *words = &job->line.words;
    bool has_code = strlist_contains(words, "-ffat-lto-objects") && !strlist_contains(words, "-fno-fat-lto-objects");
    /* Clang 14 ignores that option. */
    return job->line.lto && job->line.stage != STAGE_LINK && job->plan.frame_flags.count &&
           (job->plan.is_clang || !has_code);
}

static bool makes_code(const Job *job, const CompileInput *source)
{
    AUTO_ATTEMPT trial = query_compiler(job, source, "-w -fno-lto -S -o /dev/null");
    return trial.status == 0;
}

const char *lto_objection(const Job *job, const CompileInput *source)
{
    Job without_frames = *job;
    without_frames.plan.frame_flags = (StrList){0};
    /* Some assembly compiles only once it has been inlined into another source, and must keep its LTO. */
    return !makes_code(job, source) && makes_code(&without_frames, source)
               ? "inline assembly needs the frame register, which with link-time optimisation would fail the link"
               : NULL;
}

/* The output of `compiler ... -x ir object`, or NULL if it fails. */
static char *run_on_bitcode(const Job *job, const char *object, const char *request)
{
    AUTO_STRLIST argv = {0};
    strlist_add_all(&argv, &job->compiler->direct);
    strlist_add_all(&argv, &job->line.target_options);
    strlist_add_split(&argv, request, " ");
    strlist_add(&argv, object);
    AUTO_STRBUF output = {0};
    int status;
    return process_capture(argv.items, NULL, &output, &status, NULL) && status == 0 ? strbuf_take(&output) : NULL;
}

/* LLVM's message names no file. The culprit is the object that fails on its own too, and its IR names its source. */
static char *source_of_failing_bitcode(const Job *job)
{
    static const char label[] = "source_filename = \"";
    VECTOR_EACH (input, &job->line.inputs) {
        AUTO_FREE char *ir = text_ends_with(input->path, ".o") || text_ends_with(input->path, ".bc")
                                 ? run_on_bitcode(job, input->path, "-S -emit-llvm -o - -x ir")
                                 : NULL;
        const char *name = ir && strstr(ir, " asm ") ? strstr(ir, label) : NULL;
        AUTO_FREE char *code = name ? run_on_bitcode(job, input->path, "-O2 -S -o - -x ir") : NULL;
        if (name && !code)
            return xstrndup(name + strlen(label), strcspn(name + strlen(label), "\"\n"));
    }
    return NULL;
}

static bool is_input(const CommandLine *line, const char *path)
{
    VECTOR_EACH (input, &line->inputs)
        if (text_equal(input->path, path))
            return true;
    return false;
}

char *lto_advice(const Job *job, const Attempt *failed)
{
    const char *errors = strbuf_text(&failed->errors);
    bool by_gcc = strstr(errors, "lto-wrapper") != NULL;
    bool by_llvm = strstr(errors, "inline assembly requires more registers") != NULL;
    AUTO_FREE char *blame =
        job->line.stage == STAGE_LINK && (by_gcc || by_llvm) ? diagnostics_blame(errors, false) : NULL;
    if (!blame)
        return NULL;
    AUTO_FREE char *source = by_gcc ? diagnostics_blamed_source(errors) : source_of_failing_bitcode(job);
    /* A source on this very line has been tried without frame pointers already. */
    if (source ? is_input(&job->line, source) : job->line.source_count == job->line.inputs.count)
        return NULL;
    AUTO_STRBUF glob = {0};
    escape_glob(&glob, source ? path_base(source) : "NAME.c");
    return xasprintf("inline assembly in %s may need the frame register; with link-time optimisation that shows only "
                     "now. To build that source without frame pointers, put \"skip = */%s\" under [build] in fpcc.ini "
                     "(or set FPCC_SKIP='*/%s') and compile it again.",
                     source ? source : "one of the sources", strbuf_text(&glob), strbuf_text(&glob));
}
