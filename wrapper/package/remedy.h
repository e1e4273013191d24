/* What to do about a failing function. */
#pragma once

#include "binary/verdict.h"
#include "package/source.h"

typedef struct {
    const char *advice; /* a string constant: one or two sentences, the same for the same remedy */
    char *command;      /* the one that rebuilds it, quoted for a shell, or NULL */
} Remedy;

/* `path` is the function's file, or NULL for the package's own code at large. */
Remedy remedy_for(const Package *package, const char *path, Cause cause);

/* Where the cause is CAUSE_PREBUILT, this names the library that remedy_for cannot. */
Remedy remedy_for_prebuilt(Prebuilt library);

/* For a few offenders in a file that was built with the flags. */
Remedy remedy_for_remnants(void);

/* The way past it, or NULL where that depends on the case. */
const char *advice_for_obstacle(Obstacle obstacle);

/* For the system's or conda's libraries at large, before a sample has shown which matter. */
Remedy remedy_for_libraries(bool any_fits_overlay);
Remedy remedy_for_libc(const Package *package);

/* For code that a sample blames. `package` is owners_identify's for `module`; generated code is a JIT's. */
Remedy remedy_for_blame(const Package *package, const char *module, bool is_generated, Cause cause);

/* The advice and its command in one line, as in JSON. */
char *remedy_text(const Remedy *remedy);

void remedy_free(Remedy *remedy);
#define AUTO_REMEDY AUTO(remedy_free) Remedy
