#include <stdlib.h>

#include "base/text.h"
#include "policy/command_line.h"
#include "policy/response.h"
#include "target.h"

static void expect_same_after_joining(const StrList *words)
{
    AUTO_FREE char *text = response_join(words->items);
    AUTO_STRLIST again = {0};
    response_split(text, strlen(text), &again);
    if (again.count != words->count)
        abort();
    for (size_t i = 0; i < again.count; i++)
        if (!text_equal(again.items[i], words->items[i]))
            abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_STRLIST words = {0};
    response_split((const char *)data, size, &words);
    if (!words.count)
        return 0;
    expect_same_after_joining(&words);

    /* The fuzzer must not have the machine's files read. */
    for (size_t i = 0; i < words.count; i++)
        if (words.items[i][0] == '@')
            words.items[i][0] = '_';
    AUTO_COMMAND_LINE line = command_line_parse(&words, NULL);
    AUTO_STRLIST arguments = {0};
    command_line_with(&line, &words, &arguments);
    if (arguments.count != 2 * words.count)
        abort();
    if (line.inputs.count) {
        AUTO_FREE char *output = command_line_output(&line, line.inputs.items);
        command_line_alone(&line, line.inputs.items, OPTION_SIDE_FILES, &(StrList){0}, &arguments);
    }
    return 0;
}
