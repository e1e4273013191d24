#include "report/terminal.h"

#include <unistd.h>

#include "base/escape.h"
#include "base/text.h"

static bool takes_escapes(FILE *out)
{
    const char *terminal = env_value("TERM");
    return terminal && !text_equal(terminal, "dumb") && isatty(fileno(out));
}

static bool takes_colour(FILE *out)
{
    return !env_value("NO_COLOR") && takes_escapes(out);
}

bool terminal_redraws(void)
{
    return takes_escapes(stderr);
}

void print_styled(FILE *out, Style style, const char *format, ...)
{
    static const char *const codes[] = {
        [STYLE_BOLD] = "1", [STYLE_DIM] = "2", [STYLE_GOOD] = "32", [STYLE_WARNING] = "33", [STYLE_BAD] = "1;31"};
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);

    size_t leading = strspn(format, "\n");
    const char *trailing = format + strlen(format);
    while (trailing > format + leading && trailing[-1] == '\n')
        trailing--;
    text[strlen(text) - strlen(trailing)] = '\0';
    AUTO_FREE char *safe = printable(text + leading);
    if (style != STYLE_PLAIN && takes_colour(out))
        fprintf(out, "%.*s\033[%sm%s\033[0m%s", (int)leading, format, codes[style], safe, trailing);
    else
        fprintf(out, "%.*s%s%s", (int)leading, format, safe, trailing);
}

void print_error(const char *format, ...)
{
    AUTO_FREE char *text = FORMAT_ARGUMENTS(format);
    print_plain(stderr, "fpcc: %s\n", text);
}
