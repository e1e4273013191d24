#include "run/result.h"

#include "base/child.h"
#include "base/path.h"
#include "base/text.h"
#include "check/scan.h"
#include "run/advice.h"
#include "run/session.h"
#include "run/unreached.h"
#include "sysconfig/sysconfig.h"

static bool is_same_file(const char *a, const char *b)
{
    AUTO_FREE char *real_a = realpath(a, NULL);
    AUTO_FREE char *real_b = realpath(b, NULL);
    return real_a && real_b && text_equal(real_a, real_b);
}

/* A Python that was itself built under fpcc has frame pointers, though its sysconfig knows nothing of them. */
static bool binary_is_framed(const Interpreter *python, bool otherwise)
{
    AUTO_STRLIST core = {0};
    strlist_add(&core, *python->libpython ? python->libpython : python->binary);
    AUTO_RESULTS results = scan(&(ScanTargets){.paths = &core}, &(ScanOptions){0});
    return results.errors.count ? otherwise : results.tally.verdicts[VERDICT_FRAMED] > results.tally.failing;
}

static void add_python(RunResult *result, const char *sysconfig, const Wrapping *wrapping)
{
    VECTOR_EACH (python, &result->pythons)
        if (is_same_file(python->sysconfig, sysconfig))
            return;
    AUTO_STRLIST cflags = {0};
    bool claims = sysconfig_read_cflags(sysconfig, &cflags, NULL) && cflags_keep_frame_pointers(&cflags);
    TargetPython python = {.sysconfig = xstrdup(sysconfig), .has_flags = claims, .keeps_frame_pointers = claims};
    const Interpreter *asked = &wrapping->python;
    if (wrapping->has_python && is_same_file(sysconfig, asked->sysconfigdata)) {
        python.executable = xstrdup(asked->executable);
        python.version = xstrdup(asked->version);
        python.keeps_frame_pointers = binary_is_framed(asked, claims);
    }
    VECTOR_PUSH(&result->pythons, python);
}

static void add_pythons(RunResult *result, const Wrapping *wrapping)
{
    const StrList *used = &result->summary.python_includes;
    /* As with conda's builders, which install a Python for the build and then remove it. */
    bool is_gone = used->count > 0;
    for (size_t i = 0; i < used->count; i++) {
        is_gone &= !path_is_directory(used->items[i]);
        AUTO_FREE char *sysconfig = sysconfig_for_include(used->items[i]);
        if (sysconfig)
            add_python(result, sysconfig, wrapping);
    }
    result->uses_python = used->count || result->summary.uses_pyo3 || wrapping->command_uses_python ||
                          result->request.config->when == WHEN_PYTHON;
    /* A command like `make` may have run an installer that found all it wanted in its cache. */
    if (result->uses_python || !result->summary.compiles)
        strlist_add_all(&result->summary.notes, &wrapping->python_notes);
    if (!result->pythons.count && !is_gone && wrapping->has_python && *wrapping->python.sysconfigdata)
        add_python(result, wrapping->python.sysconfigdata, wrapping);
}

typedef struct {
    RunResult *result;
    const char *log;
} RunTick;

static void tick(void *context)
{
    const RunTick *run = context;
    build_summary_follow(&run->result->summary, run->log);
    run->result->request.tick(run->result->request.context, run->result->summary.compiles);
}

static bool run_command(RunResult *result, const RunSession *session, Error *error)
{
    const RunRequest *request = &result->request;
    bool unattended = request->output != CHILD_INHERITS;
    ChildSpec spec = {
        .argv = request->command->items,
        .environment = environment_list(&session->environment),
        .directory = session->environment.directory,
        .input = unattended ? CHILD_DEV_NULL : CHILD_INHERITS,
        .output = request->output,
        .errors = request->output,
        .own_group = unattended,
        .kept = unattended,
    };
    ChildWatch watch = {
        .tick = request->tick ? tick : NULL, .context = &(RunTick){result, session->log}, .tick_milliseconds = 1000};
    Child child;
    if (!child_run(&child, &spec, &watch, error))
        return false;
    result->status = child.status;
    result->interruption = child.interruption;
    return true;
}

static void explain_misses(RunResult *result, struct timespec start)
{
    const RunRequest *request = &result->request;
    BuildSummary *summary = &result->summary;
    result->unreached = unreached_by_tool(request->environment, request->command, !summary->compiles);
    if (result->unreached && summary->compiles)
        strlist_add(&summary->notes, result->unreached);
    if (result->unreached || summary->compiles)
        return;
    /* A failed compile shows that the shim was reached, and probes, links and installers leave programs behind. */
    bool objects_only = summary->probes || summary->outputs.count || result->uses_python;
    if (!summary->failed && !environment_is_on(request->environment, "FPCC_DISABLE"))
        result->unreached = unreached_by_products(request->environment, start, objects_only);
    if (result->status == 0)
        advice_for_idle_build(request->environment, request->command, summary->probes, result->unreached,
                              &result->advice);
}

RunProgress run_build(RunResult *result, const RunRequest *request, Error *error)
{
    *result = (RunResult){.request = *request};
    AUTO_WRAPPING wrapping = {0};
    AUTO(run_session_end) RunSession session = {0};
    if (!wrapping_prepare(&wrapping, request->environment, request->config, request->command, error) ||
        !run_session_begin(&session, request->environment, &wrapping, error))
        return RUN_NOT_SET_UP;
    BuildSummary *summary = &result->summary;
    strlist_add_all(&summary->notes, &wrapping.notes);
    struct timespec start;
    clock_gettime(CLOCK_REALTIME, &start);
    if (!run_command(result, &session, error))
        return RUN_NOT_STARTED;

    build_summary_read(summary, session.log);
    add_pythons(result, &wrapping);
    explain_misses(result, start);
    return RUN_DONE;
}

const char *run_objection(const RunResult *result)
{
    if (result->status != 0)
        return NULL;
    if (result->request.require_compiles && !result->summary.compiles)
        return result->unreached ? "fpcc reached no compile, and --require-compiles was given"
                                 : "nothing was compiled, and --require-compiles was given";
    if (result->request.config->verify == VERIFY_ERROR && build_summary_failed_outputs(&result->summary, true))
        return "a shared object failed the check, and verify = error";
    return NULL;
}

void run_result_free(RunResult *result)
{
    build_summary_free(&result->summary);
    VECTOR_EACH (python, &result->pythons) {
        free(python->sysconfig);
        free(python->executable);
        free(python->version);
    }
    vector_free(&result->pythons);
    strlist_free(&result->advice);
    free(result->unreached);
}
