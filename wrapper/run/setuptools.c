#include "run/setuptools.h"

#include <ctype.h>

#include "base/strbuf.h"
#include "base/text.h"

typedef struct {
    const char *header;
    const char *key;
    const char *value;
    bool written;
} Setting;

static bool sets_key(const char *line, const char *key)
{
    for (; *key; key++, line++)
        if ((*line == '-' ? '_' : tolower((unsigned char)*line)) != *key)
            return false;
    line += strspn(line, " \t");
    return *line == '=' || *line == ':';
}

/* Python's parser refuses a section or key that comes twice, so ours go into the user's sections. */
char *setuptools_forcing_config(const char *users_text, const char *stamp)
{
    AUTO_FREE char *objects = xasprintf("build/temp.fpcc-%s", stamp);
    Setting settings[] = {{"[build]", "force", "1", false}, {"[build_clib]", "build_temp", objects, false}};
    Setting *open = NULL;
    StrBuf out = {0};
    for (const char *line = users_text;;) {
        const char *start = line + strspn(line, " \t");
        if (open && (*start == '[' || !*line)) {
            strbuf_printf(&out, "%s = %s\n", open->key, open->value);
            open->written = true;
            open = NULL;
        }
        if (!*line)
            break;
        size_t length = strcspn(line, "\n");
        if (!open || !sets_key(start, open->key))
            strbuf_printf(&out, "%.*s\n", (int)length, line);
        for (size_t i = 0; i < COUNT_OF(settings); i++)
            if (text_starts_with(start, settings[i].header))
                open = &settings[i];
        line += length + (line[length] == '\n');
    }
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (!settings[i].written)
            strbuf_printf(&out, "%s\n%s = %s\n", settings[i].header, settings[i].key, settings[i].value);
    return strbuf_take(&out);
}
