/* What is built as one, on its way through the pipeline. Its kind of source and its placement do all that differs. */
#pragma once

#include "python/distributions.h"
#include "rebuild/compare/code.h"
#include "rebuild/context.h"
#include "rebuild/step.h"

typedef struct RebuildUnit RebuildUnit;
struct Journal;

/* Where rebuilt files go. After `place` they are in use, and a kill takes them back; after `commit` only an undo does.
 */
typedef struct {
    MUST_USE bool (*place)(RebuildUnit *unit, Error *error);
    MUST_USE bool (*withdraw)(RebuildUnit *unit, Error *error);
    MUST_USE bool (*commit)(RebuildUnit *unit, Error *error);
} Placement;

/* Those that return false have held or failed the step. */
typedef struct {
    const Placement *placement;

    /* Gets the source, shows that it is the installed one's, and notes the step's lack. It runs nothing of it. */
    bool (*prepare)(RebuildUnit *unit);

    /* Adds all that decides what a build gives. False if only `prepare` can tell. */
    bool (*describe)(RebuildUnit *unit, StrBuf *inputs);

    /* Fills the empty directory `products`. */
    bool (*build)(RebuildUnit *unit, const char *products);

    /* Sets the pairs, from a build's products or from one of the offers. */
    bool (*open)(RebuildUnit *unit, const char *build);

    /* The builds in the wheelhouse that may serve; and naming the opened one in the step, put there first if there is
     * one. */
    StrList (*offers)(RebuildUnit *unit);
    bool (*hand_over)(RebuildUnit *unit, Error *error);

    void (*free)(void *source);

    /* For a swap: adds a change for each pair, and last one for the installer's record of those files. */
    MUST_USE bool (*record)(RebuildUnit *unit, struct Journal *journal, Error *error);
} SourceKind;

typedef enum { UNIT_NEW, UNIT_READY, UNIT_STAGED, UNIT_PLACED, UNIT_DONE, UNIT_STOPPED } UnitStage;

struct RebuildUnit {
    const RebuildContext *context;
    const SourceKind *kind;
    void *source; /* the kind's own */
    RebuildStep step;
    UnitStage stage;
    bool is_prepared;
    bool is_accepted;              /* whatever differs */
    bool must_be_same;             /* whatever --accept says */
    const Distribution *installed; /* that has its files, if they came in a wheel */
    char *site;                    /* where the journal of its swap goes; NULL for the system's */
    char *work;                    /* its own directory, removed when it is done */
    double cpu_seconds;            /* that the build is likely to take */
    char *built_version;           /* of the source, where that is not the installed one; else NULL */

    StrList offers; /* those not tried yet */
    char *offer;    /* the one that is opened; NULL for a build of the store */

    /* Set by `open`. */
    FilePairs pairs;
    ProbeQuestions questions;

    char *placed; /* the folder of its journal or overlay entry */
};

/* Takes `source` over. */
RebuildUnit *unit_new(const RebuildContext *context, const SourceKind *kind, void *source, RebuildStep step);

/* An empty directory under its own. NULL, with the step failed, if it cannot be made. */
char *unit_folder(RebuildUnit *unit, const char *name);

/* For `offers`: this one, if it is there. */
StrList offer_of_folder(const char *folder);

/* Forgets what `open` has set. */
void unit_close(RebuildUnit *unit);

void unit_free(RebuildUnit *unit);

typedef VECTOR(RebuildUnit *) RebuildUnits;
