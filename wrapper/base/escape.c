#include "base/escape.h"

#include "base/text.h"

/* The length of the character at `text`, or 0 if showing it could steer a terminal or hide other text. */
static size_t visible_length(const char *text)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t length = utf8_length(text);
    switch (length) {
    case 1:
        return bytes[0] >= 0x20 && bytes[0] != 0x7f;
    case 2:
        return bytes[0] == 0xc2 && bytes[1] < 0xa0 ? 0 : length;
    case 3: {
        unsigned code = (bytes[0] & 0x0fU) << 12 | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU);
        bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
        return reorders || code >= 0xfffe ? 0 : length;
    }
    default:
        return length;
    }
}

/* Adds the first character of `text` and returns the rest. */
static const char *add_visibly(StrBuf *out, const char *text)
{
    size_t length = visible_length(text);
    if (!length) {
        strbuf_printf(out, "\\x%02x", (unsigned char)*text);
        return text + 1;
    }
    strbuf_add_bytes(out, text, length);
    return text + length;
}

void escape_terminal(StrBuf *out, const char *text)
{
    while (*text)
        text = add_visibly(out, text);
}

char *printable(const char *text)
{
    StrBuf out = {0};
    escape_terminal(&out, text);
    return strbuf_take(&out);
}

void escape_xml(StrBuf *out, const char *text)
{
    static const char special[] = "&<>\"'\n";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;", "&#10;"};
    while (*text) {
        const char *found = strchr(special, *text);
        if (found) {
            strbuf_add(out, entities[found - special]);
            text++;
        } else {
            text = add_visibly(out, text);
        }
    }
}

static size_t plain_length_in_json(const char *text)
{
    const char *at = text;
    while (*at >= ' ' && *at < 0x7f && *at != '"' && *at != '\\')
        at++;
    return (size_t)(at - text);
}

void escape_json(StrBuf *out, const char *text)
{
    strbuf_add_char(out, '"');
    while (*text) {
        size_t plain = plain_length_in_json(text);
        strbuf_add_bytes(out, text, plain);
        text += plain;
        if (!*text)
            break;
        size_t length = utf8_length(text);
        if (!length) {
            strbuf_add(out, "\\ufffd");
        } else if ((unsigned char)*text < 0x20 || *text == 0x7f) {
            strbuf_printf(out, "\\u%04x", *text);
        } else {
            if (*text == '"' || *text == '\\')
                strbuf_add_char(out, '\\');
            strbuf_add_bytes(out, text, length);
        }
        text += length ? length : 1;
    }
    strbuf_add_char(out, '"');
}

void escape_glob(StrBuf *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("*?[]\\", *text))
            strbuf_add_char(out, '\\');
        strbuf_add_char(out, *text);
    }
}
