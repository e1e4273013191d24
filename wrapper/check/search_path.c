#include "check/search_path.h"

#include <ctype.h>
#include <elf.h>
#include <sys/utsname.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#define MUSL_PREFIX "ld-musl-"
#define MUSL_DEFAULT_PATH "/lib:/usr/local/lib:/usr/lib"
#define MUSL_PATH_FILE_LIMIT 65536

static const struct {
    uint16_t machine;
    const char *directory;
} MULTIARCH[] = {
    {EM_X86_64, "lib/x86_64-linux-gnu"},     {EM_386, "lib/i386-linux-gnu"},      {EM_AARCH64, "lib/aarch64-linux-gnu"},
    {EM_ARM, "lib/arm-linux-gnueabihf"},     {EM_RISCV, "lib/riscv64-linux-gnu"}, {EM_S390, "lib/s390x-linux-gnu"},
    {EM_PPC64, "lib/powerpc64le-linux-gnu"},
};

/* What $LIB may stand for: each distribution builds its own choice into the loader. */
static StrList library_directories(ElfTarget target)
{
    StrList names = {0};
    for (size_t i = 0; i < COUNT_OF(MULTIARCH); i++)
        if (MULTIARCH[i].machine == target.machine)
            strlist_add(&names, MULTIARCH[i].directory);
    strlist_add(&names, target.class == ELFCLASS64 ? "lib64" : "lib32");
    strlist_add(&names, "lib");
    return names;
}

/* What follows $NAME or ${NAME} at `text`, or NULL. */
static const char *after_token(const char *text, const char *name)
{
    if (*text != '$')
        return NULL;
    bool braced = text[1] == '{';
    const char *rest = text_after(text + 1 + braced, name);
    if (rest && braced)
        return *rest == '}' ? rest + 1 : NULL;
    return rest && !isalnum((unsigned char)*rest) && *rest != '_' ? rest : NULL;
}

static void add_expanded(StrList *directories, const char *text, const char *origin, const char *lib)
{
    struct utsname system;
    const char *tokens[][2] = {{"ORIGIN", origin}, {"LIB", lib}, {"PLATFORM", uname(&system) ? NULL : system.machine}};
    AUTO_STRBUF directory = {0};
    while (*text) {
        size_t i = 0;
        while (i < COUNT_OF(tokens) && !after_token(text, tokens[i][0]))
            i++;
        if (i == COUNT_OF(tokens)) {
            strbuf_add_char(&directory, *text++);
            continue;
        }
        if (!tokens[i][1])
            return;
        strbuf_add(&directory, tokens[i][1]);
        text = after_token(text, tokens[i][0]);
    }
    strlist_add_unique(directories, directory.length ? directory.data : ".");
}

void search_path_add(StrList *directories, const char *list, const char *origin, ElfTarget target)
{
    if (!list || !*list)
        return;
    AUTO_STRLIST libs = library_directories(target);
    AUTO_FREE char *copy = xstrdup(list);
    for (char *rest = copy, *entry; (entry = strsep(&rest, ":"));)
        for (size_t i = 0; i < libs.count; i++)
            add_expanded(directories, entry, origin, libs.items[i]);
}

bool loader_is_musl(const char *interpreter)
{
    return interpreter && text_starts_with(path_base(interpreter), MUSL_PREFIX);
}

void search_path_add_defaults(StrList *directories, const char *interpreter, ElfTarget target)
{
    if (!loader_is_musl(interpreter)) {
        search_path_add(directories, "/$LIB:/usr/$LIB", NULL, target);
        return;
    }
    const char *name = path_base(interpreter);
    AUTO_FREE char *path_file = xasprintf("/etc/%.*s.path", (int)strcspn(name, "."), name);
    AUTO_STRBUF text = {0};
    bool configured = file_read(path_file, MUSL_PATH_FILE_LIMIT, &text, NULL);
    strlist_add_split(directories, configured ? strbuf_text(&text) : MUSL_DEFAULT_PATH, ":\n");
}
