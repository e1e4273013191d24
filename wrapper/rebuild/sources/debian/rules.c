#include "rebuild/sources/debian/rules.h"

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "base/words.h"
#include "rebuild/build.h"
#include "rebuild/build_environment.h"
#include "rebuild/files.h"
#include "rebuild/sources/debian/shortcuts.h"
#include "rebuild/sources/system.h"

#define RULES_LIMIT ((size_t)16 << 20)
#define PROFILES "nocheck,nobiarch,noudeb"

/* Symbols stay in, since they are what a profile shows. Other debug information only costs time. */
#define BUILD_OPTIONS "nocheck nobench nostrip noautodbgsym"
#define WITHOUT_DEBUG "DEB_CFLAGS_STRIP=-g DEB_CXXFLAGS_STRIP=-g DEB_FFLAGS_STRIP=-g DEB_FCFLAGS_STRIP=-g"

static char *tree_of(const DebianJob *job)
{
    return path_join(job->folder, job->unit->step.name);
}

static char *text_in(const char *tree, const char *name)
{
    AUTO_FREE char *path = path_join(tree, name);
    StrBuf text = {0};
    file_read(path, RULES_LIMIT, &text, NULL);
    return strbuf_take(&text);
}

/* The user's, such as parallel=4, but for those that take optimisation away. */
static StrList users_options(void)
{
    AUTO_STRLIST given = {0};
    StrList options = {0};
    strlist_add_split(&given, env_value("DEB_BUILD_OPTIONS") ?: "", " \t");
    for (size_t i = 0; i < given.count; i++)
        if (!words_contain("noopt nolto nopgo debug", given.items[i]) && !text_starts_with(given.items[i], "optimize="))
            strlist_add(&options, given.items[i]);
    return options;
}

/* The archive may have built the same source again, and then its packages have a version of their own. */
static const char *binary_only_version(const DebianJob *job)
{
    const SystemPackage *facts = job->installed.facts;
    const char *rest = text_after(facts->version, facts->source_version);
    return !job->unit->built_version && rest && text_starts_with(rest, "+b") ? facts->version : NULL;
}

void debian_describe_build(const DebianJob *job, StrBuf *inputs)
{
    AUTO_STRLIST options = users_options();
    const Shortcut *shortcut = shortcut_for(job->unit, NULL);
    if (shortcut)
        strbuf_printf(inputs, "%s\n%s\n", shortcut->makefile, shortcut->target);
    strbuf_printf(inputs, "rules %s %s", WITHOUT_DEBUG, binary_only_version(job) ?: "");
    for (size_t i = 0; i < options.count; i++)
        if (!text_starts_with(options.items[i], "parallel="))
            strbuf_printf(inputs, " %s", options.items[i]);
    VECTOR_EACH (package, &job->installed.packages)
        if (!text_ends_with((*package)->facts.name, "-dev"))
            strbuf_printf(inputs, " %s", (*package)->facts.name);
    strbuf_add_char(inputs, '\n');
}

StrList debian_separate_dependencies(const char *unmet)
{
    AUTO_STRLIST words = {0};
    strlist_add_split(&words, unmet, " ");
    AUTO_STRBUF list = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        bool continues = i > 0 && (strchr("(|", word[0]) || text_ends_with(word, ")") || words.items[i - 1][0] == '|');
        strbuf_printf(&list, "%s%s", continues ? " " : ",", word);
    }
    StrList items = {0};
    strlist_add_split(&items, strbuf_text(&list), ",");
    return items;
}

static bool note_dependencies(const DebianJob *job, const char *tree, bool without_docs)
{
    static const char UNMET[] = "unmet build dependencies: ";
    RebuildStep *step = &job->unit->step;
    AUTO_FREE char *control = path_join(tree, "debian/control");
    char *check[] = {"sh",
                     "-c",
                     "LC_ALL=C exec dpkg-checkbuilddeps -B -P \"$0\" \"$1\" 2>&1",
                     without_docs ? PROFILES ",nodoc" : PROFILES,
                     control,
                     NULL};
    AUTO_STRBUF output = {0};
    int status = 0;
    Error error = {0};
    if (!process_capture(check, NULL, &output, &status, &error))
        return rebuild_step_fail_by(step, &error);
    const char *unmet = strcasestr(strbuf_text(&output), UNMET);
    if (status && !unmet) {
        strlist_add_split(&step->excerpt, strbuf_text(&output), "\n");
        return rebuild_step_fail(step, OBSTACLE_PREREQUISITES, "its build dependencies are not met");
    }
    AUTO_FREE char *line = unmet ? xstrndup(unmet + strlen(UNMET), strcspn(unmet + strlen(UNMET), "\n")) : NULL;
    AUTO_STRLIST missing = debian_separate_dependencies(line ?: "");
    lack_add_all(&step->lack, &(Lack){.things = missing, .packages = missing});
    return true;
}

static bool mark_binary_only(const DebianJob *job, const char *tree, Error *error)
{
    AUTO_FREE char *path = path_join(tree, "debian/changelog");
    AUTO_STRBUF earlier = {0};
    if (!file_read(path, RULES_LIMIT, &earlier, error))
        return error_prefix(error, "%s", path);
    const char *signature = strstr(strbuf_text(&earlier), "\n -- ") ?: "\n";
    AUTO_FREE char *text =
        xasprintf("%s (%s) unstable; urgency=low, binary-only=yes\n\n  * Rebuilt with frame pointers.\n%.*s\n\n%s",
                  job->unit->step.name, binary_only_version(job), (int)strcspn(signature + 1, "\n") + 1, signature,
                  strbuf_text(&earlier));
    return file_replace_unsynced(path, text, strlen(text), error) || error_prefix(error, "%s", path);
}

/* apt's signed index, or the user, vouches for the description; the maintainer's own key is rarely at hand. */
static bool extract(const DebianJob *job, const char *tree)
{
    RebuildStep *step = &job->unit->step;
    tree_remove(tree);
    AUTO_ENVIRONMENT environment = system_environment(job->folder);
    BuildCommand command = {(char *[]){"dpkg-source", "--no-copy", "--extract", job->description, (char *)tree, NULL},
                            &environment, .activity = "unpacking the source"};
    Error error;
    return build_run(job->unit->context, &command, step) &&
           (!binary_only_version(job) || mark_binary_only(job, tree, &error) || rebuild_step_fail_by(step, &error));
}

/* debhelper drops the manuals under nodoc, which breaks rules that do not expect it. */
static bool can_do_without_docs(const char *tree)
{
    AUTO_FREE char *rules = text_in(tree, "debian/rules");
    AUTO_FREE char *control = text_in(tree, "debian/control");
    return strstr(rules, "nodoc") || strstr(control, "nodoc");
}

bool debian_unpack(const DebianJob *job)
{
    AUTO_FREE char *tree = tree_of(job);
    if (!path_is_executable("/usr/bin/dpkg-buildpackage")) {
        strlist_add(&job->unit->step.lack.things, "build-essential");
        strlist_add(&job->unit->step.lack.packages, "build-essential");
        return true;
    }
    if (!extract(job, tree))
        return false;
    AUTO_FREE char *rules = text_in(tree, "debian/rules");
    return shortcut_demand(job->unit, rules) && note_dependencies(job, tree, can_do_without_docs(tree));
}

static bool run_rules(const DebianJob *job, const char *tree, const Shortcut *shortcut, bool without_docs)
{
    AUTO_STRLIST command = {0};
    strlist_add_split(&command, "dpkg-buildpackage --build=any --no-sign --no-check-builddeps", " ");
    strlist_add(&command, without_docs ? "--build-profiles=" PROFILES ",nodoc" : "--build-profiles=" PROFILES);
    if (shortcut) {
        strlist_add(&command, "--rules-file=debian/rules -f debian/fpcc.mk");
        strlist_add_owned(&command, xasprintf("--rules-target=%s", shortcut->target));
        AUTO_FREE char *path = path_join(tree, "debian/fpcc.mk");
        Error error = {0};
        if (!file_replace_unsynced(path, shortcut->makefile, strlen(shortcut->makefile), &error) &&
            !error_prefix(&error, "cannot write %s", path))
            return rebuild_step_fail_by(&job->unit->step, &error);
    }

    AUTO_ENVIRONMENT environment = system_environment(tree);
    AUTO_STRLIST options = users_options();
    strlist_add(&options, without_docs ? BUILD_OPTIONS " nodoc" : BUILD_OPTIONS);
    AUTO_FREE char *joined = strlist_join(&options, " ");
    environment_set(&environment, "DEB_BUILD_OPTIONS", joined);
    AUTO_STRLIST variables = {0};
    strlist_add_split(&variables, WITHOUT_DEBUG, " ");
    environment_set_all(&environment, &variables);
    return build_run(job->unit->context, &(BuildCommand){command.items, &environment, "the build", .compiles = true},
                     &job->unit->step);
}

static bool collect_packages(const DebianJob *job, const char *products, Error *error)
{
    VECTOR_EACH (package, &job->installed.packages) {
        AUTO_FREE char *pattern = xasprintf("%s_*.deb", (*package)->facts.name);
        AUTO_STRLIST built = directory_matches(job->folder, pattern);
        for (size_t i = 0; i < built.count; i++) {
            AUTO_FREE char *kept = path_join(products, path_base(built.items[i]));
            if (!file_place(built.items[i], kept, error))
                return false;
        }
    }
    return true;
}

bool debian_build(const DebianJob *job, const char *products)
{
    RebuildStep *step = &job->unit->step;
    AUTO_FREE char *tree = tree_of(job);
    AUTO_FREE char *rules = text_in(tree, "debian/rules");
    const Shortcut *shortcut = shortcut_for(job->unit, rules);
    bool without_docs = can_do_without_docs(tree);
    if (!run_rules(job, tree, shortcut, without_docs)) {
        if (!without_docs || step->cause != OBSTACLE_BUILD_FAILED || !note_dependencies(job, tree, false) ||
            step->lack.things.count || !rebuild_step_resume(step))
            return false;
        rebuild_say(job->unit->context, "%s does not build without its documentation; trying with it", step->name);
        if (!extract(job, tree) || !run_rules(job, tree, shortcut, false))
            return false;
    }
    Error error = {0};
    AUTO_FREE char *root = path_join(products, PRODUCT_FILES);
    return (shortcut && !shortcut->makes_debs
                ? shortcut_collect(shortcut, job->unit, &job->installed, tree, root, &error)
                : collect_packages(job, products, &error)) ||
           rebuild_step_fail_by(step, &error);
}
