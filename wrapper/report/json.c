#include "report/json.h"

#include <inttypes.h>

#include "base/strbuf.h"
#include "base/text.h"

json_t *json_text(const char *text)
{
    if (!text)
        return json_null();
    json_t *valid = json_string(text);
    if (valid)
        return valid;
    AUTO_STRBUF repaired = {0};
    while (*text) {
        size_t length = utf8_length(text);
        if (length)
            strbuf_add_bytes(&repaired, text, length);
        else
            strbuf_add(&repaired, "\xef\xbf\xbd");
        text += length ? length : 1;
    }
    return json_string(strbuf_text(&repaired));
}

json_t *json_text_list(const StrList *list)
{
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, json_text(list->items[i]));
    return array;
}

json_t *json_address(uint64_t address)
{
    return json_sprintf("0x%" PRIx64, address);
}

void json_print(FILE *out, json_t *document)
{
    json_dumpf(document, out, JSON_INDENT(1) | JSON_REAL_PRECISION(10));
    fputc('\n', out);
    json_decref(document);
}
