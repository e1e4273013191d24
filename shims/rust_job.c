#include "rust_job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "buildlog/record.h"
#include "config/stamp.h"
#include "policy/plan.h"

/* rustc's response files hold one argument a line, and do not nest. Only a regular file can be read twice. */
static void expand(const char *argument, StrList *arguments)
{
    AUTO(file_unmap) ByteSpan bytes = {0};
    if (argument[0] != '@' || !file_map(argument + 1, &bytes, NULL) || !bytes.size) {
        strlist_add(arguments, argument);
        return;
    }
    AUTO_FREE char *text = xstrndup((const char *)bytes.data, bytes.size);
    strlist_add_split(arguments, text, "\r\n");
}

/* No include names the Python of a Rust extension, but maturin and setuptools-rust tell PyO3 its interpreter. */
static bool when_holds_for_rust(const Config *config)
{
    const char *named = config->when == WHEN_PYTHON ? env_value("PYO3_PYTHON") : NULL;
    AUTO_FREE char *program = named ? path_find_program(named) : NULL;
    AUTO_FREE char *python = program ? realpath(program, NULL) : NULL;
    AUTO_STRLIST includes = {0};
    if (python) {
        AUTO_FREE char *bin = path_parent(python);
        AUTO_FREE char *prefix = path_parent(bin);
        strlist_add_owned(&includes, xasprintf("%s/include/%s", prefix, path_base(python)));
        /* A free-threaded build's executable may lack the suffix that its folders have. */
        strlist_add_owned(&includes, xasprintf("%st", includes.items[0]));
    }
    return when_holds(config, &includes);
}

static const char *why_left_alone(const Config *config, const RustcLine *line)
{
    struct utsname host;
    const char *target = line->target ? line->target : uname(&host) == 0 ? host.machine : "";
    const char *exemption = rustc_target_exemption(target);
    if (exemption)
        return exemption;
    if (source_is_skipped(config, line->source))
        return "the source matches skip";
    if (line->asks_to_omit && config->explicit_omit == EXPLICIT_OMIT_RESPECT)
        return "the build asks to omit frame pointers, and explicit_omit is respect";
    return when_holds_for_rust(config) ? NULL : "when is python, and no target Python keeps frame pointers";
}

void rust_job_plan(RustJob *job, const Config *config, char *const *arguments)
{
    *job = (RustJob){0};
    for (; *arguments; arguments++)
        expand(*arguments, &job->arguments);
    job->line = rustc_line_parse(&job->arguments);
    job->reason = job->line.source ? why_left_alone(config, &job->line) : NULL;
    job->adds_flag = job->line.source && !job->reason;
}

/* Build scripts, and the tests of the compiler that they run, are no part of the product. */
static bool is_probe(const RustcLine *line)
{
    bool is_run_by_build_script = env_value("CARGO_CFG_TARGET_OS") && !env_value("CARGO_CRATE_NAME");
    return line->emits_no_code || is_run_by_build_script ||
           (line->crate_name && text_starts_with(line->crate_name, "build_script_"));
}

void rust_job_record(const RustJob *job, const StrList *command, bool succeeded)
{
    AUTO_FREE char *cwd = path_absolute(".");
    AUTO_STRLIST sources = {0};
    AUTO_STRLIST added = {0};
    strlist_add(&sources, job->line.source);
    if (job->adds_flag)
        strlist_add(&added, RUSTC_FRAME_FLAG);
    Outcome planned = job->adds_flag ? OUTCOME_ADDED : OUTCOME_UNCHANGED;
    buildlog_append(&(BuildRecord){
        .cwd = cwd,
        .argv = *command,
        .language = "rust",
        .sources = sources,
        .output = job->line.output,
        .probe = is_probe(&job->line),
        .overrode = job->adds_flag && job->line.asks_to_omit,
        .added = added,
        .outcome = succeeded ? planned : OUTCOME_FAILED,
        .reason = job->reason,
    });
}

char *rust_version_line(const Config *config)
{
    return when_holds_for_rust(config) ? xasprintf("fpcc: frame pointers %016" PRIx64 "\n", config_stamp(config))
                                       : NULL;
}

void rust_job_free(RustJob *job)
{
    strlist_free(&job->arguments);
}
