/* What a program's or a source file's name says about it. */
#pragma once

#include <stdbool.h>

typedef enum { LANGUAGE_NONE, LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_FORTRAN, LANGUAGE_ASSEMBLER } Language;

/* "c", "c++", "fortran", "assembler"; NULL for none. */
const char *language_name(Language language);

/* The language of a compiler's base name, such as "cc" or "aarch64-linux-gnu-g++-12"; none for any other program. */
Language compiler_name_language(const char *name);

/* Whether the shim stands in for a program of this name. */
bool is_compiler_name(const char *name);

/* The language of "fpcc", "fpc++" and "fpfortran"; none for any other name. */
Language shim_name_language(const char *name);

/* Whether a base name is that of a program that takes a compiler as its first argument: ccache, distcc, ... */
bool is_launcher_name(const char *name);

/* The driver for `language` that belongs to a C compiler: "/opt/gcc-12" gives "/opt/g++-12". NULL if none is known. */
char *compiler_sibling(const char *c_compiler, Language language);

typedef enum {
    INPUT_OTHER,     /* for the linker, or of a kind that takes no code generation flags */
    INPUT_SOURCE,    /* goes through the compiler proper, or at least its preprocessor */
    INPUT_HEADER,    /* to be precompiled */
    INPUT_EXPANDED,  /* a source that has been preprocessed or parsed */
    INPUT_ASSEMBLER, /* goes straight to the assembler */
    INPUT_OFFLOADED, /* CUDA or HIP: compiled both for the host and for a GPU */
} InputKind;

typedef struct {
    InputKind kind;
    Language language;
} InputType;

/* `forced` is the value of the -x in effect, or NULL. */
InputType input_type(const char *path, const char *forced);

/* Whether GCC or Clang takes `name` after -x. */
bool is_language_of_x(const char *name);
