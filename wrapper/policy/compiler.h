/* Finding the real compiler behind the shim, without ever finding the shim again. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/strlist.h"
#include "config/config.h"
#include "policy/names.h"

/* Every build of the shim has this text in an ELF note near its start. */
#define SHIM_MARK "fpcc compiler shim"

/* Set for the real compiler: the identities of the compilers that the shims above this process have started. */
#define CALLERS_VARIABLE "FPCC_CALLERS"

typedef struct {
    StrList command;   /* what to run: any launchers, then the compiler */
    StrList direct;    /* the compiler without launchers; the first word is its path */
    StrList arguments; /* the options that came with a configured compiler, to go before the build's own */
    Language language; /* the driver's own */
    bool has_launcher;
    uint64_t identity; /* changes with the compiler's path, size and time */
} Compiler;

/* Whether `path` is the shim: this one, a copy, or another install's. */
bool file_is_shim(const char *path);

/* The first program called `name` on PATH that is neither the shim nor a launcher's link, or NULL. */
char *compiler_on_path(const char *name);

/* What fpcc, fpc++ or fpfortran stands for. Free the compiler even on failure, here and below. */
bool compiler_for_language(Compiler *compiler, const Config *config, Language language, Error *error);

/* What the shim stands for when it is started under a compiler's name: the next program of that name on PATH. */
bool compiler_behind_name(Compiler *compiler, const char *name, Error *error);

/* How many of the NULL-terminated `words` name a compiler: 2 for "ccache gcc -c a.c", 0 for "-c a.c". */
size_t compiler_word_count(char *const *words);

/* The compiler that the first `count` words name, as in "ccache gcc" or "gcc -pthread". */
bool compiler_from_words(Compiler *compiler, const Config *config, char *const *words, size_t count, Error *error);

/* The value of CALLERS_VARIABLE for a process that runs `compiler`. */
char *compiler_callers(const Compiler *compiler);

void compiler_free(Compiler *compiler);
#define AUTO_COMPILER AUTO(compiler_free) Compiler
