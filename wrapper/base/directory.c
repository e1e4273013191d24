#include "base/directory.h"

#include <dirent.h>
#include <errno.h>
#include <glob.h>

#include "base/escape.h"
#include "base/text.h"

bool directory_read(const char *directory, StrList *names)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return false;
    for (const struct dirent *entry; errno = 0, (entry = readdir(listing));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            strlist_add(names, entry->d_name);
    int failure = errno;
    closedir(listing);
    strlist_sort(names);
    errno = failure;
    return !failure;
}

StrList directory_names(const char *directory)
{
    StrList names = {0};
    directory_read(directory, &names);
    return names;
}

StrList directory_matches(const char *directory, const char *pattern)
{
    AUTO_STRBUF whole = {0};
    escape_glob(&whole, directory);
    strbuf_printf(&whole, "/%s", pattern);
    AUTO(globfree) glob_t found = {0};
    StrList paths = {0};
    if (glob(whole.data, 0, NULL, &found) == 0)
        strlist_add_argv(&paths, found.gl_pathv);
    return paths;
}
