/* Which package a file on disk was installed by. */
#pragma once

#include "base/hashmap.h"
#include "package/dpkg.h"
#include "package/paths.h"
#include "python/distributions.h"

/* A zeroed one knows nothing yet: it reads each site-packages directory when it first meets a file in it. */
typedef struct {
    HashMap by_path;    /* an absolute file or directory -> Package */
    HashMap sites;      /* the directories whose distributions have been read */
    HashMap identified; /* an inode and a path -> the answer of owners_identify */
    HashMap real_directories;
    DpkgDatabase dpkg;
    VECTOR(Package *) packages;
} Owners;

/* Tells it of an interpreter, so that commands name that one. */
void owners_add_python(Owners *owners, const Interpreter *python, const Distributions *installed);

/* That of one of those distributions, even if others have claimed all its files. */
const Package *owners_of_distribution(const Owners *owners, const Distribution *distribution);

/* Never NULL, and valid until the owners are freed: a file that nothing claims is a package of its own. */
const Package *owners_find(Owners *owners, const char *path);

/* For a file of a live process. One that was replaced, or is in a container, is not the one that has its path here. */
const Package *owners_find_mapped(Owners *owners, const char *path, uint64_t inode);

/*
 * The whole answer, for the few files that are blamed. Beyond the two above, it knows the files of a Python that it was
 * not told of, and asks dpkg of a system file, which takes some 50 ms the first time. `inode` is 0 for a file on disk.
 */
const Package *owners_identify(Owners *owners, const char *path, uint64_t inode);

void owners_free(Owners *owners);
