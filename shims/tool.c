#include "tool.h"

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include "base/path.h"
#include "base/process.h"
#include "base/strbuf.h"
#include "base/text.h"
#include "base/words.h"
#include "policy/names.h"
#include "say.h"

#define SUBCOMMANDS "run env flags check sample doctor rebuild exec help version"

bool is_subcommand(const char *word)
{
    return words_contain(SUBCOMMANDS, word);
}

bool is_mistyped_subcommand(char *const *arguments)
{
    const char *word = arguments[0];
    if (!isalpha((unsigned char)*word) || strpbrk(word, "./=") || compiler_name_language(word) ||
        shim_name_language(word) || is_launcher_name(word) || access(word, F_OK) == 0)
        return false;
    AUTO_STRLIST commands = {0};
    strlist_add_split(&commands, SUBCOMMANDS, " ");
    size_t distance = text_distance(word, text_nearest(word, (const char *const *)commands.items, commands.count));
    /* Two letters that changed places are two edits. */
    return distance <= (strlen(word) > 2 ? 2 : 1);
}

char *tool_path(void)
{
    AUTO_FREE char *self = path_of_self();
    AUTO_FREE char *bin = path_parent(self ? self : "");
    return path_join(bin, "../libexec/fpcc/fpcc-cli");
}

/* By Debian's policy, libZydis.so.4.0 is in libzydis4.0. */
static void add_debian_package(StrBuf *out, const char *library)
{
    const char *suffix = strstr(library, ".so.");
    strbuf_add_char(out, ' ');
    for (const char *at = library; *at; at++) {
        if (at == suffix) {
            strbuf_printf(out, "%s%s", at > library && isdigit((unsigned char)at[-1]) ? "-" : "", at + strlen(".so."));
            return;
        }
        strbuf_add_char(out, (char)tolower((unsigned char)*at));
    }
}

/* Left alone, glibc's loader would name only the first. */
static StrList missing_libraries(const char *program)
{
    StrList missing = {0};
#ifdef FPCC_STATIC
    (void)program;
#else
    AUTO_STRLIST environment = {0};
    strlist_add(&environment, "LD_TRACE_LOADED_OBJECTS=1");
    strlist_add_argv(&environment, environ);
    AUTO_STRBUF listing = {0};
    int status;
    process_capture((char *[]){(char *)program, NULL}, environment.items, &listing, &status, NULL);
    AUTO_STRLIST lines = {0};
    strlist_add_split(&lines, strbuf_text(&listing), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        char *verdict = strstr(lines.items[i], " => not found");
        if (verdict) {
            *verdict = '\0';
            strlist_add_unique(&missing, text_trim(lines.items[i]));
        }
    }
#endif
    return missing;
}

char *tool_problem(const char *path)
{
    if (access(path, X_OK) != 0)
        return xasprintf("needs %s: %s; install fpcc again", path, strerror(errno));
    AUTO_STRLIST missing = missing_libraries(path);
    if (!missing.count)
        return NULL;
    AUTO_FREE char *names = strlist_join(&missing, " ");
    AUTO_STRBUF packages = {0};
    for (size_t i = 0; i < missing.count; i++)
        add_debian_package(&packages, missing.items[i]);
    return xasprintf("needs libraries that are not installed: %s (on Debian: apt-get install%s)", names,
                     strbuf_text(&packages));
}

int tool_exec(char **argv)
{
    AUTO_FREE char *path = tool_path();
    AUTO_FREE char *problem = tool_problem(path);
    if (problem) {
        say_error("'fpcc %s' %s", argv[1], problem);
        return 2;
    }
    execv(path, argv);
    say_error("cannot run %s: %s", path, strerror(errno));
    return 2;
}
