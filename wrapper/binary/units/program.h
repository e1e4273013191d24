/* A binary cut into functions. This is what `Binary` is, inside. */
#pragma once

#include "binary/flow/trace.h"
#include "binary/site.h"

typedef struct {
    uint64_t address; /* holds from here to the next one */
    FrameSite site;
} SiteChange;

typedef struct {
    VECTOR(SiteChange) changes;
    bool is_from_cfi; /* and so does not know how large a frame is */
} SiteTable;

/* Who seems to have made a function that has no CFI. */
typedef enum { MANNER_NOT_ASKED, MANNER_UNCLEAR, MANNER_COMPILED, MANNER_BY_HAND } Manner;

typedef struct {
    uint64_t address; /* in the image, which in a relocatable object is not the one reported */
    Function function;
    const Region *region;
    const ImageSymbol *symbol; /* that gave it its name, or NULL */
    const Arch *arch;
    const Fde *fde; /* NULL without CFI */
    State *given;   /* see TraceRequest */
    SiteTable *sites;
    bool judged;
    bool decoded;      /* the verdict comes from all of its instructions */
    bool dispatches;   /* see Trace; known only once decoded */
    bool is_toolchain; /* by its name or place; its CFI may show that too */
    bool from_assembly;
    uint8_t library; /* a Prebuilt */
    uint8_t manner;  /* a Manner */
    enum { ROOT_NOT_ASKED, ROOT_NO, ROOT_YES } starts_thread;
} Unit;
typedef VECTOR(Unit) Units;

typedef struct {
    Image image;
    CfiEntries cfi;
    Units units;
    size_t first_after_crt; /* the index of the unit that follows crtbegin.o, or 0 */
    const Unit *start_main; /* that the entry point leads to, or NULL; once `knows_start_main` */
    bool knows_start_main;
    bool deep;
    bool mostly_has_cfi;
} BinaryProgram;

static inline FunctionCode unit_code(const BinaryProgram *program, const Unit *unit)
{
    return (FunctionCode){&program->image, unit->arch, unit->region, unit->address,
                          unit->address + unit->function.size};
}

static inline ByteSpan unit_bytes(const Unit *unit)
{
    return span_slice(region_bytes_from(unit->region, unit->address), 0, unit->function.size);
}

static inline bool unit_opens_by_hand(const Unit *unit)
{
    return unit->arch->hints && unit->arch->hints->opens_by_hand(unit_bytes(unit));
}

/* Names may share their bytes, so a pass over all of them reads no more than this of each. */
#define NAME_REACH 4096

/* For a pass that reads every name. They lie scattered, and each would otherwise be waited for. */
#define PREFETCH_LATER_NAME(unit, end) __builtin_prefetch((end) - (unit) > 16 ? (unit)[16].function.name : NULL)

/* Where ".cold" starts in the name of a part that a compiler split off; else NULL. */
static inline const char *cold_suffix(const Unit *unit)
{
    const char *name = unit->function.name;
    return name ? memmem(name, strnlen(name, NAME_REACH), ".cold", strlen(".cold")) : NULL;
}

/* Excuses a unit if it offends, or is found to later. Takes NULL. */
void mark_toolchain(Unit *unit);

/* Judged, and failed. */
static inline bool unit_offends(const Unit *unit)
{
    return unit->judged && !verdict_passes(unit->function.verdict);
}

Unit *unit_at(const BinaryProgram *program, uint64_t address);

/* A unit that is named and has its instruction set chosen, but is not judged. */
Unit make_unit(const BinaryProgram *program, const Region *region, uint64_t start, uint64_t end);

/* The same, for a caller that knows how many symbols are at or below `start`. */
Unit make_unit_after(const BinaryProgram *program, const Region *region, uint64_t start, uint64_t end, size_t symbols);

void program_free(BinaryProgram *program);
