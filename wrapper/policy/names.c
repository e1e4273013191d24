#include "policy/names.h"

#include <ctype.h>

#include "base/memory.h"
#include "base/path.h"
#include "base/text.h"
#include "base/words.h"

/* The drivers of one toolchain, by language. */
static const char *const TOOLCHAINS[][LANGUAGE_FORTRAN + 1] = {
    {NULL, "cc", "c++", "gfortran"}, {NULL, "gcc", "g++", "gfortran"},     {NULL, "clang", "clang++", "flang"},
    {NULL, "c89", "c++", "f77"},     {NULL, "c99", "c++", "f95"},          {NULL, "icx", "icpx", "ifx"},
    {NULL, "emcc", "em++", NULL},    {NULL, "mpicc", "mpicxx", "mpifort"}, {NULL, NULL, "mpic++", "mpif90"},
    {NULL, NULL, NULL, "flang-new"},
};

static const struct {
    InputType type;
    const char *suffixes;
    const char *x_names;
} INPUT_TYPES[] = {
    {{INPUT_SOURCE, LANGUAGE_C}, "c m", "c objective-c"},
    {{INPUT_SOURCE, LANGUAGE_CXX},
     "cc cp cxx cpp CPP c++ C CC CXX C++ mm M cppm ccm cxxm c++m",
     "c++ c++-module objective-c++"},
    {{INPUT_HEADER, LANGUAGE_C}, "h", "c-header objective-c-header"},
    {{INPUT_HEADER, LANGUAGE_CXX},
     "hh H hp hxx hpp HPP h++ tcc",
     "c++-header c++-system-header c++-user-header c++-header-unit-header objective-c++-header"},
    {{INPUT_EXPANDED, LANGUAGE_C}, "i mi", "cpp-output objective-c-cpp-output objc-cpp-output"},
    {{INPUT_EXPANDED, LANGUAGE_CXX},
     "ii mii iim pcm pch ast",
     "c++-cpp-output c++-module-cpp-output objective-c++-cpp-output pcm ast"},
    {{INPUT_SOURCE, LANGUAGE_FORTRAN},
     "f for ftn fpp f90 f95 f03 f08 F FOR FTN FPP F90 F95 F03 F08",
     "f77 f77-cpp-input f95 f95-cpp-input"},
    {{INPUT_SOURCE, LANGUAGE_ASSEMBLER}, "S sx", "assembler-with-cpp"},
    {{INPUT_ASSEMBLER, LANGUAGE_ASSEMBLER}, "s", "assembler"},
    {{INPUT_OFFLOADED, LANGUAGE_CXX}, "cu hip", "cuda hip"},
};

const char *language_name(Language language)
{
    static const char *const names[] = {NULL, "c", "c++", "fortran", "assembler"};
    return names[language];
}

/* The length of `name` without a version ("-12", "12", "-12.2") or MinGW's thread model. */
static size_t unversioned_length(const char *name)
{
    size_t length = strlen(name);
    if (text_ends_with(name, "-posix") || text_ends_with(name, "-win32"))
        length -= strlen("-posix");
    size_t end = length;
    while (end && (isdigit((unsigned char)name[end - 1]) || name[end - 1] == '.'))
        end--;
    return end && end < length && name[end - 1] == '-' ? end - 1 : end;
}

typedef struct {
    Language language;
    size_t toolchain;
    size_t start, end; /* of the driver's own name, between the target and the version */
} DriverName;

static DriverName driver_ending_at(const char *name, size_t end)
{
    for (size_t row = 0; row < COUNT_OF(TOOLCHAINS); row++) {
        for (Language language = LANGUAGE_C; language <= LANGUAGE_FORTRAN; language++) {
            const char *stem = TOOLCHAINS[row][language];
            if (!stem || strlen(stem) > end)
                continue;
            size_t start = end - strlen(stem);
            if (text_starts_with(name + start, stem) && (start == 0 || name[start - 1] == '-'))
                return (DriverName){language, row, start, end};
        }
    }
    return (DriverName){0};
}

static DriverName driver_in(const char *name)
{
    if (name[0] == '-' || name[0] == '@')
        return (DriverName){0};
    DriverName whole = driver_ending_at(name, strlen(name));
    return whole.language ? whole : driver_ending_at(name, unversioned_length(name));
}

Language compiler_name_language(const char *name)
{
    return driver_in(name).language;
}

bool is_compiler_name(const char *name)
{
    return compiler_name_language(name) != LANGUAGE_NONE || text_equal(name, "rustc");
}

Language shim_name_language(const char *name)
{
    static const char *const names[] = {NULL, "fpcc", "fpc++", "fpfortran"};
    for (Language language = LANGUAGE_C; language <= LANGUAGE_FORTRAN; language++)
        if (text_equal(name, names[language]))
            return language;
    return LANGUAGE_NONE;
}

bool is_launcher_name(const char *name)
{
    return words_contain("ccache sccache buildcache distcc icecc", name);
}

char *compiler_sibling(const char *c_compiler, Language language)
{
    const char *name = path_base(c_compiler);
    DriverName driver = driver_in(name);
    const char *stem = driver.language == LANGUAGE_C ? TOOLCHAINS[driver.toolchain][language] : NULL;
    if (!stem)
        return NULL;
    return xasprintf("%.*s%s%s", (int)(name + driver.start - c_compiler), c_compiler, stem, name + driver.end);
}

InputType input_type(const char *path, const char *forced)
{
    /* Without -x, standard input can only be preprocessed, as C. */
    if (!forced && text_equal(path, "-"))
        forced = "c";
    const char *dot = strrchr(path_base(path), '.');
    for (size_t i = 0; i < COUNT_OF(INPUT_TYPES); i++)
        if (forced ? words_contain(INPUT_TYPES[i].x_names, forced)
                   : dot && words_contain(INPUT_TYPES[i].suffixes, dot + 1))
            return INPUT_TYPES[i].type;
    return (InputType){INPUT_OTHER, LANGUAGE_NONE};
}

bool is_language_of_x(const char *name)
{
    static const char OTHERS[] = "none ada adascil adawhy cl clcpp cobol d go hlsl ir java lto modula-2 rust";
    return input_type("", name).kind || words_contain(OTHERS, name) || strstr(name, "-cpp-output");
}
