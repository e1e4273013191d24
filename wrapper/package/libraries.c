#include "package/libraries.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "binary/elf/linkage.h"
#include "package/recipes.h"

#define DIGEST_DIGITS 8

char *library_name(const char *path)
{
    const char *name = path_base(path);
    size_t length = strcspn(name, ".");
    for (const char *dash = name; (dash = strchr(dash, '-')) && dash < name + length; dash++)
        if (strspn(dash + 1, "0123456789abcdef") >= DIGEST_DIGITS)
            length = (size_t)(dash - name);
    return xstrndup(name, length);
}

char *library_file_name(const char *path)
{
    AUTO_FREE char *name = library_name(path);
    return xasprintf("%s%s", name, strchrnul(path_base(path), '.'));
}

static bool links_to(const Config *config, ByteSpan bytes, const char *recipe)
{
    Dynamic *dynamic = dynamic_read(bytes);
    bool found = false;
    for (size_t i = 0; dynamic && !found && i < dynamic->needed.count; i++) {
        AUTO_FREE char *name = library_name(dynamic->needed.items[i]);
        AUTO_FREE char *builder = recipe_of_library(config, name);
        found = text_equal(builder, recipe);
    }
    dynamic_free(dynamic);
    return found;
}

StrList libraries_linked_into(const Config *config, const char *path)
{
    StrList found = {0};
    AUTO(file_unmap) ByteSpan bytes = {0};
    AUTO_STRLIST recipes =
        file_map(path, &bytes, NULL) && bytes.size ? recipes_with(config, RECIPE_MARK) : (StrList){0};
    for (size_t i = 0; i < recipes.count; i++) {
        const char *mark = recipe_value(config, recipes.items[i], RECIPE_MARK);
        if (memmem(bytes.data, bytes.size, mark, strlen(mark)) && !links_to(config, bytes, recipes.items[i]))
            strlist_add(&found, recipes.items[i]);
    }
    return found;
}
