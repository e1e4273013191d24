#include "run/conda.h"

#include "base/path.h"
#include "base/strbuf.h"
#include "policy/conda.h"
#include "run/stand_ins.h"
#include "run/store.h"

/* How deep a build directory can lie. At the root, further steps up do nothing. */
#define DEPTH_LIMIT 64

/*
 * Only PATH gets through to the build script, but other builds must not find a bash of ours there, and record it. So
 * the link goes by way of the caller's own directory: anywhere but next to the builder's environment, it dangles.
 */
static char *link_target(const char *landmark, const char *shim)
{
    StrBuf target = {0};
    strbuf_printf(&target, "/proc/self/cwd/%s", landmark);
    for (int i = 0; i < DEPTH_LIMIT; i++)
        strbuf_add(&target, "/..");
    strbuf_add(&target, shim);
    return strbuf_take(&target);
}

bool conda_entrance(const Environment *environment, StrList *directories, Error *error)
{
    AUTO_FREE char *shim = stand_in_shim(error);
    if (!shim)
        return false;
    AUTO_STORE_ENTRIES links = {0};
    for (size_t i = 0; i < COUNT_OF(CONDA_BUILDERS); i++) {
        AUTO_FREE char *landmark = xasprintf("../work/%s/conda-meta", CONDA_BUILDERS[i].prefix);
        AUTO_FREE char *from_here = environment_absolute(environment, landmark);
        /* A recipe that calls fpcc itself is inside already. */
        if (path_is_directory(from_here))
            return true;
        AUTO_FREE char *target = link_target(landmark, shim);
        store_entries_add(&links, STORE_LINK, CONDA_BUILDERS[i].program, target);
    }
    char *directory = store_publish(environment, "conda", &links, error);
    if (directory)
        strlist_add_owned(directories, directory);
    return directory != NULL;
}
