#include "report/rebuild.h"

#include <limits.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/child.h"
#include "base/path.h"
#include "base/text.h"
#include "cli/command.h"
#include "rebuild/files.h"
#include "rebuild/interruption.h"
#include "report/terminal.h"

enum {
    OPTION_ACCEPT = OPTION_OWN,
    OPTION_ALLOW,
    OPTION_DURATION,
    OPTION_INPUT,
    OPTION_MIN,
    OPTION_PID,
    OPTION_PLAN,
    OPTION_PYTHON,
    OPTION_SOURCE,
    OPTION_SYSTEM,
    OPTION_TEST,
    OPTION_UNDO,
    OPTION_WHEELHOUSE,
};

static const struct option OPTIONS[] = {
    REPORT_OPTIONS,
    {"accept", required_argument, NULL, OPTION_ACCEPT},
    {"allow", required_argument, NULL, OPTION_ALLOW},
    {"duration", required_argument, NULL, OPTION_DURATION},
    {"input", required_argument, NULL, OPTION_INPUT},
    {"min", required_argument, NULL, OPTION_MIN},
    {"pid", required_argument, NULL, OPTION_PID},
    {"plan", no_argument, NULL, OPTION_PLAN},
    {"python", required_argument, NULL, OPTION_PYTHON},
    {"source", required_argument, NULL, OPTION_SOURCE},
    {"system", no_argument, NULL, OPTION_SYSTEM},
    {"test", required_argument, NULL, OPTION_TEST},
    {"undo", no_argument, NULL, OPTION_UNDO},
    {"wheelhouse", required_argument, NULL, OPTION_WHEELHOUSE},
    {"yes", no_argument, NULL, 'y'},
    {0},
};

/* What getopt_long returns for a word that is no option, where its option string starts with "-". */
enum { OPERAND = 1 };

#define SECONDS_ATTACHED 10

typedef struct {
    Config config;
    RebuildRequest request;
    Workload workload;
    ReportOptions report;
    RebuildNarration narration;
    StrList names, accepted, sources;
    const char *wheelhouse, *test;
    bool with_system, yes;
} RebuildArguments;

static void arguments_free(RebuildArguments *arguments)
{
    config_free(&arguments->config);
    strlist_free(&arguments->workload.command);
    strlist_free(&arguments->names);
    strlist_free(&arguments->accepted);
    strlist_free(&arguments->sources);
    vector_free(&arguments->workload.pids);
}

static bool take_source(RebuildArguments *arguments, Error *error)
{
    const char *where = strchr(optarg, '=');
    if (!where || where == optarg || !*++where)
        return error_set(error, ERROR_MALFORMED, "--source takes NAME=WHERE, not '%s'", optarg);
    if (!strstr(where, "://") && access(where, R_OK) != 0)
        return error_from_errno(error, "--source: %s", where);
    strlist_add(&arguments->sources, optarg);
    return true;
}

static bool take_pid(RebuildArguments *arguments, Error *error)
{
    double pid;
    if (!option_number("--pid", 1, INT_MAX, &pid, error))
        return false;
    VECTOR_PUSH(&arguments->workload.pids, (pid_t)pid);
    return true;
}

static bool take_option(int option, RebuildArguments *arguments, Error *error)
{
    switch (option) {
    case OPTION_ALLOW:
        return config_add_allow(&arguments->config, optarg, error);
    case OPTION_DURATION:
        return option_number("--duration", 0.001, 1e8, &arguments->workload.duration, error);
    case OPTION_MIN:
        return option_number("--min", 0, 100, &arguments->workload.min, error);
    case OPTION_PLAN:
        return arguments->request.only_plan = true;
    case OPTION_SYSTEM:
        return arguments->with_system = true;
    case OPTION_SOURCE:
        return take_source(arguments, error);
    case OPTION_PID:
        return take_pid(arguments, error);
    case OPTION_INPUT:
        arguments->workload.input = optarg;
        return true;
    case OPTION_UNDO:
        return arguments->request.undo = true;
    case 'y':
        return arguments->yes = true;
    case OPTION_PYTHON:
        arguments->request.python = optarg;
        return true;
    case OPTION_TEST:
        arguments->test = optarg;
        return true;
    case OPTION_WHEELHOUSE:
        arguments->wheelhouse = optarg;
        return true;
    default:
        strlist_add(option == OPERAND ? &arguments->names : &arguments->accepted, optarg);
        return true;
    }
}

static bool confirm(void *context, const RebuildOutcome *plan)
{
    RebuildArguments *arguments = context;
    if (!arguments->yes && !isatty(STDIN_FILENO))
        return false;
    rebuild_narration_pause(&arguments->narration);
    rebuild_print_text(stderr, plan);
    if (arguments->yes)
        return true;
    fputs("Go ahead? [y/N] ", stderr);
    char answer[64];
    return fgets(answer, sizeof answer, stdin) && (*text_trim(answer) | ' ') == 'y';
}

static size_t count_workloads(const Workload *workload)
{
    return (workload->command.count > 0) + (workload->pids.count > 0) + (workload->input != NULL);
}

static void rebuild_in(RebuildArguments *arguments, const char *wheelhouse, RebuildOutcome *outcome)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    RebuildContext context = {.config = &arguments->config,
                              .wheelhouse = wheelhouse,
                              .accepted = &arguments->accepted,
                              .sources = &arguments->sources,
                              .test = arguments->test,
                              .with_system = arguments->with_system,
                              .stamp = (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec,
                              .listener = rebuild_narrator(&arguments->narration)};
    RebuildRequest request = arguments->request;
    request.names = &arguments->names;
    request.workload = count_workloads(&arguments->workload) ? &arguments->workload : NULL;
    request.confirm = confirm;
    request.context = arguments;
    rebuild_run(context, &request, outcome);
    rebuild_narration_pause(&arguments->narration);
}

static int exit_status(const RebuildArguments *arguments, const RebuildOutcome *outcome)
{
    if (outcome->mode == REBUILD_DECLINED && !isatty(STDIN_FILENO))
        print_error("there is no terminal to ask on; add --yes to carry out this plan");
    if (outcome->errors.count || (outcome->mode == REBUILD_DECLINED && !isatty(STDIN_FILENO)))
        return EXIT_TROUBLE;
    return outcome->ok || arguments->request.only_plan ? EXIT_PASSED : EXIT_FINDINGS;
}

static int rebuild(RebuildArguments *arguments)
{
    FILE *out = output_open(arguments->report.path, arguments->report.json ? stdout : stderr);
    if (!out)
        return EXIT_TROUBLE;
    Error error;
    AUTO(rebuild_outcome_free) RebuildOutcome outcome = rebuild_outcome_new(arguments->workload.min);
    AUTO_FREE char *wheelhouse = arguments->wheelhouse ? path_absolute(arguments->wheelhouse) : NULL;
    if (!wheelhouse || arguments->request.only_plan || directories_make_plain(wheelhouse, &error))
        rebuild_in(arguments, wheelhouse, &outcome);
    else
        rebuild_outcome_fail(&outcome, &error);

    if (out != stderr && (arguments->report.json || outcome.mode == REBUILD_DECLINED))
        rebuild_print_text(stderr, &outcome);
    (arguments->report.json ? rebuild_print_json : rebuild_print_text)(out, &outcome);
    for (size_t i = 0; i < outcome.errors.count; i++)
        print_error("%s", outcome.errors.items[i]);
    int status = exit_status(arguments, &outcome);
    return output_close(out, arguments->report.path) ? status : EXIT_TROUBLE;
}

static int run(int argc, char **argv)
{
    Error error = {0};
    AUTO(arguments_free) RebuildArguments arguments = {.workload = {.min = 95, .allow = &arguments.config.allow}};
    if (!config_load(&arguments.config, CONFIG_FOR_SUBCOMMAND, &error)) {
        print_error("%s", error.message);
        return EXIT_TROUBLE;
    }
    for (int option; (option = getopt_long(argc, argv, "-:y" REPORT_LETTERS, OPTIONS, NULL)) != -1;) {
        int status = KEEP_GOING;
        if (option < OPTION_OWN && option != OPERAND && option != 'y')
            status = take_report_option(&REBUILD_COMMAND, &arguments.report, option, argv);
        else if (!take_option(option, &arguments, &error))
            status = usage_error(&REBUILD_COMMAND, "%s", error.message);
        if (status != KEEP_GOING)
            return status;
    }
    strlist_add_argv(&arguments.workload.command, argv + optind);
    if (optind == argc && text_equal(argv[argc - 1], "--"))
        return usage_error(&REBUILD_COMMAND, "no workload after --");
    if (arguments.request.undo && (arguments.names.count || count_workloads(&arguments.workload)))
        return usage_error(&REBUILD_COMMAND, "--undo takes back a whole rebuild, so it takes no name or workload");
    if (count_workloads(&arguments.workload) > 1)
        return usage_error(&REBUILD_COMMAND, "give only one of a workload, --pid and --input");
    if (arguments.workload.pids.count && arguments.workload.duration == 0)
        arguments.workload.duration = SECONDS_ATTACHED;
    int status = rebuild(&arguments);
    if (interruption())
        process_exit_like(W_EXITCODE(0, interruption()));
    return status;
}

const Command REBUILD_COMMAND = {
    .name = "rebuild",
    .summary = "Rebuild what cuts a program's stacks, in a way that can be undone",
    .usage = "fpcc rebuild [OPTIONS] -- COMMAND...\n"
             "fpcc rebuild [OPTIONS] [NAME...]\n"
             "fpcc rebuild [OPTIONS] --pid PID | --input FILE\n"
             "fpcc rebuild --undo",
    .details = "Samples a workload, rebuilds from source the distributions that cut its stacks, best\n"
               "first, and samples it again. Without a workload, it rebuilds those that you name, or\n"
               "all that the doctor would fail. A rebuild that lacks anything of the original is held\n"
               "back. The exit status is 0 if the target is reached or every step is installed, 1 if\n"
               "not, and 2 if the environment or the workload is unusable.\n"
               "\n"
               "  --python EXE        The environment: else the workload's, the active one, or ./.venv\n"
               "  --plan              Show the steps with the gain of each, and change nothing\n"
               "  -y, --yes           Do not ask\n"
               "  --min PERCENT       Stop once this many judged stacks are complete (95)\n"
               "  --allow PATTERN     Excuse FILE-GLOB:FUNCTION-GLOB; repeatable\n"
               "  --duration SECONDS  End each run of the workload after this long\n"
               "  --accept NAME       Install this rebuild although it differs; repeatable\n"
               "  --source NAME=WHERE  The file, directory or URL of a source; repeatable\n"
               "  --pid PID           Plan from a running process, for 10 seconds; repeatable\n"
               "  --input FILE        Plan from a recording of perf's\n"
               "  --test COMMAND      Undo any swap after which this shell command fails\n"
               "  --wheelhouse DIR    Keep the rebuilt wheels here, and use those already here\n"
               "  --system            Also rebuild system libraries and Python, for `fpcc exec`\n"
               "  --undo              Take back the last rebuild; repeat to go further back\n"
               "  --json              Report as JSON\n"
               "  -o, --output FILE   Write the report to a file",
    .example = "fpcc rebuild -- python app.py",
    .run = run,
};
