#include "cli/command.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text.h"
#include "rebuild/compare/linking.h"
#include "rebuild/placements/overlay/launch.h"
#include "rebuild/placements/overlay/overlay.h"
#include "report/terminal.h"

enum { EXEC_CANNOT_EXECUTE = 126, EXEC_NOT_FOUND = 127 };

typedef struct {
    bool print, quiet, loader;
} ExecOptions;

/* The kernel then tells the loader to distrust its environment. */
static bool gains_privileges(const char *program)
{
    struct stat facts;
    return stat(program, &facts) == 0 && ((facts.st_mode & S_ISUID && facts.st_uid != getuid()) ||
                                          (facts.st_mode & S_ISGID && facts.st_gid != getgid()) ||
                                          (getuid() != 0 && getxattr(program, "security.capability", NULL, 0) > 0));
}

/* Returns, having said why, unless the command could be started that way. */
static void exec_on_loader(const char *loader, const char *program, char **command)
{
    if (!loader) {
        print_error("the overlay has no loader for this system; to build one: fpcc rebuild --system libc.so.6");
    } else if (linked_kind_of(program) != LINKED_PROGRAM) {
        print_error("--loader cannot start %s, which is a script or linked statically", program);
    } else {
        AUTO_STRLIST words = {0};
        strlist_add_argv(&words, (char *[]){(char *)loader, "--argv0", command[0], (char *)program, NULL});
        strlist_add_argv(&words, command + 1);
        execv(loader, words.items);
        print_error("%s: %s", loader, strerror(errno));
    }
}

static int start(const ExecOptions *options, const OverlayLaunch *launch, char **command)
{
    AUTO_FREE char *program = path_find_program(command[0]);
    if (launch->variable)
        putenv(launch->variable);
    if (program && gains_privileges(program)) {
        if (launch->variable)
            print_error("%s is setuid or has capabilities, so it runs on the system's own libraries", program);
    } else if (program && options->loader && !overlay_replaces(program)) {
        exec_on_loader(launch->loader, program, command);
    }
    execvp(command[0], command);
    int status = errno == ENOENT ? EXEC_NOT_FOUND : EXEC_CANNOT_EXECUTE;
    print_error("cannot run %s: %s", command[0], strerror(errno));
    unsetenv("LD_AUDIT"); /* its text is about to be freed */
    return status;
}

/* Both systemd and a Dockerfile read a value between double quotes in this way. */
static int print_variable(const char *variable)
{
    const char *value = variable ? strchr(variable, '=') + 1 : NULL;
    if (value && strpbrk(value, " \t\"'\\#")) {
        printf("%.*s\"", (int)(value - variable), variable);
        for (; *value; value++)
            printf(strchr("\"\\", *value) ? "\\%c" : "%c", *value);
        puts("\"");
    } else if (variable) {
        puts(variable);
    }
    return output_close(stdout, NULL) ? EXIT_PASSED : EXIT_TROUBLE;
}

static int run(int argc, char **argv)
{
    static const struct option OPTIONS[] = {{"print", no_argument, NULL, 'p'},
                                            {"quiet", no_argument, NULL, 'q'},
                                            {"loader", no_argument, NULL, 'l'},
                                            {"help", no_argument, NULL, 'h'},
                                            {0}};
    ExecOptions options = {0};
    for (int option; (option = getopt_long(argc, argv, "+:hq", OPTIONS, NULL)) != -1;) {
        if (option == 'h')
            return command_help(&EXEC_COMMAND);
        if (!strchr("pql", option))
            return option_error(&EXEC_COMMAND, option, argv);
        options.print |= option == 'p';
        options.quiet |= option == 'q';
        options.loader |= option == 'l';
    }
    if (options.print && (optind < argc || options.loader))
        return usage_error(&EXEC_COMMAND, "--print takes no command, and no --loader");
    if (!options.print && optind == argc)
        return usage_error(&EXEC_COMMAND, "no command to run");

    Error error = {0};
    AUTO(overlay_launch_free) OverlayLaunch launch = {0};
    if (!overlay_prepare_launch(&launch, options.print ? NULL : env_value("LD_AUDIT"), &error)) {
        print_error("%s", error.message);
        return EXIT_TROUBLE;
    }
    for (size_t i = 0; i < launch.notes.count; i++)
        print_error("%s", launch.notes.items[i]);
    if (!launch.variable && !launch.notes.count && !options.quiet)
        print_error("the overlay is empty, so the system's own libraries are used; see fpcc rebuild --system");
    /* A service that is set up with nothing would go without the overlay for good. */
    if (options.print && launch.is_unusable)
        return EXIT_TROUBLE;
    return options.print ? print_variable(launch.variable) : start(&options, &launch, argv + optind);
}

const Command EXEC_COMMAND = {
    .name = "exec",
    .summary = "Run a command on the rebuilt system libraries",
    .usage = "fpcc exec [--loader] [--quiet] [--] COMMAND [ARGUMENT...]\n"
             "fpcc exec --print",
    .details = "Replaces itself with the command. That and its children use what `fpcc rebuild --system`\n"
               "has built in place of the system's libraries and interpreter. A copy is used only while\n"
               "the system's file is the one that it was made for.\n"
               "\n"
               "  --print      Print the variables as NAME=VALUE, for a service file or a Dockerfile\n"
               "  --loader     Start the command on the rebuilt loader too; /proc/self/exe then names that\n"
               "  -q, --quiet  Do not mention an empty overlay",
    .example = "fpcc exec python3 -c pass",
    .run = run,
};
