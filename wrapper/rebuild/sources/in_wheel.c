#include "rebuild/sources/in_wheel.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "base/words.h"
#include "binary/elf/contents.h"
#include "package/libraries.h"
#include "package/recipes.h"
#include "rebuild/compare/linking.h"
#include "rebuild/digest.h"

bool in_wheel_list(RebuildUnit *unit, InstalledFiles *files)
{
    Error error;
    return installed_files(unit->installed, unit->context->python, files, &error) ||
           rebuild_step_hold(&unit->step, OBSTACLE_UNOWNED, "%s", error.message);
}

/* Images strip their binaries, which loses nothing worth keeping. */
bool in_wheel_was_replaced(const InstalledFile *file, const char *stock)
{
    if (!*file->row.hash || file_has_digest(file->path, file->row.hash))
        return false;
    AUTO_FREE char *now = digest_of_code(file->path);
    AUTO_FREE char *then = stock ? digest_of_code(stock) : NULL;
    AUTO(file_unmap) ByteSpan bytes = {0};
    file_map(file->path, &bytes, NULL);
    AUTO_ELF_CONTENTS contents = elf_contents(bytes);
    return then ? !text_equal(now, then) : !contents.is_stripped || bytes.size >= strtoull(file->row.size, NULL, 10);
}

/* libtiff.so.6 is the interface of libtiff-20b7e810.so.6.3.0, and libtiff.so.5 is not. */
static bool has_interface(const char *bundled, const char *soname)
{
    AUTO_FREE char *plain = library_file_name(bundled);
    AUTO_FREE char *wanted = library_file_name(soname);
    const char *rest = text_after(plain, wanted);
    return rest && (!*rest || *rest == '.');
}

/* A soname's number need not be its file's: libopenjp2.so.7 is libopenjp2.so.2.5.0. Then the first of those counts. */
static char *series_on_this_machine(const char *path, const Dynamic *rebuilt, const char *soname)
{
    AUTO_FREE char *found = library_for(path, rebuilt, soname);
    char *real = found ? realpath(found, NULL) : NULL, *number = real ? strstr(path_base(real), ".so.") : NULL;
    if (number)
        *strchrnul(number + strlen(".so."), '.') = '\0';
    return real;
}

/* The original's own choice comes first: a wheel may bundle two builds of one library. */
static const char *bundled_name_for(const char *soname, const char *series, const Dynamic *original,
                                    const InstalledFiles *files)
{
    if (strlist_contains(&original->needed, soname))
        return soname;
    for (size_t i = 0; i < original->needed.count; i++)
        if (has_interface(original->needed.items[i], soname) ||
            (series && has_interface(original->needed.items[i], series)))
            return original->needed.items[i];
    VECTOR_EACH (file, files)
        if (file->is_bundled && has_interface(path_base(file->name), soname))
            return path_base(file->name);
    return soname;
}

/* One edit a call: patchelf 0.14 garbles names when it is given several. */
static bool patch(RebuildUnit *unit, const char *path, const char *option, const char *first, const char *second)
{
    AUTO_STRLIST argv = {0};
    STRLIST_ADD(&argv, "patchelf", (char *)option, (char *)first, (char *)second);
    strlist_add(&argv, path);
    AUTO_STRBUF output = {0};
    int status;
    if (process_capture(argv.items, NULL, &output, &status, NULL))
        return !status ||
               rebuild_step_fail(&unit->step, OBSTACLE_ERROR, "patchelf %s failed on %s", option, path_base(path));
    lack_add_tool(&unit->step.lack, TOOL_PATCHELF);
    return rebuild_step_fail(&unit->step, OBSTACLE_PREREQUISITES, "it needs patchelf, to link %s as the original is",
                             path_base(path));
}

/* Only the directories that move with the file, and those that are there: a build's own are long gone. */
static char *live_search_path(const Dynamic *dynamic, const char *work)
{
    AUTO_STRLIST given = {0};
    AUTO_STRLIST live = {0};
    strlist_add_split(&given, dynamic->runpath ?: dynamic->rpath ?: "", ":");
    for (size_t i = 0; i < given.count; i++)
        if (strchr(given.items[i], '$') ||
            (path_is_directory(given.items[i]) && !text_starts_with(given.items[i], work)))
            strlist_add_unique(&live, given.items[i]);
    return strlist_join(&live, ":");
}

static bool has_search_path(const Dynamic *dynamic, const char *wanted, const Dynamic *original)
{
    return text_equal(dynamic->runpath ?: dynamic->rpath ?: "", wanted) && (!*wanted || !dynamic->runpath == !original->runpath);
}

/* A Python that links every extension against its own lib directory adds that, which does no harm here. */
static bool can_do_without_patchelf(const RebuildUnit *unit, const Dynamic *rebuilt, const char *wanted)
{
    AUTO_FREE char *patchelf = path_find_program("patchelf");
    AUTO_FREE char *pythons = path_join(unit->context->python->base_prefix, "lib");
    AUTO_FREE char *live = live_search_path(rebuilt, unit->context->work);
    return !patchelf && !*wanted && text_equal(live, pythons);
}

static bool relink(RebuildUnit *unit, const InstalledFiles *files, const InstalledFile *file, const char *path)
{
    AUTO_DYNAMIC *original = dynamic_of_file(file->path);
    AUTO_DYNAMIC *rebuilt = dynamic_of_file(path);
    if (!original || !rebuilt)
        return rebuild_step_fail(&unit->step, OBSTACLE_BROKE, "the rebuilt %s is damaged", file->name);
    AUTO_STRLIST needed = {0};
    for (char **name = rebuilt->needed.items; name && *name; name++) {
        AUTO_FREE char *series = series_on_this_machine(path, rebuilt, *name);
        const char *bundled = bundled_name_for(*name, series, original, files);
        strlist_add(&needed, bundled);
        if (!text_equal(bundled, *name) && !patch(unit, path, "--replace-needed", *name, bundled))
            return false;
    }
    const char *soname = file->is_bundled && original->soname ? original->soname : rebuilt->soname ?: "";
    if (!text_equal(soname, rebuilt->soname ?: "") && !patch(unit, path, "--set-soname", soname, NULL))
        return false;
    AUTO_FREE char *wanted = live_search_path(original, unit->context->work);
    bool keeps_path = has_search_path(rebuilt, wanted, original) || can_do_without_patchelf(unit, rebuilt, wanted);
    if (!keeps_path && (!patch(unit, path, "--remove-rpath", NULL, NULL) ||
                        (*wanted && !(original->runpath ? patch(unit, path, "--set-rpath", wanted, NULL)
                                                        : patch(unit, path, "--force-rpath", "--set-rpath", wanted)))))
        return false;
    AUTO_DYNAMIC *result = dynamic_of_file(path);
    bool is_right = result && text_equal(result->soname ?: "", soname) && result->needed.count == needed.count &&
                    (keeps_path || has_search_path(result, wanted, original));
    for (size_t i = 0; is_right && i < needed.count; i++)
        is_right = strlist_contains(&result->needed, needed.items[i]);
    return is_right || rebuild_step_fail(&unit->step, OBSTACLE_ERROR,
                                         "patchelf did not write what it was asked to in %s", file->name);
}

bool in_wheel_pair(RebuildUnit *unit, const InstalledFiles *files, const InstalledFile *file, const char *rebuilt)
{
    AUTO_FREE char *real = realpath(file->path, NULL);
    VECTOR_PUSH(&unit->pairs, (FilePair){file->is_bundled ? PAIR_OF_BUNDLE : PAIR_OF_WHEEL,
                                         xstrdup(file->module
                                                     ?: file->is_bundled ? path_base(file->name)
                                                                         : file->name),
                                         xstrdup(file->path), xstrdup(rebuilt),
                                         .is_wanted = strlist_contains(&unit->step.files, real ?: file->path)});
    return relink(unit, files, file, rebuilt);
}

/* Some native modules load only once their package, or another of its modules, has prepared the way. */
static char *top_level_modules(const InstalledFiles *files)
{
    AUTO_STRLIST names = {0};
    VECTOR_EACH (file, files) {
        AUTO_FREE char *top = xstrndup(file->name, strcspn(file->name, "/."));
        const char *rest = file->name + strlen(top);
        if (words_contain(".py /__init__.py", rest) && !words_contain("setup test tests conftest __main__", top))
            strlist_add_unique(&names, top);
    }
    return strlist_join(&names, " ");
}

void in_wheel_ask(RebuildUnit *unit, const InstalledFiles *files)
{
    AUTO_FREE char *preparers = top_level_modules(files);
    VECTOR_EACH (file, files) {
        if (file->module)
            probe_questions_add(&unit->questions, PROBE_MODULE, file->module, preparers);
    }
    VECTOR_EACH (pair, &unit->pairs) {
        AUTO_FREE char *module = native_module_of(path_base(pair->original), pair->original, unit->context->python);
        if (!module && linked_kind_of(pair->original) == LINKED_LIBRARY)
            probe_questions_add(&unit->questions, PROBE_LIBRARY, pair->original, "");
    }
    const StrList *features = recipe_values(unit->context->config, unit->installed->name, RECIPE_FEATURES);
    for (size_t i = 0; i < features->count; i++)
        probe_questions_add(&unit->questions, PROBE_VALUES, unit->installed->name, features->items[i]);
}

static const FilePair *pair_for(const RebuildUnit *unit, const char *path)
{
    VECTOR_EACH (pair, &unit->pairs)
        if (text_equal(pair->original, path))
            return pair;
    return NULL;
}

bool in_wheel_record(RebuildUnit *unit, Journal *journal, Error *error)
{
    /* An editable install records none of its modules. */
    if (unit->installed->origin.editable) {
        VECTOR_EACH (pair, &unit->pairs)
            journal_add_change(journal, pair->original, pair->original, pair->rebuilt);
        return true;
    }
    AUTO_INSTALLED_FILES files = {0};
    if (!installed_files(unit->installed, unit->context->python, &files, error))
        return false;
    AUTO_STRBUF record = {0};
    VECTOR_EACH (file, &files) {
        const FilePair *pair = pair_for(unit, file->path);
        struct stat status;
        AUTO_FREE char *size =
            pair && stat(pair->rebuilt, &status) == 0 ? xasprintf("%jd", (intmax_t)status.st_size) : NULL;
        const char *hash = pair ? journal_add_change(journal, file->name, file->path, pair->rebuilt) : file->row.hash;
        record_format_row(&record, file->row.path, hash, size ?: file->row.size);
    }
    if (journal->changes.count < unit->pairs.count)
        return error_set(error, ERROR_UNSUPPORTED, "it was installed anew in the meantime");
    AUTO_FREE char *draft = path_join(unit->work, "RECORD");
    AUTO_FREE char *installed = path_join(unit->installed->info, "RECORD");
    AUTO_FREE char *name = path_join(path_base(unit->installed->info), "RECORD");
    if (!file_replace_unsynced(draft, record.data, record.length, error))
        return error_prefix(error, "%s", draft);
    journal_add_change(journal, name, installed, draft);
    return true;
}
