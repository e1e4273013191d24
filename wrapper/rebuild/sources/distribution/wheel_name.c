/* NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl, where each of the last three may be several tags with dots between. */
#include "base/text.h"
#include "python/distributions.h"
#include "rebuild/sources/distribution/wheel.h"

static bool python_and_abi_fit(const char *tag, const char *abi, const Interpreter *python)
{
    const char *digits = text_after(tag, "cp3") ? text_after(tag, "cp3") : text_after(tag, "py3");
    long minor = digits ? strtol(digits, NULL, 10) : 0;
    AUTO_FREE char *own_abi = xasprintf("cp3%d%s", python->minor, python->free_threaded ? "t" : "");
    if (!digits || minor > python->minor)
        return false;
    if (text_equal(abi, "none"))
        return *tag == 'p' || minor == python->minor;
    return text_equal(abi, python->free_threaded ? "abi3t" : "abi3") ||
           (text_equal(abi, own_abi) && minor == python->minor);
}

static bool tags_fit(char *const *fields, const Interpreter *python)
{
    AUTO_STRLIST pythons = {0};
    AUTO_STRLIST abis = {0};
    AUTO_STRLIST platforms = {0};
    strlist_add_split(&pythons, fields[0], ".");
    strlist_add_split(&abis, fields[1], ".");
    strlist_add_split(&platforms, fields[2], ".");
    const char *machine = strrchr(python->platform, '-');
    AUTO_FREE char *ending = xasprintf("_%s", machine ? machine + 1 : "");
    bool platform_fits = false, abi_fits = false;
    for (size_t i = 0; i < platforms.count; i++)
        platform_fits |= text_equal(platforms.items[i], "any") ||
                         (strstr(platforms.items[i], "linux") && text_ends_with(platforms.items[i], ending));
    for (size_t i = 0; i < pythons.count; i++)
        for (size_t k = 0; k < abis.count; k++)
            abi_fits |= python_and_abi_fit(pythons.items[i], abis.items[k], python);
    return platform_fits && abi_fits;
}

bool wheel_name_fits(const char *file_name, const char *name, const char *version, const Interpreter *python)
{
    if (!text_ends_with(file_name, ".whl"))
        return false;
    AUTO_FREE char *stem = xstrndup(file_name, strlen(file_name) - strlen(".whl"));
    AUTO_STRLIST fields = {0};
    strlist_add_split(&fields, stem, "-");
    return (fields.count == 5 || fields.count == 6) && distribution_names_equal(fields.items[0], name) &&
           distribution_versions_equal(fields.items[1], version) && tags_fit(fields.items + fields.count - 3, python);
}
