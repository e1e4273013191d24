#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "rebuild/history.h"
#include "rebuild/interruption.h"
#include "rebuild/sources/distribution/project.h"
#include "rebuild/sources/distribution/same_source.h"
#include "rebuild/sources/installer.h"

/* Poetry also installs into environments that uv has made, and from sources of its own. */
bool project_uses_uv(const RebuildUnit *unit, const SourceProject *project)
{
    bool is_uvs = project->package->installer == INSTALLER_UV && !strcasestr(unit->installed->installer, "poetry");
    AUTO_FREE char *uv = is_uvs ? path_find_program("uv") : NULL;
    return uv != NULL;
}

/* As the installer wrote it, before any swap. */
static json_t *stock_record(const RebuildUnit *unit, const InstalledFiles *files)
{
    AUTO(journals_free) Journals swaps = history_of_swaps(unit->context->python);
    AUTO_FREE char *metadata = path_join(unit->installed->info, "METADATA");
    json_t *rows = json_array();
    VECTOR_EACH (file, files) {
        const char *name = text_equal(file->path, metadata) ? "METADATA" : file->name;
        json_array_append_new(
            rows, json_pack("[ss]", name, history_original_digest(&swaps, file->row.hash) ?: file->row.hash));
    }
    return rows;
}

static bool take_offered(RebuildUnit *unit, SourceProject *project, const InstalledFiles *files, const json_t *source)
{
    AUTO_FREE char *path = json_text_copy_at(source, "path");
    AUTO_FREE char *subdirectory = json_text_copy_at(source, "subdirectory");
    SourceTree *tree = &project->tree;
    if (!source_tree_take(unit, path ?: "", tree))
        return false;
    if (subdirectory) {
        AUTO_FREE char *top = tree->root;
        tree->root = path_join(top, subdirectory);
    }
    if (!source_is_same(unit, files, tree, json_is_true(json_object_get(source, "needs_evidence"))))
        return false;
    project->stock = json_text_copy_at(source, "wheel");
    project->index = json_text_copy_at(source, "index");
    return true;
}

bool project_fetch(RebuildUnit *unit, SourceProject *project, const InstalledFiles *files)
{
    const Distribution *installed = unit->installed;
    const char *given = rebuild_given_source(unit->context, installed->name);
    const char *where = given ?: project->package->origin.location;
    /* An archive that the installer has a hash of goes through the same check as a download. */
    bool is_local = where && !strstr(where, "://") && (given || installed->origin.kind == ORIGIN_DIRECTORY);
    json_auto_t *answer = installer_locate(
        unit, json_pack("{ss ss ss ss sb sb sb ss? so}", "name", installed->name, "version", installed->version, "info",
                        installed->info, "installer", installed->installer, "uv", project_uses_uv(unit, project),
                        "built_locally", installed_was_built_locally(installed), "is_origin", !given, "url",
                        is_local ? "" : where, "record", stock_record(unit, files)));
    if (!answer)
        return false;
    project->directory = json_text_copy_at(answer, "project");
    strbuf_printf(&project->inputs, "installer %s\n", json_text_at(answer, "settings") ?: "");
    if (is_local && !given)
        source_add_later_edits(unit, where);
    if (is_local)
        return source_tree_take(unit, where, &project->tree) && source_is_same(unit, files, &project->tree, false);
    const json_t *sources = json_object_get(answer, "sources");
    for (size_t i = 0; i < json_array_size(sources) && rebuild_step_resume(&unit->step); i++)
        if (take_offered(unit, project, files, json_array_get(sources, i)))
            return true;
    return interruption() ? rebuild_step_fail_by(&unit->step, &(Error){0}) : false;
}

void project_free(SourceProject *project)
{
    source_tree_free(&project->tree);
    free(project->stock);
    free(project->directory);
    free(project->index);
    strbuf_free(&project->inputs);
    release_settings_free(&project->release);
    library_set_free(&project->libraries);
}
