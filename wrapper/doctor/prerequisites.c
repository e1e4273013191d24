/* What the rebuilds need and this machine lacks, judged by what the installed binaries were made with. */
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "doctor/coverage.h"
#include "doctor/topics.h"

enum { APT, DNF, ZYPPER, PACMAN, APK, PACKAGE_MANAGERS };

static const struct {
    const char *program;
    const char *install;
} MANAGERS[PACKAGE_MANAGERS] = {
    [APT] = {"apt-get", "install -y"},
    [DNF] = {"dnf", "install -y"},
    [ZYPPER] = {"zypper", "--non-interactive install"},
    [PACMAN] = {"pacman", "-S --needed --noconfirm"},
    [APK] = {"apk", "add"},
};

typedef enum { NEED_C, NEED_CXX, NEED_FORTRAN, NEED_RUST, NEED_HEADERS, NEED_BLAS, NEED_COUNT } Need;

static const struct {
    const char *name;
    const char *mark; /* text in a binary that shows the need */
    const char *packages[PACKAGE_MANAGERS];
} NEEDS[NEED_COUNT] = {
    [NEED_C] = {"a C compiler", NULL, {"gcc libc6-dev", "gcc", "gcc", "gcc", "build-base"}},
    [NEED_CXX] = {"a C++ compiler", "libstdc++", {"g++", "gcc-c++", "gcc-c++", "gcc", "g++"}},
    [NEED_FORTRAN] = {"a Fortran compiler",
                      "_gfortran_",
                      {"gfortran", "gcc-gfortran", "gcc-fortran", "gcc-fortran", "gfortran"}},
    [NEED_RUST] = {"cargo", "/rustc", {"cargo", "cargo", "cargo", "rust", "cargo"}},
    [NEED_HEADERS] = {"Python.h", NULL, {"python3-dev", "python3-devel", "python3-devel", "python", "python3-dev"}},
    [NEED_BLAS] = {"OpenBLAS",
                   NULL,
                   {"libopenblas-dev pkg-config", "openblas-devel pkgconf-pkg-config", "openblas-devel pkg-config",
                    "openblas pkgconf", "openblas-dev pkgconf"}},
};

static bool has_program(const char *name)
{
    AUTO_FREE char *path = path_find_program(name);
    return path != NULL;
}

static bool has_module(const char *name)
{
    AUTO_STRBUF output = {0};
    int status;
    return process_capture((char *[]){"pkg-config", "--exists", (char *)name, NULL}, NULL, &output, &status, NULL) &&
           status == 0;
}

static bool is_met(Need need, const Config *config, const Interpreter *python)
{
    AUTO_FREE char *header = path_join(python->include_directory, "Python.h");
    switch (need) {
    case NEED_C:
        return has_compiler(config, LANGUAGE_C);
    case NEED_CXX:
        return has_compiler(config, LANGUAGE_CXX);
    case NEED_FORTRAN:
        return has_compiler(config, LANGUAGE_FORTRAN);
    case NEED_RUST:
        return has_program("cargo");
    case NEED_HEADERS:
        return access(header, F_OK) == 0;
    default:
        return has_module("openblas") || has_module("flexiblas");
    }
}

static bool file_mentions(const char *path, const char *text)
{
    AUTO(file_unmap) ByteSpan bytes = {0};
    return file_map(path, &bytes, NULL) && bytes.size && memmem(bytes.data, bytes.size, text, strlen(text));
}

static bool group_has_need(const Group *group, Need need)
{
    if (!NEEDS[need].mark)
        return need != NEED_BLAS || group_bundles_blas(group);
    VECTOR_EACH (file, &group->files)
        if (!(*file)->bundled && file_mentions((*file)->path, NEEDS[need].mark))
            return true;
    return false;
}

static void prescribe_packages(Diagnosis *diagnosis, const bool missing[NEED_COUNT])
{
    size_t manager = 0;
    while (manager < PACKAGE_MANAGERS && !has_program(MANAGERS[manager].program))
        manager++;
    if (manager == PACKAGE_MANAGERS)
        return;
    AUTO_STRLIST packages = {0};
    for (Need need = 0; need < NEED_COUNT; need++)
        if (missing[need])
            strlist_add_unique(&packages, NEEDS[need].packages[manager]);
    if (!packages.count)
        return;
    const char *sudo = geteuid() == 0 ? "" : "sudo ";
    AUTO_FREE char *names = strlist_join(&packages, " ");
    AUTO_STRBUF command = {0};
    if (manager == APT)
        strbuf_printf(&command, "%sapt-get update && ", sudo);
    strbuf_printf(&command, "%s%s %s %s", sudo, MANAGERS[manager].program, MANAGERS[manager].install, names);
    Step *step = prescribe(diagnosis, command.data, "Install what the rebuilds need");
    if (missing[NEED_RUST])
        strlist_add(&step->warnings, "a system's cargo is often too old for current packages; rustup has the newest.");
}

void examine_prerequisites(Diagnosis *diagnosis, const Config *config, const Interpreter *python,
                           const ScanResults *results)
{
    bool missing[NEED_COUNT] = {0};
    for (Need need = 0; need < NEED_COUNT; need++) {
        if (is_met(need, config, python))
            continue;
        AUTO_STRLIST users = {0};
        VECTOR_EACH (group, &results->groups)
            if (group->package->kind == PACKAGE_DISTRIBUTION && group_needs_rebuild(group) &&
                group_has_need(group, need))
                strlist_add(&users, group->package->name);
        missing[need] = users.count != 0;
        AUTO_FREE char *names = name_some(&users);
        if (missing[need])
            advise(observe(diagnosis, HEALTH_WARN, "prerequisite", "build tools", "%s is missing, to rebuild %s",
                           NEEDS[need].name, names),
                   "Install it first.");
    }
    prescribe_packages(diagnosis, missing);
}
