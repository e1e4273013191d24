/* What a scanned file is part of. It decides how the file is grouped in a report and how it can be rebuilt. */
#pragma once

#include "python/interpreter.h"
#include "python/origin.h"

typedef enum {
    PACKAGE_NONE,         /* a file or plain archive that nothing claims */
    PACKAGE_DISTRIBUTION, /* installed in a Python environment */
    PACKAGE_INTERPRETER,  /* Python itself: the executable, libpython and lib-dynload */
    PACKAGE_SYSTEM,       /* one file in the directories of the system's package manager */
    PACKAGE_CONDA_FILE,   /* one file of a conda environment */
    PACKAGE_WHEEL,
    PACKAGE_DEB,
    PACKAGE_RPM,
    PACKAGE_CONDA,
    PACKAGE_KIND_COUNT,
} PackageKind;

/* Who decides what is installed in the place of a distribution or interpreter. */
typedef enum { MANAGER_USER, MANAGER_SYSTEM, MANAGER_CONDA, MANAGER_PYENV } Manager;

/* What the system's package manager says of a file. Every field is NULL where it says nothing. */
typedef struct {
    char *name;           /* "libssl3" */
    char *version;        /* "3.0.17-1~deb12u2" */
    char *architecture;   /* "amd64" */
    char *source;         /* "openssl" */
    char *source_version; /* that of the source package, which can differ */
} SystemPackage;

typedef struct {
    PackageKind kind;
    bool sources_are_gone;  /* the origin is a local path that no longer exists */
    bool origin_is_damaged; /* so no index is known to be its source */
    bool fits_overlay;      /* a library or Python of this machine that `fpcc rebuild --system` can build */
    char *label;            /* for people: "numpy 2.5.4", or a path */
    char *name;             /* of a distribution, wheel, interpreter or identified system file; else NULL */
    char *version;          /* likewise */
    char *python;           /* the interpreter that it belongs to or is built for; NULL if none was found */
    char *python_path;      /* the PYTHONPATH without which that one does not see it, as after --target; or NULL */
    char *conda_prefix;     /* the environment, if conda installed it there; else NULL */
    Installer installer;
    Manager manager;
    Origin origin;
    SystemPackage system; /* set by owners_identify alone, for a system file or the system's Python */
} Package;

/* Copies its strings; `name` and `version` may be NULL. */
Package *package_new(PackageKind kind, const char *label, const char *name, const char *version);
void package_free(Package *package);

/* Metadata is untrusted, and quoting does not stop an installer from reading a word as an option or a URL. */
bool package_names_are_plain(const Package *package);

void system_package_free(SystemPackage *package);

/* As in the JSON report. */
const char *package_kind_name(PackageKind kind);
