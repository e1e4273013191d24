#include "base/directory.h"

#include <dirent.h>
#include <errno.h>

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
