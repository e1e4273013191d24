/* Apart from the rest, since glob would bring 100 KB of the name service into the static shim. */
#include <glob.h>

#include "base/directory.h"
#include "base/escape.h"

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
