#include "policy/response.h"

#include <ctype.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"

/* A file that includes itself ends at one of these. The compiler will then have its own complaint. */
#define DEPTH_LIMIT 64
#define FILE_COUNT_LIMIT 2000
#define BYTE_LIMIT ((size_t)256 << 20)

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    size_t files;
    size_t bytes;
} Budget;

void response_split(const char *text, size_t length, StrList *words)
{
    const char *end = text + strnlen(text, length);
    if (end - text >= 3 && memcmp(text, BYTE_ORDER_MARK, 3) == 0)
        text += 3;
    AUTO_STRBUF word = {0};
    bool in_word = false;
    char quote = 0;
    for (; text < end; text++) {
        if (!quote && isspace((unsigned char)*text)) {
            if (in_word)
                strlist_add(words, strbuf_text(&word));
            strbuf_clear(&word);
            in_word = false;
            continue;
        }
        in_word = true;
        /* Unlike in a shell, a backslash escapes anything, also between single quotes. */
        if (*text == '\\' && text + 1 < end)
            strbuf_add_char(&word, *++text);
        else if (*text == quote)
            quote = 0;
        else if (!quote && (*text == '\'' || *text == '"'))
            quote = *text;
        else
            strbuf_add_char(&word, *text);
    }
    if (in_word)
        strlist_add(words, strbuf_text(&word));
}

char *response_join(char *const *words)
{
    StrBuf text = {0};
    for (; *words; words++) {
        strbuf_add_char(&text, '"');
        for (const char *c = *words; *c; c++) {
            if (*c == '"' || *c == '\\')
                strbuf_add_char(&text, '\\');
            strbuf_add_char(&text, *c);
        }
        strbuf_add(&text, "\"\n");
    }
    return strbuf_take(&text);
}

/* Even opening a named pipe would take it from the compiler. */
static bool read_within(Budget *budget, const char *path, StrBuf *text)
{
    struct stat status;
    if (!budget->files || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (size_t)status.st_size > budget->bytes || !file_read(path, budget->bytes, text, NULL))
        return false;
    budget->files--;
    budget->bytes -= text->length;
    return true;
}

static void expand(const char *argument, int depth, Budget *budget, StrList *words)
{
    AUTO_STRBUF text = {0};
    if (argument[0] != '@' || depth == DEPTH_LIMIT || !read_within(budget, argument + 1, &text)) {
        strlist_add(words, argument);
        return;
    }
    AUTO_STRLIST inner = {0};
    response_split(strbuf_text(&text), text.length, &inner);
    for (size_t i = 0; i < inner.count; i++)
        expand(inner.items[i], depth + 1, budget, words);
}

void response_expand(const char *argument, StrList *words)
{
    expand(argument, 0, &(Budget){FILE_COUNT_LIMIT, BYTE_LIMIT}, words);
}
