#include "rebuild/sources/debian/shortcuts.h"

#include <fnmatch.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "rebuild/compare/linking.h"
#include "rebuild/files.h"

#define LIST_LIMIT ((size_t)16 << 20)
#define PYTHON "python3.+([0-9])"

extern const char EMBEDDED_PYTHON_RULES[], EMBEDDED_GLIBC_RULES[], EMBEDDED_SQLITE_RULES[];

static const Shortcut SHORTCUTS[] = {
    {PYTHON, "!(lib" PYTHON "|*-dbg|*-nopie)", "\nstamps/stamp-build-static:", EMBEDDED_PYTHON_RULES,
     "fpcc-interpreter", false},
    {PYTHON, "!(*-dbg|*-nopie)", "\nstamps/stamp-build-shared:", EMBEDDED_PYTHON_RULES, "fpcc-libpython", false},
    {"glibc", "libc6", "\nDEB_BUILDDIRLIBC", EMBEDDED_GLIBC_RULES, "fpcc-libraries", false},
    /* Its other packages are mostly every locale there is. */
    {"glibc", "libc6", "binaryinst_", "", "binaryinst_libc6", true},
    {"sqlite3", "libsqlite3-0", "/libsqlite3.la", EMBEDDED_SQLITE_RULES, "fpcc-library", false},
};

static bool makes(const Shortcut *shortcut, const RebuildUnit *unit, const char *path)
{
    const DpkgEntry *owner = dpkg_owner(unit->context->dpkg, path);
    return owner && fnmatch(shortcut->packages, owner->facts.name, FNM_EXTMATCH) == 0;
}

const Shortcut *shortcut_for(const RebuildUnit *unit, const char *rules)
{
    for (const Shortcut *shortcut = SHORTCUTS; shortcut < SHORTCUTS + COUNT_OF(SHORTCUTS); shortcut++) {
        bool serves = fnmatch(shortcut->source, unit->step.name, FNM_EXTMATCH) == 0 &&
                      (shortcut->makes_debs || !unit->context->wheelhouse) && (!rules || strstr(rules, shortcut->sign));
        for (size_t i = 0; serves && i < unit->step.files.count; i++)
            serves = makes(shortcut, unit, unit->step.files.items[i]);
        if (serves)
            return shortcut;
    }
    return NULL;
}

/* All of Python's packages take hours: five builds, and its whole test suite as a training, which uses the network. */
bool shortcut_demand(RebuildUnit *unit, const char *rules)
{
    if (fnmatch(PYTHON, unit->step.name, FNM_EXTMATCH) != 0 || shortcut_for(unit, rules))
        return true;
    if (unit->context->wheelhouse)
        return rebuild_step_hold(&unit->step, OBSTACLE_UNSUPPORTED,
                                 "fpcc makes no .deb files of Python; rebuild it without --wheelhouse");
    return rebuild_step_fail(&unit->step, OBSTACLE_UNSUPPORTED, "%s",
                             rules ? "its debian/rules have no target for the interpreter alone"
                                   : "fpcc does not make Python's -dbg and -nopie builds");
}

/* Through any link, since libraries have their sonames that way. */
static char *first_named(const char *tree, const StrList *made, const char *name)
{
    for (size_t i = 0; i < made->count; i++) {
        if (text_equal(path_base(made->items[i]), name)) {
            AUTO_FREE char *path = path_join(tree, made->items[i]);
            return realpath(path, NULL);
        }
    }
    return NULL;
}

bool shortcut_collect(const Shortcut *shortcut, const RebuildUnit *unit, const DebianInstalled *installed,
                      const char *tree, const char *root, Error *error)
{
    AUTO_FREE char *list = path_join(tree, "fpcc-made");
    AUTO_STRBUF text = {0};
    if (!file_read(list, LIST_LIMIT, &text, error))
        return error_prefix(error, "%s", list);
    AUTO_STRLIST made = {0};
    strlist_add_split(&made, strbuf_text(&text), "\n");
    for (size_t i = 0; i < installed->files.count; i++) {
        const char *original = installed->files.items[i];
        AUTO_FREE char *built = first_named(tree, &made, path_base(original));
        AUTO_FREE char *kept = xasprintf("%s%s", root, original);
        if (built && linked_kind_of(original) != LINKED_OTHER && makes(shortcut, unit, original) &&
            !file_place(built, kept, error))
            return false;
    }
    return true;
}
