/* The file from which the loader's hook learns what stands in for what. It never leaves the machine that wrote it. */
#pragma once

#include <stdint.h>

#if defined(__LP64__) && (defined(__x86_64__) || defined(__aarch64__)) && __has_include(<gnu/libc-version.h>)
#define OVERLAY_HOOK_RUNS_HERE 1
#else
#define OVERLAY_HOOK_RUNS_HERE 0
#endif

/* Under the overlay's directory. An entry holds each copy at ENTRY/files/PATH-OF-THE-ORIGINAL. */
#define OVERLAY_HOOK_NAME "fpcc-overlay.so"
#define OVERLAY_TABLE_NAME "table"
#define OVERLAY_ENTRIES "entries"
#define OVERLAY_FILES "/files"

/* A program is started as ENTRY/run-NAME/files/PATH-OF-THE-ORIGINAL. */
#define OVERLAY_RUN "/run-"

#define OVERLAY_TABLE_VERSION 2
#define OVERLAY_ID_BYTES 32

typedef enum { ROLE_LIBRARY, ROLE_PROGRAM, ROLE_LIBC_PART, ROLE_LOADER } OverlayRole;

/* How a copy is known to be intact: by its stamp, or failing that by its digest. See digest.h. */
typedef struct {
    uint64_t digest, stamp;
} OverlaySeal;

/* Paths are offsets from the start of the table. */
typedef struct {
    uint8_t build_id[OVERLAY_ID_BYTES]; /* of the original, cut or padded with zeros */
    OverlaySeal seal;                   /* blank if the copy is damaged or gone */
    uint32_t role;
    uint32_t original;
    uint32_t copy;
    uint32_t loader; /* for a program that names the overlay's loader, the number of that one's row from 1; else 0 */
} OverlayRow;

/* The paths follow the rows, and the last byte is 0. */
typedef struct {
    uint32_t version;
    uint32_t row_count;
    OverlayRow rows[];
} OverlayTable;
