/* A wheel, unpacked and verified. It is untrusted. */
#pragma once

#include "base/vector.h"
#include "python/interpreter.h"

typedef enum {
    WHEEL_LIBRARY,  /* goes into the site directory */
    WHEEL_METADATA, /* of its .dist-info */
    WHEEL_OUTSIDE,  /* a script, header or data file, which an installer puts elsewhere */
} WheelPlace;

typedef struct {
    WheelPlace place;
    char *name; /* relative to that place */
    char *path; /* where it was unpacked */
    char *digest;
    bool is_elf;
} WheelMember;

typedef struct {
    char *path;
    VECTOR(WheelMember) members;
} Wheel;

/* Whether a file's name says that it is a wheel of this distribution and version, which this Python can load. */
bool wheel_name_fits(const char *file_name, const char *name, const char *version, const Interpreter *python);

/*
 * Unpacks it into the empty `folder`. Every member must match its RECORD. The error is the cause alone; its kind is
 * ERROR_SYSTEM where the wheel is not to blame. Close it even on failure.
 */
bool wheel_unpack(Wheel *wheel, const char *path, const char *folder, Error *error);

/* Whether its metadata gives this name and, unless that is NULL, this version. */
bool wheel_is_of(const Wheel *wheel, const char *name, const char *version, Error *error);

const WheelMember *wheel_member(const Wheel *wheel, WheelPlace place, const char *name);

void wheel_close(Wheel *wheel);
#define AUTO_WHEEL AUTO(wheel_close) Wheel
