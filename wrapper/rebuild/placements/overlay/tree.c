#include "rebuild/placements/overlay/tree.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/path.h"
#include "base/strbuf.h"
#include "base/text.h"
#include "rebuild/files.h"

void tree_add_files(StrList *files, const char *directory, const char *but)
{
    AUTO_STRLIST paths = directory_matches(directory, "*");
    for (size_t i = 0; i < paths.count; i++) {
        struct stat facts;
        if (text_equal(path_base(paths.items[i]), but) || lstat(paths.items[i], &facts) != 0)
            continue;
        if (S_ISDIR(facts.st_mode))
            tree_add_files(files, paths.items[i], but);
        else if (S_ISREG(facts.st_mode))
            strlist_add(files, paths.items[i]);
    }
}

bool tree_make_empty(const char *directory, Error *error)
{
    tree_remove(directory);
    return path_make_directories(directory, error) || error_prefix(error, "cannot make %s", directory);
}
