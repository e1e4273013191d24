#include "rebuild/placements/overlay/launch.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "base/text.h"
#include "rebuild/placements/overlay/hook/digest.h"
#include "rebuild/placements/overlay/overlay.h"
#include "rebuild/placements/overlay/publish.h"
#include "rebuild/placements/overlay/seal.h"

#define NAMESPACES_TUNABLE "glibc.rtld.nns="
#define NAMESPACE_LIMIT 16

const char *overlay_why_unused(const char *system_path)
{
    AUTO_FREE char *overlay = overlay_directory();
    AUTO_OVERLAY_ENTRIES entries = overlay_entries_read(overlay, NULL);
    const OverlayFile *file = overlay_current_copy(&entries, system_path);
    if (file && file->role == ROLE_LOADER)
        return "The overlay has a rebuilt loader, but the kernel starts each program with the system's, and only a "
               "rebuilt program moves on from it. To start another on the overlay's: `fpcc exec --loader`.";
    return "The overlay has a rebuilt copy, but this process mapped the system's: it is setuid or has capabilities, "
           "runs as another user or under a debugger, has thread-local storage that the loader cannot align under "
           "LD_AUDIT, or was started without the LD_AUDIT that `fpcc exec` sets.";
}

static bool is_superseded(const OverlayEntries *entries, const OverlayEntry *entry)
{
    for (const OverlayEntry *newer = entries->items; newer < entry; newer++)
        if (text_equal(newer->name, entry->name))
            return true;
    return false;
}

static const char *why_left_out(const OverlayFile *file)
{
    if (access(file->copy, R_OK) != 0)
        return "it is gone from the overlay";
    return overlay_file_is_current(file) ? "it is damaged" : "the system's copy has changed since";
}

/* Says whether any of the entry is in use. */
static bool add_notes(const OverlayEntries *entries, const OverlayEntry *entry, StrList *notes)
{
    const OverlayFile *changed = NULL;
    size_t count = 0;
    AUTO_FREE OverlaySeal *seals = seals_of_entry(entry);
    VECTOR_EACH (file, &entry->files) {
        if (!overlay_file_is_current(file) || !seals[file - entry->files.items].stamp) {
            changed = changed ? changed : file;
            count++;
        }
    }
    if (changed && !is_superseded(entries, entry)) {
        AUTO_FREE char *more = count > 1 ? xasprintf(" and %zu more files", count - 1) : xstrdup("");
        AUTO_FREE char *again = shell_quoted(entry->kind == REBUILD_INTERPRETER ? "python" : entry->name);
        strlist_add_owned(notes, xasprintf("leaving out the rebuilt %s%s of %s %s: %s. To rebuild it: fpcc rebuild "
                                           "--system %s",
                                           path_base(changed->original), more, entry->name, entry->version,
                                           why_left_out(changed), again));
    }
    return count < entry->files.count;
}

/* An earlier `fpcc exec` may have set the variable, and the hook is to be loaded once. */
static char *audit_variable(const char *overlay, const char *audit_modules)
{
    AUTO_STRLIST modules = {0};
    strlist_add_split(&modules, audit_modules ? audit_modules : "", ":");
    StrBuf variable = {0};
    strbuf_printf(&variable, "LD_AUDIT=%s/" OVERLAY_HOOK_NAME, overlay);
    for (size_t i = 0; i < modules.count; i++)
        if (!text_equal(path_base(modules.items[i]), OVERLAY_HOOK_NAME))
            strbuf_printf(&variable, ":%s", modules.items[i]);
    return strbuf_take(&variable);
}

/* What would have the loader complain, or stop, in every process. NULL if nothing. */
static const char *obstacle(const char *overlay)
{
    struct statvfs mount;
    if (statvfs(overlay, &mount) == 0 && mount.f_flag & ST_NOEXEC)
        return "its file system is mounted noexec";
    const char *tunables = env_value("GLIBC_TUNABLES");
    const char *namespaces = tunables ? strstr(tunables, NAMESPACES_TUNABLE) : NULL;
    if (namespaces && strtoul(namespaces + strlen(NAMESPACES_TUNABLE), NULL, 0) == NAMESPACE_LIMIT)
        return "GLIBC_TUNABLES leaves the loader no namespace for an audit module";
    return NULL;
}

static bool has_whole_hook(const char *overlay)
{
    AUTO_FREE char *path = path_join(overlay, OVERLAY_HOOK_NAME);
    AUTO(file_unmap) ByteSpan hook = {0};
    return file_map(path, &hook, NULL) && digest_of_elf(hook.data, hook.size);
}

bool overlay_prepare_launch(OverlayLaunch *launch, const char *audit_modules, Error *error)
{
    AUTO_FREE char *overlay = overlay_directory();
    if (!overlay || !path_is_directory(overlay))
        return true;
    AUTO_LOCK lock = {0};
    if (!overlay_lock(&lock, overlay, error))
        return false;
    AUTO_STRLIST unreadable = {0};
    AUTO_OVERLAY_ENTRIES entries = overlay_entries_read(overlay, &unreadable);
    for (size_t i = 0; i < unreadable.count; i++)
        strlist_add_owned(&launch->notes, xasprintf("leaving out %s, which is damaged or was made by a later fpcc",
                                                    unreadable.items[i]));
    bool is_of_use = false;
    VECTOR_EACH (entry, &entries)
        is_of_use |= add_notes(&entries, entry, &launch->notes);
    if (!is_of_use)
        return true;
    /* This finishes what a kill cut short, and follows an upgrade of fpcc. A read-only home keeps what it has. */
    Error unpublished;
    const char *why_not = obstacle(overlay);
    if (!overlay_publish(overlay, &entries, &unpublished)) {
        if (has_whole_hook(overlay))
            strlist_add_owned(&launch->notes,
                              xasprintf("the overlay may lack its latest entries: %s", unpublished.message));
        else
            why_not = unpublished.message;
    }
    if (why_not) {
        strlist_add_owned(&launch->notes, xasprintf("leaving out the whole overlay: %s", why_not));
        launch->is_unusable = true;
        return true;
    }
    const OverlayFile *loader = overlay_current_loader(&entries);
    launch->loader = loader ? xstrdup(loader->copy) : NULL;
    launch->variable = audit_variable(overlay, audit_modules);
    return true;
}

void overlay_launch_free(OverlayLaunch *launch)
{
    free(launch->variable);
    free(launch->loader);
    strlist_free(&launch->notes);
}
