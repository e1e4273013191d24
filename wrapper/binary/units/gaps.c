#include "binary/units/gaps.h"

#include "binary/flow/probe.h"
#include "binary/units/inheritance.h"

/* Work is shared out by this size alone, so that the number of threads never changes a result. */
#define SHARE_SIZE ((uint64_t)1 << 20)
#define CUT_REACH ((uint64_t)64 << 10)
#define CUT_ALIGNMENT 16

#define EXIT_LIMIT 100000
#define LEAST_EXITS_PER_SHARE 4000

typedef struct {
    BinaryProgram *program;
    const Gaps *gaps;
    const Workers *workers;
    Addresses starts; /* of functions; sorted */

    /* What the last pass found. */
    Units units;
    Handovers handovers;
    bool guessed;       /* the end of some function */
    bool cut_by_a_look; /* a gap, where no function was known to start */
} Survey;

static bool in_gaps(const Gaps *gaps, uint64_t address)
{
    const Gap *gap = LAST_UP_TO(gaps, address);
    return gap && address < gap->end;
}

static void add_known_starts(Survey *survey)
{
    const Gaps *gaps = survey->gaps;
    const Image *image = &survey->program->image;
    VECTOR_EACH (gap, gaps) {
        size_t next = gap->start ? COUNT_UP_TO(&image->symbols, gap->start - 1) : 0;
        for (; next < image->symbols.count && image->symbols.items[next].address < gap->end; next++)
            if (image->symbols.items[next].kind == SYMBOL_FUNCTION)
                VECTOR_PUSH(&survey->starts, image->symbols.items[next].address);
    }
    VECTOR_EACH (entry, &image->entries)
        if (in_gaps(gaps, image_code_address(image, *entry)))
            VECTOR_PUSH(&survey->starts, image_code_address(image, *entry));
    addresses_sort(&survey->starts);
}

/* The first known start after `address` that lies in no other function's known extent. */
static uint64_t cut_at_known_start(const Survey *survey, uint64_t address, uint64_t limit)
{
    const Image *image = &survey->program->image;
    while ((address = addresses_next(&survey->starts, address)) < limit) {
        const ImageSymbol *before = LAST_UP_TO(&image->symbols, address - 1);
        if (!before || before->address + before->size <= address)
            return address;
    }
    return limit;
}

/* The first place after `address` that follows filler and looks like the start of a function. */
static uint64_t cut_by_look(const Survey *survey, const Gap *gap, uint64_t address, uint64_t limit)
{
    const Image *image = &survey->program->image;
    FunctionCode code = {image, image->arch, gap->region, address, limit};
    for (uint64_t at = address - address % CUT_ALIGNMENT + CUT_ALIGNMENT; at < limit; at += CUT_ALIGNMENT) {
        FunctionCode near = code;
        near.end = limit - at > CUT_ALIGNMENT ? at + CUT_ALIGNMENT : limit;
        if (code_skip_filler(&near, at - code.arch->alignment) == at && probe(&code, at) == PROBE_FUNCTION)
            return at;
    }
    return limit;
}

static void split_gap(Survey *survey, Gap gap, bool may_look, Gaps *pieces)
{
    for (uint64_t passed = SHARE_SIZE; passed + CUT_REACH < gap.end - gap.start;) {
        uint64_t from = gap.start + passed;
        uint64_t limit = from + CUT_REACH, cut = cut_at_known_start(survey, from, limit);
        if (cut == limit && may_look) {
            cut = cut_by_look(survey, &gap, from, limit);
            survey->cut_by_a_look = survey->cut_by_a_look || cut != limit;
        }
        passed = cut == limit ? passed + CUT_REACH : SHARE_SIZE;
        if (cut != limit) {
            VECTOR_PUSH(pieces, (Gap){gap.start, cut, gap.region});
            gap.start = cut;
        }
    }
    VECTOR_PUSH(pieces, gap);
}

static void search_share(void *context, size_t index)
{
    search_gaps((GapSearch *)context + index);
}

static void gather(Survey *survey, GapSearch *share)
{
    VECTOR_EACH (unit, &share->units)
        VECTOR_PUSH(&survey->units, *unit);
    VECTOR_EACH (target, &share->called)
        VECTOR_PUSH(&survey->handovers.called, *target);
    VECTOR_EACH (exit, &share->exits)
        VECTOR_PUSH(&survey->handovers.exits, *exit);
    survey->handovers.effort_left += share->effort_left;
    survey->guessed = survey->guessed || share->guessed;
    vector_free(&share->units);
    vector_free(&share->called);
    vector_free(&share->exits);
}

static void run_pass(Survey *survey, bool may_look)
{
    vector_free(&survey->units);
    handovers_free(&survey->handovers);
    AUTO(vector_free) Gaps pieces = {0};
    VECTOR_EACH (gap, survey->gaps)
        split_gap(survey, *gap, may_look, &pieces);

    AUTO(vector_free) VECTOR(GapSearch) shares = {0};
    uint64_t size = SHARE_SIZE;
    VECTOR_EACH (piece, &pieces) {
        if (size >= SHARE_SIZE) {
            VECTOR_PUSH(&shares, (GapSearch){.program = survey->program, .starts = &survey->starts, .gaps = piece});
            size = 0;
        }
        shares.items[shares.count - 1].gap_count++;
        size += piece->end - piece->start;
    }
    VECTOR_EACH (share, &shares)
        share->exit_limit = EXIT_LIMIT / shares.count + LEAST_EXITS_PER_SHARE;
    workers_run(survey->workers, shares.count, search_share, shares.items);
    VECTOR_EACH (share, &shares)
        gather(survey, share);
    addresses_sort(&survey->handovers.called);
}

/* Adds what this pass saw called to the known starts, and says whether it cut the gaps wrongly without them. */
static bool learn_starts(Survey *survey)
{
    const Image *image = &survey->program->image;
    bool missed = false;
    VECTOR_EACH (target, &survey->handovers.called) {
        const Unit *unit = LAST_UP_TO(&survey->units, *target);
        if (unit && *target - unit->address <= image->arch->second_entry) {
            VECTOR_PUSH(&survey->starts, unit->address);
        } else if (in_gaps(survey->gaps, *target) && (!unit || *target >= known_end(image, unit->address))) {
            VECTOR_PUSH(&survey->starts, *target);
            missed = true;
        }
    }
    addresses_sort(&survey->starts);
    return (missed && survey->guessed) || survey->cut_by_a_look;
}

/* Both are in address order. The longer list takes in the other, so that it is never held twice. */
static void merge_units(Units *units, Units *more)
{
    if (more->count > units->count) {
        Units longer = *more;
        *more = *units;
        *units = longer;
    }
    size_t left = units->count;
    units->count += more->count;
    units->items = vector_reserve(units->items, &units->capacity, units->count, sizeof(Unit));
    for (size_t right = more->count, to = units->count; right;) {
        bool from_left = left && units->items[left - 1].address > more->items[right - 1].address;
        units->items[--to] = from_left ? units->items[--left] : more->items[--right];
    }
}

void add_units_of_gaps(BinaryProgram *program, const Gaps *gaps, const Workers *workers)
{
    Survey survey = {.program = program, .gaps = gaps, .workers = workers};
    add_known_starts(&survey);
    run_pass(&survey, true);
    if (learn_starts(&survey))
        run_pass(&survey, false);
    vector_free(&survey.starts);
    merge_units(&program->units, &survey.units);
    vector_free(&survey.units);
    inherit_frames(program, &survey.handovers);
    handovers_free(&survey.handovers);
}
