#include "policy/cargo_config.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "policy/toml.h"

#define FILE_LIMIT ((size_t)16 << 20)
#define FILE_COUNT_LIMIT 256

typedef struct {
    char *wrapper;
    StrList includes;
} CargoKeys;

static void keys_free(CargoKeys *keys)
{
    free(keys->wrapper);
    strlist_free(&keys->includes);
}

static void note_key(void *context, const char *key, const char *value)
{
    CargoKeys *keys = context;
    if (text_equal(key, "build.rustc-wrapper") && !keys->wrapper)
        keys->wrapper = xstrdup(value);
    else if (text_equal(key, "include") || text_equal(key, "include.path"))
        strlist_add(&keys->includes, value);
}

/* A bare name is looked up on PATH. */
static char *program_from(const char *base, const char *wrapper)
{
    return strchr(wrapper, '/') ? path_join(base, wrapper) : xstrdup(wrapper);
}

static char *wrapper_in_file(const char *path, int *files_left);

/* Includes count from `folder`, and the wrapper from `base`. */
static char *wrapper_in_text(const char *text, const char *folder, const char *base, int *files_left)
{
    AUTO(keys_free) CargoKeys keys = {0};
    toml_walk(text, note_key, &keys);
    char *wrapper = keys.wrapper ? program_from(base, keys.wrapper) : NULL;
    for (size_t i = keys.includes.count; i-- && !wrapper;) {
        AUTO_FREE char *included = path_join(folder, keys.includes.items[i]);
        wrapper = wrapper_in_file(included, files_left);
    }
    return wrapper;
}

static char *wrapper_in_file(const char *path, int *files_left)
{
    AUTO(file_unmap) ByteSpan bytes = {0};
    if (!*files_left || !file_map(path, &bytes, NULL) || !bytes.size || bytes.size > FILE_LIMIT)
        return NULL;
    --*files_left;
    AUTO_FREE char *text = xstrndup((const char *)bytes.data, bytes.size);
    AUTO_FREE char *folder = path_parent(path);
    AUTO_FREE char *above = path_parent(folder);
    return wrapper_in_text(text, folder, above, files_left);
}

static char *wrapper_in_folder(const char *folder)
{
    AUTO_FREE char *old_name = path_join(folder, "config");
    AUTO_FREE char *new_name = path_join(folder, "config.toml");
    return wrapper_in_file(access(old_name, F_OK) == 0 ? old_name : new_name, &(int){FILE_COUNT_LIMIT});
}

/* The value of --config is a file if there is one of that name, and else a line of TOML. */
static char *wrapper_in_option(const char *directory, const char *value)
{
    AUTO_FREE char *path = path_join(directory, value);
    int files_left = FILE_COUNT_LIMIT;
    return access(path, F_OK) == 0 ? wrapper_in_file(path, &files_left)
                                   : wrapper_in_text(value, directory, directory, &files_left);
}

static char *wrapper_in_arguments(const char *directory, const StrList *arguments)
{
    char *last = NULL;
    for (size_t i = 0; i < arguments->count && !text_equal(arguments->items[i], "--"); i++) {
        const char *word = arguments->items[i];
        const char *value = text_equal(word, "--config") ? arguments->items[++i] : text_after(word, "--config=");
        char *wrapper = value ? wrapper_in_option(directory, value) : NULL;
        if (wrapper) {
            free(last);
            last = wrapper;
        }
    }
    return last;
}

static char *cargo_home(const char *directory)
{
    const char *named = env_value("CARGO_HOME"), *home = env_value("HOME");
    if (named)
        return path_join(directory, named);
    return home ? path_join(home, ".cargo") : NULL;
}

static char *wrapper_in_files(const char *directory)
{
    AUTO_FREE char *above = xstrdup(directory);
    for (char *end = above + strlen(above); end; end = strrchr(above, '/')) {
        *end = '\0';
        AUTO_FREE char *folder = xasprintf("%s/.cargo", above);
        char *wrapper = wrapper_in_folder(folder);
        if (wrapper)
            return wrapper;
    }
    AUTO_FREE char *home = cargo_home(directory);
    return home ? wrapper_in_folder(home) : NULL;
}

char *cargo_config_wrapper(const char *directory, const StrList *arguments)
{
    char *wrapper = wrapper_in_arguments(directory, arguments);
    const char *variable = getenv("CARGO_BUILD_RUSTC_WRAPPER");
    if (wrapper)
        return wrapper;
    return variable ? program_from(directory, variable) : wrapper_in_files(directory);
}
