#include "package/remedy.h"

#include <stdlib.h>

#include "base/text.h"
#include "package/commands.h"
#include "package/libraries.h"
#include "package/paths.h"

/* Causes that no rebuild cures, whoever ships the file. */
static const char *const BY_CAUSE[CAUSE_COUNT] = {
    [CAUSE_ASSEMBLY] = "This is hand-written assembly, no rebuild helps. Give it a frame in its source, or allow it.",
    [CAUSE_INLINE_ASSEMBLY] = "Inline assembly takes the frame register, no rebuild helps. Change it, or allow it.",
    [CAUSE_BITCODE] = "An LTO object holds no machine code yet. Check the file that it is linked into.",
    [CAUSE_UNSUPPORTED_ARCH] = "fpcc cannot judge this architecture. Leave the file out, or allow it.",
    [CAUSE_UNREADABLE] = "This code could not be followed. Read it with objdump -d, and allow it if it is sound.",
};

#define UNNAMED                                                                                                        \
    "The rest of the file has frame pointers, so this came from a static library, a stale object or assembly. "
#define LINKED_IN(library) "This is " library ", linked in from a static library that came compiled: no rebuild helps. "
#define LINK_DYNAMICALLY(option) "Link without " option ", or with a build of it that has frame pointers, or allow it."

static const char *const BY_LIBRARY[PREBUILT_COUNT] = {
    [PREBUILT_OTHER] = UNNAMED "Rebuild that from clean under `fpcc run` and link again, or allow it.",
    [PREBUILT_LIBSTDCXX] = LINKED_IN("libstdc++") LINK_DYNAMICALLY("-static-libstdc++"),
    [PREBUILT_LIBCXX] = LINKED_IN("libc++") LINK_DYNAMICALLY("-static-libstdc++"),
    [PREBUILT_LIBC] = LINKED_IN("libc") LINK_DYNAMICALLY("-static"),
    [PREBUILT_LIBGCC] = LINKED_IN("libgcc") "Use a compiler that was itself built with frame pointers, or allow it.",
    [PREBUILT_LIBGFORTRAN] = LINKED_IN("libgfortran") LINK_DYNAMICALLY("-static-libgfortran"),
    [PREBUILT_LIBGOMP] = LINKED_IN("libgomp") LINK_DYNAMICALLY("-static"),
    [PREBUILT_SANITIZER] = LINKED_IN("the sanitizer runtime") "Build without -fsanitize, or allow it.",
    [PREBUILT_RUST_STD] =
        LINKED_IN("Rust's std") "Use rustup's Rust 1.79 or later, whose std has frame pointers, or allow it.",
};

#define SYSTEMS_WITH_FRAMES "Fedora 38 and Ubuntu 24.04, and later ones, keep frame pointers."

/* Where there is no command. */
static const char *const BY_KIND[PACKAGE_KIND_COUNT] = {
    [PACKAGE_NONE] = "Rebuild it from clean with frame pointers: put `fpcc run` before its build command.",
    [PACKAGE_SYSTEM] =
        "It belongs to a system package: allow it, or rebuild that package under `fpcc run`. " SYSTEMS_WITH_FRAMES,
    [PACKAGE_CONDA_FILE] = "It belongs to a conda package. Run `fpcc rebuild` in its environment, or allow it.",
    /* No command: the project of this name on an index may be a stranger's. */
    [PACKAGE_WHEEL] = "Put `fpcc run` before the command that builds this wheel. If it came from an index, install it "
                      "from there and run `fpcc rebuild`.",
    [PACKAGE_DEB] = "Rebuild it in its source package's tree: `fpcc run dpkg-buildpackage -b`.",
    [PACKAGE_RPM] = "Rebuild it from its source package: `fpcc run rpmbuild --rebuild` and the .src.rpm.",
    [PACKAGE_CONDA] = "Build its recipe again, with `fpcc run` before conda-build or rattler-build.",
};

static const char *const BEFORE_COMMAND[PACKAGE_KIND_COUNT] = {
    [PACKAGE_DISTRIBUTION] = "Rebuild it with frame pointers; `fpcc rebuild --undo` takes that back:",
    [PACKAGE_INTERPRETER] = "Use Python 3.15 or later, which keeps frame pointers. Or build a private copy of this one "
                            "with them, and run your program under `fpcc exec`:",
    [PACKAGE_SYSTEM] = "It belongs to a system package. Allow it, or build a private copy with frame pointers, and run "
                       "your program under `fpcc exec`:",
};

static const char BUNDLED[] =
    "The wheel bundles this library ready-made. Build it from its source of the same version:";
static const char BUNDLED_IN_FILE[] = "The wheel bundles this library ready-made, so a build of the wheel does not "
                                      "compile it. Build the library under `fpcc run` first, or allow it.";

// NOLINTBEGIN(bugprone-suspicious-missing-comma): long sentences
/* What the reason of a step does not say already. */
static const char *const BY_OBSTACLE[OBSTACLE_COUNT] = {
    [OBSTACLE_UNOWNED] = "Install it again from its source, with `fpcc run` before the command.",
    [OBSTACLE_NOT_INSTALLED] = "Run `fpcc rebuild` with the --python, and any PYTHONPATH, under which it is imported.",
    [OBSTACLE_MANAGED] = "The system's package manager looks after this copy. Install it in a venv, and run `fpcc "
                         "rebuild` there.",
    [OBSTACLE_CONDA] = "conda installed it elsewhere. Run `fpcc rebuild` in that environment, or build its conda "
                       "recipe under `fpcc run`.",
    [OBSTACLE_READ_ONLY] = "Run this as the owner of the environment.",
    [OBSTACLE_NO_SOURCE] = "If you have its source, give it to `fpcc rebuild --source NAME=WHERE`; or have its makers "
                           "build it under `fpcc run`.",
    [OBSTACLE_REFUSED] = "Give your installer its credentials, or give the source to --source NAME=WHERE.",
    [OBSTACLE_UNPROVEN_SOURCE] = "Give the right source to --source NAME=WHERE.",
    [OBSTACLE_NEEDS_SYSTEM] = "It is the system's. Add --system to rebuild it into an overlay, for `fpcc exec`.",
    [OBSTACLE_NOT_CHOSEN] =
        "It is not needed for the target, or gains too little for its build. Name it to rebuild it.",
    [OBSTACLE_REBUILT] = "It is rebuilt, but its build takes this code ready-made or gets past fpcc. Allow it.",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

const char *advice_for_obstacle(Obstacle obstacle)
{
    return BY_OBSTACLE[obstacle];
}

static const char FOR_PYTHON[] =
    "Move to Python 3.15 or later, which keeps frame pointers. Or build this version under `fpcc run`, with "
    "--enable-optimizations --with-lto: without them Python is slower.";

static const char *advice_without_command(const Package *package, Obstacle obstacle)
{
    return package->kind == PACKAGE_DISTRIBUTION  ? BY_OBSTACLE[obstacle]
           : package->kind == PACKAGE_INTERPRETER ? FOR_PYTHON
                                                  : BY_KIND[package->kind];
}

static bool has_library_inside(const Package *package, const char *path)
{
    AUTO_STRLIST inside =
        path && package->kind == PACKAGE_DISTRIBUTION ? libraries_linked_into(NULL, path) : (StrList){0};
    return inside.count;
}

Remedy remedy_for(const Package *package, const char *path, Cause cause)
{
    if (BY_CAUSE[cause])
        return (Remedy){BY_CAUSE[cause], NULL};
    FileSource source = source_of(package, path);
    if (source.obstacle == OBSTACLE_REBUILT)
        return (Remedy){BY_OBSTACLE[OBSTACLE_REBUILT], NULL};
    char *command = command_line_for_package(package, path);
    if (source.route == ROUTE_CONDA)
        return (Remedy){package->kind == PACKAGE_INTERPRETER
                            ? "Use conda's Python 3.15 or later, which keeps frame pointers. Or rebuild this one:"
                            : "It belongs to a conda package. Rebuild that from its recipe:",
                        command};
    if (path && package_bundles(package, path))
        return (Remedy){command ? BUNDLED : BUNDLED_IN_FILE, command};
    if (command && has_library_inside(package, path))
        return (Remedy){"It has a library linked in. Build that from its source of the same version, then the module:",
                        command};
    if (cause == CAUSE_PREBUILT && source.route == ROUTE_DISTRIBUTION)
        return (Remedy){UNNAMED "Its own build may compile that; if you have just rebuilt it, allow this instead:",
                        command};
    if (cause == CAUSE_PREBUILT) {
        free(command);
        return remedy_for_prebuilt(PREBUILT_OTHER);
    }
    return (Remedy){command ? BEFORE_COMMAND[package->kind] : advice_without_command(package, source.obstacle),
                    command};
}

Remedy remedy_for_prebuilt(Prebuilt library)
{
    return (Remedy){BY_LIBRARY[prebuilt_name(library) ? library : PREBUILT_OTHER], NULL};
}

Remedy remedy_for_remnants(void)
{
    return (Remedy){"The rest has frame pointers, so a rebuild is unlikely to help. `fpcc check --python` names these; "
                    "they matter only if your program spends time there.",
                    NULL};
}

Remedy remedy_for_libraries(bool any_fits_overlay)
{
    if (any_fits_overlay)
        return (Remedy){"If your program spends time there, use `fpcc rebuild --system` and `fpcc exec`, or --allow.",
                        NULL};
    return (Remedy){
        "They matter only where your program spends time: `fpcc sample` names those, and --allow excuses them.", NULL};
}

Remedy remedy_for_libc(const Package *package)
{
    if (route_needs_system(source_of(package, NULL).route))
        return remedy_for_libraries(true);
    return (Remedy){"Excuse it with --allow when you sample. " SYSTEMS_WITH_FRAMES, NULL};
}

Remedy remedy_for_blame(const Package *package, const char *module, bool is_generated, Cause cause)
{
    if (text_equal(module, "[unrecorded]"))
        return (Remedy){"Sample the program itself, or record with --call-graph dwarf, to see which function this is.",
                        NULL};
    if (is_generated)
        return (Remedy){"Have its compiler keep frame pointers (Java: -XX:+PreserveFramePointer), or allow it.", NULL};
    if (cause == CAUSE_NONE || module[0] != '/')
        return (Remedy){"No rebuild is known to help. --dwarf shows whether stacks really end here; if so, allow it.",
                        NULL};
    return remedy_for(package, module, cause);
}

char *remedy_text(const Remedy *remedy)
{
    return remedy->command ? xasprintf("%s %s", remedy->advice, remedy->command) : xstrdup(remedy->advice);
}

void remedy_free(Remedy *remedy)
{
    free(STEAL(remedy->command));
}
