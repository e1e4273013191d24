#include "rebuild/system/debian/rules.h"

#include <fnmatch.h>
#include <unistd.h>

#include "base/directory.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/shell.h"
#include "base/text.h"
#include "package/dpkg.h"
#include "rebuild/files.h"
#include "rebuild/placements/overlay/tree.h"

#define RULES_LIMIT ((size_t)16 << 20)
#define PROFILES "nocheck,nobiarch,noudeb"

/* Symbols stay in, since they are what a profile shows. */
#define BUILD_OPTIONS "nocheck nobench nostrip noautodbgsym"

/*
 * CPython's own training for PGO. Debian's is the whole test suite, one test at a time, with the network. As there, a
 * test that fails has trained all the same; status 1 means that none ran.
 */
static const char PYTHON_TRAINING[] =
    "import subprocess, sys\n"
    "sys.exit(subprocess.call([sys.executable, '-m', 'test', '--pgo', '--timeout=1200']) == 1)\n";

typedef enum {
    RULES_ALL,         /* every package for this architecture */
    RULES_LIBC,        /* the C library's package alone: the others are mostly every locale there is */
    RULES_INTERPRETER, /* one of Python's five builds, which makes no package */
} RulesScope;

static bool is_python(const SystemJob *job)
{
    return fnmatch("python3.[0-9]*", job->installed->name, 0) == 0;
}

static const char *installed_package(const SystemJob *job, const char *pattern)
{
    const StrList *packages = &job->installed->packages;
    for (size_t i = 0; i < packages->count; i++)
        if (fnmatch(pattern, packages->items[i], FNM_EXTMATCH) == 0)
            return packages->items[i];
    return NULL;
}

static const char *libc_package(const SystemJob *job)
{
    return text_equal(job->installed->name, "glibc") ? installed_package(job, "libc6?(.1)") : NULL;
}

static bool mentions(const char *tree, const char *name, const char *word)
{
    AUTO_FREE char *path = path_join(tree, name);
    AUTO_STRBUF text = {0};
    return file_read(path, RULES_LIMIT, &text, NULL) && strstr(strbuf_text(&text), word);
}

static bool only_needs(const SystemJob *job, const char *package)
{
    AUTO(dpkg_free) DpkgDatabase database = {0};
    for (size_t i = 0; i < job->step->files.count; i++) {
        AUTO(system_package_free) SystemPackage owner = {0};
        if (!dpkg_find(&database, job->step->files.items[i], &owner) || !text_equal(owner.name, package))
            return false;
    }
    return true;
}

static RulesScope scope_of(const SystemJob *job, const char *tree)
{
    if (libc_package(job) && only_needs(job, libc_package(job)) && mentions(tree, "debian/rules", "binaryinst_"))
        return RULES_LIBC;
    if (!is_python(job) || job->context->wheelhouse || installed_package(job, "*-nopie") ||
        !mentions(tree, "debian/rules", "\nstamps/stamp-build-static:"))
        return RULES_ALL;
    for (size_t i = 0; i < job->step->files.count; i++)
        if (text_starts_with(path_base(job->step->files.items[i]), "libpython"))
            return RULES_ALL;
    return RULES_INTERPRETER;
}

char *debian_separate_dependencies(const char *unmet)
{
    AUTO_STRLIST words = {0};
    strlist_add_split(&words, unmet, " ");
    StrBuf list = {0};
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        bool continues = i == 0 || strchr("(|", word[0]) || text_ends_with(word, ")") || words.items[i - 1][0] == '|';
        strbuf_printf(&list, "%s%s%s", continues ? "" : ",", i ? " " : "", word);
    }
    return strbuf_take(&list);
}

static bool needs(const SystemJob *job, const char *list)
{
    AUTO_FREE char *quoted = shell_quoted(list);
    job->step->fix = xasprintf("%sapt-get satisfy --no-install-recommends %s", geteuid() ? "sudo " : "", quoted);
    return rebuild_step_stop(job->step, REBUILD_FAILED, "its build needs %s", list);
}

static bool check_dependencies(const SystemJob *job, const char *tree, const char *profiles)
{
    static const char UNMET[] = "unmet build dependencies: ";
    AUTO_FREE char *control = path_join(tree, "debian/control");
    char *check[] = {"sh",    "-c", "LC_ALL=C exec dpkg-checkbuilddeps -B -P \"$0\" \"$1\" 2>&1", (char *)profiles,
                     control, NULL};
    AUTO_STRBUF output = {0};
    int status = 0;
    Error error = {0};
    if (!process_capture(check, NULL, &output, &status, &error))
        return rebuild_step_stop(job->step, REBUILD_FAILED, "%s", error.message);
    if (status == 0)
        return true;
    const char *unmet = strcasestr(strbuf_text(&output), UNMET);
    if (!unmet) {
        strlist_add_split(&job->step->excerpt, strbuf_text(&output), "\n");
        return rebuild_step_stop(job->step, REBUILD_FAILED, "its build dependencies are not met");
    }
    unmet += strlen(UNMET);
    AUTO_FREE char *line = xstrndup(unmet, strcspn(unmet, "\n"));
    AUTO_FREE char *list = debian_separate_dependencies(line);
    return needs(job, list);
}

/* apt has checked the files against the archive's signed index; the maintainer's own key is rarely at hand. */
static bool extract(const SystemJob *job, const char *tree)
{
    AUTO_STRLIST descriptions = directory_matches(job->work, "*.dsc");
    if (descriptions.count != 1)
        return rebuild_step_stop(job->step, REBUILD_FAILED, "apt gave no source package");
    tree_remove(tree);
    char *command[] = {"dpkg-source", "--no-copy", "--extract", descriptions.items[0], (char *)tree, NULL};
    return system_job_run(job, "unpacking the source", job->work, command);
}

static bool run_rules(const SystemJob *job, const char *tree, RulesScope scope, bool without_docs)
{
    AUTO_STRLIST command = {0};
    strlist_add_split(&command, "dpkg-buildpackage --build=any --no-sign --no-check-builddeps", " ");
    strlist_add(&command, without_docs ? "--build-profiles=" PROFILES ",nodoc" : "--build-profiles=" PROFILES);
    if (scope == RULES_LIBC)
        strlist_add_owned(&command, xasprintf("--rules-target=binaryinst_%s", libc_package(job)));
    else if (scope == RULES_INTERPRETER)
        strlist_add(&command, "--rules-target=stamps/stamp-build-static");

    AUTO_STRLIST variables = {0};
    const char *users = env_value("DEB_BUILD_OPTIONS");
    strlist_add_owned(&variables, xasprintf("DEB_BUILD_OPTIONS=" BUILD_OPTIONS "%s %s", without_docs ? " nodoc" : "",
                                            users ? users : ""));
    if (is_python(job)) {
        /* The training runs in a build directory, two below the work's. */
        strlist_add_owned(&command, xasprintf("--rules-file=debian/rules PROFILE_TASK=../../train.py%s",
                                              installed_package(job, "*-nopie") ? "" : " with_nopie="));
        AUTO_FREE char *script = path_join(job->work, "train.py");
        Error error = {0};
        if (!file_replace(script, PYTHON_TRAINING, strlen(PYTHON_TRAINING), &error))
            return rebuild_step_stop(job->step, REBUILD_FAILED, "%s: %s", script, error.message);
    }
    return system_job_compile(job, tree, command.items, &variables);
}

static bool collect_packages(const SystemJob *job, const char *products, Error *error)
{
    for (size_t i = 0; i < job->installed->packages.count; i++) {
        AUTO_FREE char *pattern = xasprintf("%s_*.deb", job->installed->packages.items[i]);
        AUTO_STRLIST built = directory_matches(job->work, pattern);
        for (size_t k = 0; k < built.count; k++) {
            AUTO_FREE char *kept = xasprintf("%s/" PRODUCT_PACKAGES "/%s", products, path_base(built.items[k]));
            if (!file_place(built.items[k], kept, error))
                return false;
        }
    }
    return true;
}

/* Each file goes where the installed one of its name is. */
static bool collect_interpreter(const SystemJob *job, const char *tree, const char *products, Error *error)
{
    for (size_t i = 0; i < job->installed->files.count; i++) {
        const char *installed = job->installed->files.items[i], *name = path_base(installed);
        AUTO_FREE char *pattern = NULL;
        if (text_equal(name, job->installed->name) && strstr(installed, "/bin/"))
            pattern = xstrdup("build-static/python");
        else if (strstr(installed, "/lib-dynload/"))
            pattern = xasprintf("build-static/build/lib.*/%s", name);
        else
            continue;
        AUTO_STRLIST built = directory_matches(tree, pattern);
        AUTO_FREE char *kept = xasprintf("%s/" PRODUCT_FILES "%s", products, installed);
        /* Modules that make compiles itself are only linked to from there. */
        AUTO_FREE char *real = built.count ? realpath(built.items[0], NULL) : NULL;
        if (real && !file_place(real, kept, error))
            return false;
    }
    return true;
}

bool debian_build(const SystemJob *job, const char *products)
{
    if (!path_is_executable("/usr/bin/dpkg-buildpackage"))
        return needs(job, "build-essential");
    AUTO_FREE char *tree = path_join(job->work, job->installed->name);
    if (!extract(job, tree))
        return false;
    RulesScope scope = scope_of(job, tree);
    /* debhelper drops the manuals under nodoc, which breaks rules that do not expect it. */
    bool without_docs = mentions(tree, "debian/rules", "nodoc") || mentions(tree, "debian/control", "nodoc");
    if (!check_dependencies(job, tree, without_docs ? PROFILES ",nodoc" : PROFILES))
        return false;
    if (!run_rules(job, tree, scope, without_docs)) {
        if (!without_docs || !system_job_try_again(job))
            return false;
        rebuild_say(job->context, "%s does not build without its documentation; trying with it", job->step->name);
        if (!extract(job, tree) || !check_dependencies(job, tree, PROFILES) || !run_rules(job, tree, scope, false))
            return false;
    }
    Error error = {0};
    if (scope == RULES_INTERPRETER ? collect_interpreter(job, tree, products, &error)
                                   : collect_packages(job, products, &error))
        return true;
    return rebuild_step_stop(job->step, REBUILD_FAILED, "%s", error.message);
}
