#include "rebuild/sources/conda/fetch.h"

#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "rebuild/build.h"
#include "rebuild/files.h"
#include "rebuild/sources/conda/archive.h"
#include "rebuild/sources/installer.h"

/* The strongest first. */
static const char *const ALGORITHMS[] = {"sha256", "sha1", "md5"};

/* Takes the request over. The answer has the file's `path`, and its digests under the names of the algorithms. */
static json_t *download(RebuildUnit *unit, json_t *request)
{
    json_auto_t *answer = installer_locate(unit, request);
    return json_incref(json_array_get(json_object_get(answer, "sources"), 0));
}

static const char *algorithm_of(const json_t *entry)
{
    for (size_t i = 0; i < COUNT_OF(ALGORITHMS); i++)
        if (json_text_at(entry, ALGORITHMS[i]))
            return ALGORITHMS[i];
    return NULL;
}

static json_t *hashes_of(const json_t *entry)
{
    const char *algorithm = algorithm_of(entry);
    return algorithm ? json_pack("[s++]", algorithm, ":", json_text_at(entry, algorithm)) : json_array();
}

static bool copy_recipe(RebuildUnit *unit, const char *cached, const char *folder)
{
    AUTO_FREE char *info = path_join(cached, "info");
    AUTO_STRLIST files = {0};
    tree_add_files(&files, info, NULL);
    for (size_t i = 0; i < files.count; i++) {
        AUTO_FREE char *copy = xasprintf("%s/info%s", folder, files.items[i] + strlen(info));
        Error error;
        if (!file_copy(files.items[i], copy, &error))
            return rebuild_step_fail_by(&unit->step, &error);
    }
    return true;
}

bool conda_fetch_recipe(RebuildUnit *unit, const CondaRecord *record, CondaRecipe *recipe)
{
    const char *cached = conda_fact(record, "extracted_package_dir"), *url = conda_fact(record, "url");
    AUTO_FREE char *path = path_join(cached, "info/repodata_record.json");
    json_auto_t *cached_facts = json_load_file(path, 0, NULL);
    json_auto_t *ours = hashes_of(record->facts);
    json_auto_t *theirs = hashes_of(cached_facts);
    AUTO_FREE char *folder = NULL;
    if (json_array_size(ours) && json_equal(ours, theirs)) {
        folder = unit_folder(unit, "package");
        return folder && copy_recipe(unit, cached, folder) && conda_recipe_read(unit, folder, recipe);
    }
    if (!json_array_size(ours) || !strstr(url, "://"))
        return rebuild_step_hold(&unit->step, OBSTACLE_NO_SOURCE, "%s has no address and hash of its package",
                                 record->path);
    json_auto_t *file = download(unit, json_pack("{ss sO ss}", "url", url, "hashes", ours, "whose", "conda"));
    folder = file ? conda_unpack(unit, json_text_at(file, "path"), "package") : NULL;
    return folder && conda_recipe_read(unit, folder, recipe);
}

static StrList addresses_of(const json_t *entry)
{
    const json_t *url = json_object_get(entry, "url");
    StrList addresses = {0};
    for (size_t i = 0; i < (json_is_array(url) ? json_array_size(url) : 1); i++) {
        const char *address = json_string_value(json_is_array(url) ? json_array_get(url, i) : url);
        if (address && strstr(address, "://"))
            strlist_add(&addresses, address);
    }
    return addresses;
}

/* What --source gives. A directory is packed, since recipes name archives. */
static json_t *take_given(RebuildUnit *unit, const char *where)
{
    AUTO_FREE char *path = strstr(where, "://") ? xstrdup(where) : path_absolute(where);
    if (path_is_directory(path)) {
        AUTO_FREE char *folder = unit_folder(unit, "given");
        AUTO_FREE char *directory = STEAL(path);
        AUTO_ENVIRONMENT environment = build_environment(NULL);
        path = folder ? path_join(folder, "source.tar.gz") : NULL;
        char *pack[] = {"tar",  "-C", directory, "--sort=name", "--exclude-vcs", "--transform=s,^\\.,source,S",
                        "-czf", path, ".",       NULL};
        if (!folder || !build_run(unit->context, &(BuildCommand){pack, &environment, .activity = "packing the source"},
                                  &unit->step))
            return NULL;
    }
    return download(unit, json_pack("{ss}", "url", path));
}

static bool has_its_hash(const json_t *file, const json_t *entry)
{
    const char *algorithm = algorithm_of(entry);
    return algorithm && strcasecmp(json_text_at(file, algorithm) ?: "", json_text_at(entry, algorithm)) == 0;
}

/* The user's own index comes first, since it is nearer. It is asked for the file's name, as an sdist's. */
static json_t *find_by_hash(RebuildUnit *unit, const json_t *entry, const StrList *addresses)
{
    json_auto_t *hashes = hashes_of(entry);
    const char *name = path_base(addresses->items[0]);
    json_t *file = download(unit, json_pack("{ss sO}", "sdist", name, "hashes", hashes));
    for (size_t i = 0; !file && i < addresses->count && rebuild_step_resume(&unit->step); i++)
        file = download(unit, json_pack("{ss sO}", "url", addresses->items[i], "hashes", hashes));
    RebuildStep *step = &unit->step;
    if (!file && step->cause != OBSTACLE_INTERRUPTED)
        rebuild_step_hold(step, step->cause, "%s is not to be had (%.200s); --source %s=WHERE gives it", name,
                          step->reason, step->name);
    return file;
}

static void point_at(CondaRecipe *recipe, const json_t *entry, const StrList *addresses, const json_t *file)
{
    for (size_t i = 0; i < addresses->count; i++)
        conda_recipe_replace(recipe, addresses->items[i], json_text_at(file, "url"));
    for (size_t i = 0; i < COUNT_OF(ALGORITHMS); i++)
        if (json_text_at(entry, ALGORITHMS[i]))
            conda_recipe_replace(recipe, json_text_at(entry, ALGORITHMS[i]), json_text_at(file, ALGORITHMS[i]));
}

bool conda_fetch_sources(RebuildUnit *unit, CondaRecipe *recipe, StrBuf *others)
{
    RebuildStep *step = &unit->step;
    json_auto_t *sources = conda_recipe_sources(recipe);
    const char *where = rebuild_given_source(unit->context, step->name);
    json_auto_t *given = where ? take_given(unit, where) : NULL;
    if (where && !given)
        return false;
    /* It stands for the source that has its hash, else for the first. */
    size_t replaced = 0;
    for (size_t i = json_array_size(sources); given && i--;)
        replaced = has_its_hash(given, json_array_get(sources, i)) ? i : replaced;
    for (size_t i = 0; i < json_array_size(sources); i++) {
        const json_t *entry = json_array_get(sources, i);
        AUTO_STRLIST addresses = addresses_of(entry);
        if (!addresses.count || !algorithm_of(entry))
            return rebuild_step_hold(step, OBSTACLE_UNPROVEN_SOURCE,
                                     "its recipe has a source without an address and a hash, which no --source mends");
        json_auto_t *file = given && i == replaced ? json_incref(given) : find_by_hash(unit, entry, &addresses);
        if (!file)
            return false;
        if (!has_its_hash(file, entry)) {
            strlist_add_owned(&step->differences, xasprintf("its source does not have the hash of the recipe's %s",
                                                            path_base(addresses.items[0])));
            strbuf_printf(others, "source %s\n", json_text_at(file, "sha256"));
        }
        point_at(recipe, entry, &addresses, file);
    }
    return !others->length || unit->is_accepted ||
           rebuild_step_hold(step, OBSTACLE_OTHER_SOURCE,
                             "its source is not the recipe's; --accept %s builds it all the same", step->name);
}
