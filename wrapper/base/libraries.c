#include "base/libraries.h"

#include <unistd.h>

#include "base/process.h"
#include "base/text.h"

void missing_libraries(const char *program, StrList *missing)
{
    AUTO_STRLIST environment = {0};
    strlist_add(&environment, "LD_TRACE_LOADED_OBJECTS=1");
    strlist_add_argv(&environment, environ);
    AUTO_STRBUF listing = {0};
    int status;
    if (!process_capture((char *[]){(char *)program, NULL}, environment.items, &listing, &status, NULL))
        return;

    AUTO_STRLIST lines = {0};
    strlist_add_split(&lines, strbuf_text(&listing), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        char *verdict = strstr(lines.items[i], " => not found");
        if (verdict) {
            *verdict = '\0';
            strlist_add_unique(missing, text_trim(lines.items[i]));
        }
    }
}
