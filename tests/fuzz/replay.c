/* Feeds a corpus, kept as one line of hexadecimal per input, to a fuzz target. */
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/strlist.h"
#include "target.h"

#define CORPUS_LIMIT ((size_t)16 << 20)

static void replay(const char *hex)
{
    size_t size = strlen(hex) / 2;
    /* Of the exact size, so that the sanitizer sees any read past the end. */
    AUTO_FREE uint8_t *input = xmalloc(size);
    for (size_t i = 0; i < size; i++)
        input[i] = (uint8_t)strtoul((char[]){hex[2 * i], hex[2 * i + 1], '\0'}, NULL, 16);
    LLVMFuzzerTestOneInput(input, size);
}

int main(int argc, char **argv)
{
    AUTO_STRBUF corpus = {0};
    Error error = {.message = "give one corpus file"};
    if (argc != 2 || !file_read(argv[1], CORPUS_LIMIT, &corpus, &error)) {
        fprintf(stderr, "%s: %s\n", argv[argc - 1], error.message);
        return 2;
    }
    AUTO_STRLIST inputs = {0};
    strlist_add_split(&inputs, strbuf_text(&corpus), "\n");
    for (size_t i = 0; i < inputs.count; i++)
        replay(inputs.items[i]);
    printf("replayed %zu inputs\n", inputs.count);
    return inputs.count ? 0 : 1;
}
