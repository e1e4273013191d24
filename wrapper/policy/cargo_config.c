#include "policy/cargo_config.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#define FILE_LIMIT ((size_t)16 << 20)
#define KEY "build.rustc-wrapper"

/* Adds the name that ends at one of `ends`, without its quotes and spaces, and returns that end. */
static const char *add_name(StrBuf *name, const char *at, const char *ends)
{
    for (; *at && !strchr(ends, *at); at++)
        if (!strchr(" \t\r\"'", *at))
            strbuf_add_char(name, *at);
    return at;
}

/* Adds the string whose opening quote is at `at`, and returns what follows it. */
static const char *add_string(StrBuf *value, const char *at)
{
    char quote = *at++;
    for (; *at && *at != quote && *at != '\n'; at++) {
        if (quote == '"' && *at == '\\' && at[1])
            at++;
        strbuf_add_char(value, *at);
    }
    return *at == quote ? at + 1 : at;
}

/* Past the comma that ends a value of an inline table, or NULL. */
static const char *next_pair(const char *at)
{
    AUTO_STRBUF ignored = {0};
    for (int depth = 0; *at && *at != '\n' && *at != '#';) {
        depth += (*at == '[') - (*at == ']');
        if (*at == ',' && depth == 0)
            return at + 1;
        at = *at == '"' || *at == '\'' ? add_string(&ignored, at) : at + 1;
    }
    return NULL;
}

/* Looks at one `key = value`, or at each one of `build = { ... }`. */
static char *wrapper_on_line(const char *table, const char *at)
{
    while (at) {
        AUTO_STRBUF key = {0};
        strbuf_printf(&key, "%s%s", table, *table ? "." : "");
        at = add_name(&key, at, "=#\n");
        if (*at != '=')
            return NULL;
        at += 1 + strspn(at + 1, " \t");
        if (text_equal(strbuf_text(&key), KEY) && (*at == '"' || *at == '\'')) {
            StrBuf value = {0};
            add_string(&value, at);
            return strbuf_take(&value);
        }
        bool opens_build = *at == '{' && text_equal(strbuf_text(&key), "build");
        table = opens_build ? "build" : table;
        at = opens_build ? at + 1 : next_pair(at);
    }
    return NULL;
}

char *cargo_config_wrapper_in(const char *text)
{
    AUTO_STRBUF table = {0};
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += strspn(line, " \t\r\n");
        if (*line == '[') {
            strbuf_clear(&table);
            add_name(&table, line + 1, "]\n");
            continue;
        }
        char *wrapper = wrapper_on_line(strbuf_text(&table), line);
        if (wrapper)
            return wrapper;
    }
    return NULL;
}

/* A relative path counts from the directory above `folder`. */
static char *wrapper_in_folder(const char *folder)
{
    AUTO_FREE char *old_name = path_join(folder, "config");
    AUTO_FREE char *new_name = path_join(folder, "config.toml");
    AUTO_STRBUF text = {0};
    if (!file_read(old_name, FILE_LIMIT, &text, NULL) && !file_read(new_name, FILE_LIMIT, &text, NULL))
        return NULL;
    AUTO_FREE char *wrapper = cargo_config_wrapper_in(strbuf_text(&text));
    AUTO_FREE char *above = path_parent(folder);
    return wrapper && strchr(wrapper, '/') ? path_join(above, wrapper) : STEAL(wrapper);
}

static char *cargo_home(void)
{
    const char *named = env_value("CARGO_HOME"), *home = env_value("HOME");
    if (named)
        return xstrdup(named);
    return home ? path_join(home, ".cargo") : NULL;
}

char *cargo_config_wrapper(const char *directory)
{
    AUTO_FREE char *above = xstrdup(directory);
    for (char *end = above + strlen(above); end; end = strrchr(above, '/')) {
        *end = '\0';
        AUTO_FREE char *folder = xasprintf("%s/.cargo", above);
        char *wrapper = wrapper_in_folder(folder);
        if (wrapper)
            return wrapper;
    }
    AUTO_FREE char *home = cargo_home();
    return home ? wrapper_in_folder(home) : NULL;
}
