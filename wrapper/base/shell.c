#include "base/shell.h"

#include <ctype.h>

#include "base/text.h"

bool shell_split(const char *text, StrList *words)
{
    AUTO_STRBUF word = {0};
    bool in_word = false;
    char quote = 0;
    for (; *text; text++) {
        if (!quote && isspace((unsigned char)*text)) {
            if (in_word)
                strlist_add_owned(words, strbuf_take(&word));
            in_word = false;
            continue;
        }
        in_word = true;
        if (*text == quote)
            quote = 0;
        else if (!quote && (*text == '\'' || *text == '"'))
            quote = *text;
        else if (*text == '\\' && text[1] && (!quote || (quote == '"' && strchr("\"\\$`", text[1]))))
            strbuf_add_char(&word, *++text);
        else
            strbuf_add_char(&word, *text);
    }
    if (in_word)
        strlist_add_owned(words, strbuf_take(&word));
    return !quote;
}

static bool is_plain(const char *word)
{
    for (const char *c = word; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("%+,-./:=@_", *c))
            return false;
    return *word != '\0';
}

void shell_quote(StrBuf *out, const char *word)
{
    if (is_plain(word)) {
        strbuf_add(out, word);
        return;
    }
    strbuf_add_char(out, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            strbuf_add(out, "'\\''");
        else
            strbuf_add_char(out, *word);
    }
    strbuf_add_char(out, '\'');
}

char *shell_quoted(const char *word)
{
    StrBuf out = {0};
    shell_quote(&out, word);
    return strbuf_take(&out);
}

char *shell_join(const StrList *words)
{
    StrBuf line = {0};
    for (size_t i = 0; i < words->count; i++) {
        if (i)
            strbuf_add_char(&line, ' ');
        shell_quote(&line, words->items[i]);
    }
    return strbuf_take(&line);
}
