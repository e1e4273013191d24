/* The program that stands in for a compiler. Its name and first argument say which, or name a subcommand. */
#include <elf.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "base/words.h"
#include "buildlog/run_context.h"
#include "compile.h"
#include "conda.h"
#include "config/keys.h"
#include "configure.h"
#include "go.h"
#include "launch.h"
#include "reach.h"
#include "replay.h"
#include "rust.h"
#include "say.h"
#include "tool.h"

enum { EXIT_BAD_SETTINGS = 2, EXIT_NO_COMPILER = 127 };

/* Linkers put notes in the first page, where file_is_shim looks, and strip leaves them. */
static const struct {
    Elf32_Nhdr header;
    char owner[(sizeof SHIM_MARK + 3) / 4 * 4];
} NOTE __attribute__((section(".note.fpcc"), used, aligned(4))) = {{sizeof SHIM_MARK, 0, 0}, SHIM_MARK};

/* The plain names that the shim links into an installer's environment stand in for CXX=fpc++ and FC=fpfortran. */
static bool choose_for_link(Compiler *compiler, const Config *config, const char *name, Language language)
{
    bool is_chosen = config->cc.count || (language == LANGUAGE_CXX ? config->cxx.count : config->fc.count);
    if (!is_chosen || !words_contain("c++ gfortran", name) || !is_reached_by_link() || env_value(CALLERS_VARIABLE))
        return false;
    if (compiler_for_language(compiler, config, language, NULL))
        return true;
    compiler_free(compiler);
    return false;
}

/* Finds the real compiler, and moves `arguments` past the words that named it. */
static bool choose_compiler(Compiler *compiler, const Config *config, const char *name, char ***arguments, Error *error)
{
    if (text_equal(name, DISPLACED_OPTION))
        return compiler_behind_name(compiler, *(*arguments)++, error);
    Language language = compiler_name_language(name);
    if (language)
        return choose_for_link(compiler, config, name, language) || compiler_behind_name(compiler, name, error);
    language = shim_name_language(name);
    if (language > LANGUAGE_C)
        return compiler_for_language(compiler, config, language, error);
    size_t count = compiler_word_count(*arguments);
    *arguments += count;
    return compiler_from_words(compiler, config, *arguments - count, count, error);
}

/* Turning fpcc off must work even while its settings are broken. */
static bool load_settings(Config *config, bool disabled, Error *error)
{
    if (config_load(config, CONFIG_FOR_COMPILE, error))
        return true;
    if (disabled)
        config_merge_variables(config, NULL);
    return disabled;
}

/* Returns a status as from waitpid. */
static int stand_in(const char *name, char **arguments)
{
    run_context_adopt();
    /* Below another shim, as when a wrapper script calls gcc, the work has been done. */
    bool disabled = env_is_on("FPCC_DISABLE") || env_value(CALLERS_VARIABLE);
    char **all_arguments = arguments;
    AUTO_CONFIG config = {0};
    AUTO_COMPILER compiler = {0};
    Error error;
    if (!load_settings(&config, disabled, &error)) {
        say_error("%s", error.message);
        return status_of_exit(EXIT_BAD_SETTINGS);
    }
    if (!choose_compiler(&compiler, &config, name, &arguments, &error)) {
        say_error("%s", error.message);
        return status_of_exit(EXIT_NO_COMPILER);
    }
    AUTO_JOB job = {.config = &config, .compiler = &compiler};
    bool has_own_name = !compiler_name_language(name) && !text_equal(name, DISPLACED_OPTION);
    if (!disabled && has_own_name && compiler.language <= LANGUAGE_C)
        job.note = reach_other_languages();
    if (job.note)
        say_urgently("reach", job.note);

    AUTO_STRLIST given = {0};
    for (char **argument = arguments; *argument; argument++)
        strlist_add_owned(&given, disabled ? xstrdup(*argument) : replay_response_file(*argument));
    job.line = command_line_parse(&compiler.arguments, given.items);
    replay_rewind();
    if (!disabled && !job.note && shim_name_language(name) && arguments == all_arguments)
        job.note = configure_warn_of_name(&job.line);
    AUTO_FREE char *callers = compiler_callers(&compiler);
    setenv(CALLERS_VARIABLE, callers, true);
    if (disabled)
        compile_untouched(&job);
    return go_asks_version(arguments) ? go_answer_version(&job) : compile(&job);
}

/* As in `fpcc ccache --version`: with no compiler after it, a cache is being asked about itself. */
static bool addresses_cache(char *const *arguments)
{
    return text_ends_with(arguments[0], "cache") && is_launcher_name(path_base(arguments[0])) &&
           compiler_word_count(arguments) == 1;
}

static int exit_status(int status)
{
    replay_end();
    if (WIFSIGNALED(status))
        process_exit_like(status);
    return WEXITSTATUS(status);
}

/*
 * The script in a compiler's place is started twice: by the build, and by the shim, which takes it for the compiler.
 * The `real` one then gets that place as its name, so it chooses its language, target and paths as ever.
 */
static int stand_in_for_displaced(const char *real, char **command)
{
    const char *name = path_base(command[0]);
    bool is_rust = text_equal(name, "rustc");
    /* Some links to a compiler make it another tool, such as clang-cpp. */
    if (!is_compiler_name(name) || env_value(is_rust ? BELOW_RUSTC_SHIM_VARIABLE : CALLERS_VARIABLE)) {
        execv(real, command);
        say_error("cannot run %s: %s", real, strerror(errno));
        return EXIT_NO_COMPILER;
    }
    if (is_rust)
        rust_main(command - 1);
    return exit_status(stand_in(DISPLACED_OPTION, command));
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return EXIT_NO_COMPILER;
    if (argc > 3 && text_equal(argv[1], DISPLACED_OPTION))
        return stand_in_for_displaced(argv[2], argv + 3);
    if (rust_is_called(argv))
        rust_main(argv);
    const char *name = path_base(argv[0]);
    conda_enter_if_called(name, argv + 1);
    if (argc > 1 && !compiler_name_language(name) && shim_name_language(name) <= LANGUAGE_C) {
        if (is_subcommand(argv[1]) || is_mistyped_subcommand(argv + 1))
            return tool_exec(argv);
        if (addresses_cache(argv + 1))
            launch_in_place(argv + 1);
    }
    return exit_status(stand_in(name, argv + 1));
}
