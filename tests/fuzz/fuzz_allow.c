/* Whatever a file and a function are called, the line that --write-allow makes must allow just that function. */
#include <stdlib.h>
#include <string.h>

#include "check/allow.h"
#include "config/config.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *file = xstrndup(size ? (const char *)data : "", size);
    size_t used = strlen(file) + 1;
    if (!*file || used >= size)
        return 0;
    AUTO_FREE char *name = xstrndup((const char *)data + used, size - used);
    AUTO_FREE char *longer = xasprintf("%s_", name);

    AUTO_STRBUF text = {0};
    strbuf_add(&text, "[check]\nallow = ");
    allow_add_literal(&text, file, &(Function){.name = name});
    AUTO_CONFIG config = config_defaults();
    if (!config_merge_text(&config, "fpcc.ini", text.data, text.length, NULL))
        abort();
    AllowList *list = allow_list_new(&config.allow);
    if (!allow_covers(list, file, &(Function){.name = name}) || allow_covers(list, file, &(Function){.name = longer}))
        abort();
    allow_list_free(list);
    return 0;
}
