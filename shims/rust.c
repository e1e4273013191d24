#include "rust.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/ancestors.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "buildlog/run_context.h"
#include "launch.h"
#include "policy/cargo_config.h"
#include "policy/compiler.h"
#include "policy/rustc_plan.h"
#include "replay.h"
#include "rust_compile.h"
#include "say.h"

enum { EXIT_BAD_SETTINGS = 2, EXIT_NO_COMPILER = 127 };

static bool is_rustc(const char *word)
{
    return word && text_equal(path_base(word), "rustc");
}

static bool is_wrapper(const char *word)
{
    return text_equal(path_base(word), RUSTC_WRAPPER_NAME);
}

bool rust_is_called(char *const *argv)
{
    if (is_rustc(argv[0]))
        return true;
    return argv[1] && (is_wrapper(argv[0]) || (text_equal(path_base(argv[0]), "fpcc") && is_rustc(argv[1])));
}

static bool parent_is_cargo(void)
{
    AUTO_FREE char *parent = process_executable(getppid());
    return parent && text_equal(path_base(parent), "cargo");
}

static StrList parents_arguments(void)
{
    AUTO_FREE char *path = xasprintf("/proc/%d/cmdline", (int)getppid());
    AUTO_STRBUF text = {0};
    StrList arguments = {0};
    file_read(path, SIZE_MAX, &text, NULL);
    for (size_t at = 0; at < text.length; at += strlen(text.data + at) + 1)
        strlist_add(&arguments, text.data + at);
    return arguments;
}

/* The wrapper that cargo would have run, had `fpcc run` not taken its place. NULL or "" for none. */
static char *users_wrapper(void)
{
    const char *from_variable = getenv(USERS_RUSTC_WRAPPER_VARIABLE);
    if (from_variable)
        return xstrdup(from_variable);
    /* cargo looks for its configuration from its own directory, and runs rustc in a dependency's. */
    AUTO_FREE char *link = xasprintf("/proc/%d/cwd", (int)getppid());
    AUTO_FREE char *cargos = realpath(link, NULL);
    AUTO_FREE char *ours = path_absolute(".");
    AUTO_STRLIST arguments = parents_arguments();
    return cargo_config_wrapper(cargos ? cargos : ours, &arguments);
}

static bool add_real_program(StrList *command, const char *program, bool is_own_name)
{
    bool is_real = !is_own_name && strchr(program, '/') && !file_is_shim(program);
    char *path = is_real ? xstrdup(program) : compiler_on_path(path_base(program));
    if (path)
        strlist_add_owned(command, path);
    else
        say_error("cannot find the real %s on PATH", path_base(program));
    return path != NULL;
}

/* Adds the programs to run, and returns rustc's own arguments; NULL if a program is missing. */
static char **add_programs(StrList *command, char **argv, bool below_shim)
{
    if (is_rustc(argv[0]))
        return add_real_program(command, argv[0], true) ? argv + 1 : NULL;
    AUTO_FREE char *wrapper = is_wrapper(argv[0]) && !below_shim ? users_wrapper() : NULL;
    if (wrapper && *wrapper)
        strlist_add(command, wrapper);
    argv++;
    /* A workspace wrapper, such as clippy-driver, comes between. */
    if (!is_rustc(argv[0]) && is_rustc(argv[1]))
        strlist_add(command, *argv++);
    return add_real_program(command, argv[0], false) ? argv + 1 : NULL;
}

static int answer_version(const Config *config, const StrList *command)
{
    AUTO_FREE char *line = rustc_version_line(config);
    int status = launch_kept(command->items, CHILD_INHERITS, CHILD_INHERITS, NULL, NULL);
    if (status == 0 && line)
        fd_write_all(STDOUT_FILENO, line, strlen(line));
    return status;
}

/* Returns a status as from waitpid, unless rustc takes this process's place. */
static int stand_in(char **argv)
{
    run_context_adopt();
    bool below_shim = env_value(BELOW_RUSTC_SHIM_VARIABLE);
    AUTO_STRLIST command = {0};
    char **arguments = add_programs(&command, argv, below_shim);
    if (!arguments)
        return status_of_exit(EXIT_NO_COMPILER);
    strlist_add_argv(&command, arguments);
    setenv(BELOW_RUSTC_SHIM_VARIABLE, "1", true);
    if (below_shim || env_is_on("FPCC_DISABLE"))
        launch_in_place(command.items);

    AUTO_CONFIG config = {0};
    Error error;
    if (!config_load(&config, CONFIG_FOR_COMPILE, &error)) {
        say_error("%s", error.message);
        return status_of_exit(EXIT_BAD_SETTINGS);
    }
    AUTO(rustc_plan_free) RustcPlan plan = {0};
    rustc_plan(&plan, &config, arguments);
    if (plan.line.source)
        return rust_compile(&config, &plan, &command);
    /* For cargo alone: some build scripts refuse a version with more lines than they know. */
    if (plan.line.asks_version && (is_wrapper(argv[0]) || parent_is_cargo()))
        return answer_version(&config, &command);
    launch_in_place(command.items);
}

void rust_main(char **argv)
{
    int status = stand_in(argv);
    replay_end();
    process_exit_like(status);
}
