/* What a build needs that this machine lacks, and the system's packages that supply it. */
#pragma once

#include "config/settings.h"
#include "package/dpkg.h"

/* A zeroed one lacks nothing. */
typedef struct {
    StrList things;   /* "a C compiler" */
    StrList packages; /* in the names of this machine's package manager; apt's may have versions and alternatives */
    StrList commands; /* for what no package supplies */
} Lack;

typedef enum { TOOL_C, TOOL_HEADERS, TOOL_CXX, TOOL_FORTRAN, TOOL_RUST, TOOL_PATCHELF, TOOL_COUNT } BuildTool;

void lack_add_tool(Lack *lack, BuildTool tool);

/* If it is not on PATH, and the package has its name. */
void lack_add_program(Lack *lack, const char *name);

/* Adds the `packages` of a recipe, for the sake of `thing`. */
void lack_add_packages(Lack *lack, const Config *config, const char *recipe, const char *thing);

/* Adds those of a recipe's `packages` that dpkg has not installed. */
void lack_add_uninstalled(Lack *lack, const Config *config, const char *recipe, DpkgDatabase *dpkg);

/*
 * Adds what is missing to build these files of a wheel again: compilers, and the development files of the bundled
 * libraries that they link to, but for those whose recipes are `supplied`. `python` is NULL where they are no modules.
 */
void lack_add_for_files(Lack *lack, const StrList *files, const StrList *supplied, const Config *config,
                        const Interpreter *python);

void lack_add_all(Lack *lack, const Lack *more);

/* One shell command that supplies it all, and leaves apt's `kept` packages, "NAME (= VERSION)", as they are; or NULL.
 */
char *lack_command(const Lack *lack, const StrList *kept);

/* "sudo " unless this is root. */
const char *sudo_prefix(void);

void lack_free(Lack *lack);
#define AUTO_LACK AUTO(lack_free) Lack
