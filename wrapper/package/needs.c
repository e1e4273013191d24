#include "package/needs.h"

#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/shell.h"
#include "base/text.h"
#include "binary/elf/linkage.h"
#include "package/libraries.h"
#include "package/recipes.h"
#include "policy/compiler.h"

typedef enum { APT, DNF, ZYPPER, PACMAN, APK, PACKAGE_MANAGER_COUNT } PackageManager;

// clang-format off
static const struct {
    const char *name;
    const char *mark; /* text in a binary that shows the need; NULL if every build has it */
    const char *packages[PACKAGE_MANAGER_COUNT];
} TOOLS[TOOL_COUNT] = {
    [TOOL_C] =        {"a C compiler", NULL, {"gcc libc6-dev", "gcc", "gcc", "gcc", "build-base"}},
    [TOOL_HEADERS] =  {"Python.h", NULL, {"python3-dev", "python3-devel", "python3-devel", "python", "python3-dev"}},
    [TOOL_CXX] =      {"a C++ compiler", "libstdc++", {"g++", "gcc-c++", "gcc-c++", "gcc", "g++"}},
    [TOOL_FORTRAN] =  {"a Fortran compiler", "_gfortran_",
                       {"gfortran", "gcc-gfortran", "gcc-fortran", "gcc-fortran", "gfortran"}},
    [TOOL_RUST] =     {"cargo", "/rustc", {"cargo", "cargo", "cargo", "rust", "cargo"}},
    [TOOL_PATCHELF] = {"patchelf", "$ORIGIN", {"patchelf", "patchelf", "patchelf", "patchelf", "patchelf"}},
};
// clang-format on

static const struct {
    const char *name, *program, *install;
} MANAGERS[PACKAGE_MANAGER_COUNT] = {
    [APT] = {"apt", "apt-get", "satisfy -y --no-install-recommends"},
    [DNF] = {"dnf", "dnf", "install -y"},
    [ZYPPER] = {"zypper", "zypper", "--non-interactive install"},
    [PACMAN] = {"pacman", "pacman", "-S --needed --noconfirm"},
    [APK] = {"apk", "apk", "add"},
};

static bool has_program(const char *name)
{
    AUTO_FREE char *path = path_find_program(name);
    return path != NULL;
}

static PackageManager own_manager(void)
{
    PackageManager manager = 0;
    while (manager < PACKAGE_MANAGER_COUNT && !has_program(MANAGERS[manager].program))
        manager++;
    return manager;
}

static void add_each_once(StrList *list, const StrList *more)
{
    for (size_t i = 0; i < more->count; i++)
        strlist_add_unique(list, more->items[i]);
}

void lack_add_tool(Lack *lack, BuildTool tool)
{
    PackageManager manager = own_manager();
    AUTO_STRLIST packages = {0};
    if (manager != PACKAGE_MANAGER_COUNT)
        strlist_add_split(&packages, TOOLS[tool].packages[manager], " ");
    strlist_add_unique(&lack->things, TOOLS[tool].name);
    add_each_once(&lack->packages, &packages);
}

void lack_add_program(Lack *lack, const char *name)
{
    if (!has_program(name) && strlist_add_unique(&lack->things, name))
        strlist_add_unique(&lack->packages, name);
}

void lack_add_packages(Lack *lack, const Config *config, const char *recipe, const char *thing)
{
    PackageManager manager = own_manager();
    const StrList *listed = recipe_values(config, recipe, RECIPE_PACKAGES);
    strlist_add_unique(&lack->things, thing);
    for (size_t i = 0; manager != PACKAGE_MANAGER_COUNT && i < listed->count; i++) {
        const char *word = listed->items[i], *labelled = text_after(word, MANAGERS[manager].name);
        if (labelled && *labelled == ':')
            strlist_add_unique(&lack->packages, labelled + 1);
        else if (manager == APT && !strchr(word, ':'))
            strlist_add_unique(&lack->packages, word);
    }
}

void lack_add_uninstalled(Lack *lack, const Config *config, const char *recipe, DpkgDatabase *dpkg)
{
    const StrList *listed = recipe_values(config, recipe, RECIPE_PACKAGES);
    for (size_t i = 0; i < listed->count && dpkg_is_in_use(); i++) {
        const char *name = listed->items[i];
        dpkg_read(dpkg);
        bool is_there = strchr(name, ':') != NULL;
        VECTOR_EACH (entry, &dpkg->entries)
            is_there = is_there || text_equal(entry->facts.name, name);
        if (!is_there && strlist_add_unique(&lack->packages, name))
            strlist_add_unique(&lack->things, name);
    }
}

static bool has_tool(BuildTool tool, const Config *config, const Interpreter *python)
{
    static const Language LANGUAGES[TOOL_COUNT] = {
        [TOOL_C] = LANGUAGE_C, [TOOL_CXX] = LANGUAGE_CXX, [TOOL_FORTRAN] = LANGUAGE_FORTRAN};
    if (tool == TOOL_RUST || tool == TOOL_PATCHELF)
        return has_program(TOOLS[tool].name);
    AUTO_FREE char *header = python ? path_join(python->include_directory, "Python.h") : NULL;
    AUTO_COMPILER compiler = {0};
    return tool == TOOL_HEADERS ? !header || access(header, F_OK) == 0
                                : compiler_for_language(&compiler, config, LANGUAGES[tool], &(Error){0});
}

/* The compiler echoes the name of a file that it does not find. */
static bool linker_finds(const Config *config, const char *library)
{
    AUTO_COMPILER compiler = {0};
    if (!compiler_for_language(&compiler, config, LANGUAGE_C, &(Error){0}))
        return false;
    AUTO_FREE char *option = xasprintf("-print-file-name=%s.so", library);
    AUTO_STRBUF path = {0};
    int status;
    return process_capture((char *[]){compiler.direct.items[0], option, NULL}, NULL, &path, &status, NULL) &&
           strchr(strbuf_text(&path), '/');
}

/* Without a recipe, only apt can show that there is such a package. Otherwise the source may bring the library along.
 */
static void add_development_files(Lack *lack, const Config *config, const char *library, const char *recipe)
{
    AUTO_FREE char *thing = xasprintf("the development files of %s", library);
    AUTO_FREE char *usual = xasprintf("%s-dev", library);
    AUTO_STRBUF facts = {0};
    int status;
    if (recipe_values(config, recipe, RECIPE_PACKAGES)->count) {
        lack_add_packages(lack, config, recipe, thing);
    } else if (process_capture((char *[]){"apt-cache", "show", "--", usual, NULL}, NULL, &facts, &status, NULL) &&
               facts.length) {
        strlist_add_unique(&lack->things, thing);
        strlist_add_unique(&lack->packages, usual);
    }
}

static void add_bundled_needs(StrList *libraries, ByteSpan bytes)
{
    Dynamic *dynamic = dynamic_read(bytes);
    for (size_t i = 0; dynamic && i < dynamic->needed.count; i++) {
        AUTO_FREE char *plain = library_file_name(dynamic->needed.items[i]);
        AUTO_FREE char *name = library_name(plain);
        if (!text_equal(plain, dynamic->needed.items[i]))
            strlist_add_unique(libraries, name);
    }
    dynamic_free(dynamic);
}

void lack_add_for_files(Lack *lack, const StrList *files, const StrList *supplied, const Config *config,
                        const Interpreter *python)
{
    bool is_needed[TOOL_COUNT] = {0};
    AUTO_STRLIST libraries = {0};
    for (size_t i = 0; i < files->count; i++) {
        AUTO(file_unmap) ByteSpan bytes = {0};
        if (!file_map(files->items[i], &bytes, NULL) || !bytes.size)
            continue;
        for (BuildTool tool = 0; tool < TOOL_COUNT; tool++) {
            const char *mark = TOOLS[tool].mark;
            is_needed[tool] = is_needed[tool] || !mark || memmem(bytes.data, bytes.size, mark, strlen(mark));
        }
        add_bundled_needs(&libraries, bytes);
    }
    for (BuildTool tool = 0; tool < TOOL_COUNT; tool++)
        if (is_needed[tool] && !has_tool(tool, config, python))
            lack_add_tool(lack, tool);
    for (size_t i = 0; i < libraries.count; i++) {
        AUTO_FREE char *recipe = recipe_of_library(config, libraries.items[i]);
        if (!strlist_contains(supplied, recipe) && !linker_finds(config, libraries.items[i]))
            add_development_files(lack, config, libraries.items[i], recipe);
    }
}

void lack_add_all(Lack *lack, const Lack *more)
{
    add_each_once(&lack->things, &more->things);
    add_each_once(&lack->packages, &more->packages);
    add_each_once(&lack->commands, &more->commands);
}

const char *sudo_prefix(void)
{
    return geteuid() ? "sudo " : "";
}

static char *install_command(PackageManager manager, const StrList *packages, const StrList *kept)
{
    const char *program = MANAGERS[manager].program, *install = MANAGERS[manager].install;
    if (manager != APT) {
        AUTO_FREE char *names = shell_join(packages);
        return xasprintf("%s%s %s %s", sudo_prefix(), program, install, names);
    }
    AUTO_STRLIST all = {0};
    strlist_add_all(&all, packages);
    strlist_add_all(&all, kept ?: &(StrList){0});
    AUTO_FREE char *list = strlist_join(&all, ", ");
    AUTO_FREE char *quoted = shell_quoted(list);
    return xasprintf("%s%s update && %s%s %s %s", sudo_prefix(), program, sudo_prefix(), program, install, quoted);
}

char *lack_command(const Lack *lack, const StrList *kept)
{
    PackageManager manager = own_manager();
    AUTO_STRLIST commands = {0};
    if (lack->packages.count && manager != PACKAGE_MANAGER_COUNT)
        strlist_add_owned(&commands, install_command(manager, &lack->packages, kept));
    strlist_add_all(&commands, &lack->commands);
    return commands.count ? strlist_join(&commands, " && ") : NULL;
}

void lack_free(Lack *lack)
{
    strlist_free(&lack->things);
    strlist_free(&lack->packages);
    strlist_free(&lack->commands);
}
