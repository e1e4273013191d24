/*
 * Stands for an interpreter. Prints its names, opens each argument as a module, then prints its libraries, environment
 * and maps. The argument "-" waits for a line, "-close" unloads the latest module, "-iconv" makes libc load a gconv
 * module, "+PATH" opens a module in a new namespace, and "@PATH" looks for a file from the program's own directory.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <iconv.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

static void show(const char *label, const char *path)
{
    FILE *file = fopen(path, "r");
    fputs(label, stdout);
    for (int c; (c = getc(file)) != EOF;)
        putchar(c);
    fclose(file);
}

static int show_object(struct dl_phdr_info *object, size_t size, void *data)
{
    (void)size, (void)data;
    printf("object %s\n", object->dlpi_name);
    return 0;
}

static void *open_module(const char *name)
{
    void *module = *name == '+' ? dlmopen(LM_ID_NEWLM, name + 1, RTLD_NOW) : dlopen(name, RTLD_NOW);
    struct link_map *map;
    Dl_info place;
    char origin[PATH_MAX];
    if (module && dlinfo(module, RTLD_DI_LINKMAP, &map) == 0 && dlinfo(module, RTLD_DI_ORIGIN, origin) == 0 &&
        dladdr(map->l_ld, &place))
        printf("opened %s\norigin %s\ndladdr %s\n", map->l_name, origin, place.dli_fname);
    else
        printf("failed %s\n", dlerror());
    return module;
}

static void look_beside_self(const char *name)
{
    char path[2 * PATH_MAX] = "";
    if (readlink("/proc/self/exe", path, PATH_MAX) > 0)
        snprintf(strrchr(path, '/') + 1, PATH_MAX, "%s", name);
    printf("%s %s\n", access(path, R_OK) == 0 ? "found" : "lost", name);
}

/* As runtimes do that do not ask libc. */
static unsigned long page_size_from_stack(void)
{
    char **end = environ;
    while (*end)
        end++;
    const ElfW(auxv_t) *vector = (const ElfW(auxv_t) *)(end + 1);
    while (vector->a_type != AT_NULL && vector->a_type != AT_PAGESZ)
        vector++;
    return vector->a_un.a_val;
}

int main(int argc, char **argv)
{
    printf("argv0 %s\n", argv[0]);
    show("comm ", "/proc/self/comm");
    printf("execfn %s\npage %lu\n", (const char *)getauxval(AT_EXECFN), page_size_from_stack());
    void *module = NULL;
    for (int i = 1; i < argc; i++) {
        printf("argument %s\n", argv[i]);
        if (strcmp(argv[i], "-") == 0) {
            puts("waiting");
            fflush(stdout);
            getchar();
        } else if (strcmp(argv[i], "-close") == 0) {
            dlclose(module);
        } else if (strcmp(argv[i], "-iconv") == 0) {
            printf("iconv %d\n", iconv_open("UTF-8", "EUC-JP") != (iconv_t)-1);
        } else if (*argv[i] == '@') {
            look_beside_self(argv[i] + 1);
        } else {
            module = open_module(argv[i]);
        }
    }
    dl_iterate_phdr(show_object, NULL);
    for (char **variable = environ; *variable; variable++)
        printf("variable %s\n", *variable);
    show("", "/proc/self/maps");
    return 0;
}
