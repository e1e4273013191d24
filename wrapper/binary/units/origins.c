#include "binary/units/origins.h"

#include "base/text.h"
#include "binary/library_names.h"
#include "binary/units/undescribed.h"
#include "binary/units/verdicts.h"

/* So many frames in a row, or offenders, are no accident. */
#define CONVINCING_COUNT 8

#define COUNTED_SOURCES_LIMIT 32
#define SAMPLED_OFFENDERS 16
#define TRACED_BYTES_LIMIT ((uint64_t)1 << 20)

typedef struct {
    BinaryProgram *program;
    Unit *first, *end;
    Unit *own;             /* the first after crtbegin.o; before it come all objects' cold and start-up parts */
    uint64_t bytes_traced; /* which bounds the time */
    bool has_library;      /* some unit has been given one */
} Origins;

static bool lacks_flags(const Unit *unit)
{
    return unit->function.cause == CAUSE_FLAGS;
}

static void attribute(Unit *unit, Prebuilt library)
{
    if (!unit->library) {
        unit->library = (uint8_t)library;
        refine_cause(unit);
    }
}

static bool may_be_in(Prebuilt library, const Unit *unit)
{
    const char *name = unit->function.name;
    return unit->region->kind == REGION_CODE && !unit->library &&
           (!name || unit->is_toolchain || library_may_hold(library, name));
}

/* Spreads from a function that only the library has to those beside it, as far as their names fit. */
static void spread(const Origins *origins, Unit *unit, Prebuilt library, int step)
{
    Unit *low = unit < origins->own ? origins->first : origins->own;
    Unit *high = (unit < origins->own ? origins->own : origins->end) - 1;
    for (Unit *next = unit; next != (step < 0 ? low : high) && may_be_in(library, next + step);) {
        next += step;
        /* A function without a name belongs only if one with a name lies beyond it. */
        while (next->function.name && unit != next)
            attribute(unit += step, library);
    }
}

/* libc++ has an inline function under a name that in libstdc++ is the library's own. */
static bool uses_libcxx(const Origins *origins)
{
    for (const Unit *unit = origins->first; unit < origins->end; unit++)
        if (unit->function.name && text_starts_with(unit->function.name, "_ZNSt3__1"))
            return true;
    return false;
}

/* The file may be the library itself, which a rebuild does change. */
static bool may_link_in(const Origins *origins, Prebuilt library)
{
    const Image *image = &origins->program->image;
    if (library_has_soname(library, image->soname))
        return false;
    return library == PREBUILT_LIBC ? image->entry != 0 : library != PREBUILT_LIBSTDCXX || !uses_libcxx(origins);
}

/* Before a library come the user's own instances of its templates, which differ only if they have frames. */
static void attribute_by_name(Origins *origins, bool own_code_has_frames)
{
    enum { NOT_ASKED, POSSIBLE, RULED_OUT } presence[PREBUILT_COUNT] = {0};
    for (Unit *unit = origins->first; unit < origins->end; unit++) {
        PREFETCH_LATER_NAME(unit, origins->end);
        bool lacks_frame = lacks_flags(unit) || unit->function.verdict == VERDICT_TOOLCHAIN;
        Prebuilt library = lacks_frame && unit->function.name && !unit->library ? library_defining(unit->function.name)
                                                                                : PREBUILT_NONE;
        if (library && presence[library] == NOT_ASKED)
            presence[library] = may_link_in(origins, library) ? POSSIBLE : RULED_OUT;
        if (presence[library] != POSSIBLE)
            continue;
        origins->has_library = true;
        attribute(unit, library);
        if (own_code_has_frames)
            spread(origins, unit, library, -1);
        spread(origins, unit, library, 1);
    }
}

/* What lies between two parts of one library is of that library too. */
static void fill_between(const Origins *origins)
{
    Unit *previous = NULL;
    for (Unit *unit = origins->own; unit < origins->end; unit++) {
        if (!unit->library)
            continue;
        while (previous && previous->library == unit->library && ++previous < unit)
            attribute(previous, unit->library);
        previous = unit;
    }
}

typedef struct {
    bool calls;
    bool needs_frame; /* moves sp by an unknown amount, for which compilers make one whatever the flags */
} FrameUse;

static void note_use(void *context, const Instruction *instruction, const State *before)
{
    FrameUse *use = context;
    use->calls = use->calls || instruction->is.flow == FLOW_CALL;
    use->needs_frame = use->needs_frame || before->bases;
}

/* Past the limit, nothing counts as proof of anything. */
static FrameUse frame_use(Origins *origins, const Unit *unit)
{
    FrameUse use = {.needs_frame = (origins->bytes_traced += unit->function.size) > TRACED_BYTES_LIMIT};
    if (!use.needs_frame)
        trace(&(TraceRequest){.code = unit_code(origins->program, unit), .observe = note_use, .context = &use});
    return use;
}

static bool is_framed_by_flags(Origins *origins, const Unit *unit)
{
    return unit->function.verdict == VERDICT_FRAMED && !unit->is_toolchain && !unit->library &&
           !frame_use(origins, unit).needs_frame;
}

static bool is_main(const Unit *unit)
{
    return unit->function.name && text_equal(unit->function.name, "main");
}

/* How many of the file's first functions have a frame because of the flags, before one lacks it. */
static size_t count_leading_frames(Origins *origins)
{
    size_t count = 0;
    for (const Unit *unit = origins->first; unit < origins->own; unit++) {
        if (is_main(unit) && lacks_flags(unit))
            return 0;
        count += is_main(unit) && is_framed_by_flags(origins, unit);
    }
    for (const Unit *unit = origins->own; unit < origins->end && count < CONVINCING_COUNT; unit++) {
        if (lacks_flags(unit))
            break;
        count += is_framed_by_flags(origins, unit);
    }
    return count;
}

/* Whether the offenders part the framed code into one stretch for each compiled source, and so are in none of them. */
static bool all_sources_have_frames(Origins *origins)
{
    size_t sources = origins->program->image.compiled_sources, stretches = 0;
    if (!sources || sources > COUNTED_SOURCES_LIMIT)
        return false;
    bool in_stretch = false, main_has_frame = false;
    for (const Unit *unit = origins->first; unit < origins->end && stretches <= sources; unit++) {
        const char *source = unit->symbol ? unit->symbol->source : NULL;
        if (lacks_flags(unit) && (is_main(unit) || (source && !text_ends_with(source, ".o"))))
            return false;
        if (unit < origins->own) {
            main_has_frame = main_has_frame || (is_main(unit) && is_framed_by_flags(origins, unit));
        } else if (lacks_flags(unit)) {
            in_stretch = false;
        } else if (!in_stretch && is_framed_by_flags(origins, unit)) {
            in_stretch = true;
            stretches++;
        }
    }
    return (stretches ? stretches : main_has_frame) == sources;
}

/* A build with frames in all but its leaves is still a matter of flags. */
static bool may_omit_only_leaves(Origins *origins)
{
    size_t sampled = 0;
    for (const Unit *unit = origins->first; unit < origins->end; unit++)
        if (lacks_flags(unit) && (unit->function.verdict == VERDICT_FRAMELESS ||
                                  (sampled++ < SAMPLED_OFFENDERS && frame_use(origins, unit).calls)))
            return false;
    for (const Unit *unit = origins->own; unit < origins->end; unit++) {
        FrameUse use = unit->function.verdict == VERDICT_FRAMED && !unit->is_toolchain ? frame_use(origins, unit)
                                                                                       : (FrameUse){.calls = true};
        if (!use.calls && !use.needs_frame)
            return false;
    }
    return true;
}

/* Where rustc has linked, the order says nothing: its std has frames, and may come first. */
static bool has_rust(const Origins *origins)
{
    static const char source_root[] = "/rustc/";
    ByteSpan constants = origins->program->image.constants;
    for (const Unit *unit = origins->first; unit < origins->end; unit++)
        if (unit->function.name && is_rust_name(unit->function.name))
            return true;
    return constants.size && memmem(constants.data, constants.size, source_root, strlen(source_root));
}

/* Older releases of Rust came with a std without frames. Where the user's crates have them, it is all the offenders. */
static void attribute_rust(const Origins *origins)
{
    const Unit *std = origins->own;
    while (std < origins->end && std->function.library != PREBUILT_RUST_STD)
        std++;
    if (std == origins->end)
        return;
    for (Unit *unit = origins->first; unit < origins->end; unit++)
        if (lacks_flags(unit) && unit->function.name && is_rust_name(unit->function.name))
            attribute(unit, PREBUILT_RUST_STD);
}

/* Without names. A program that has libc linked in has all others linked in for that reason. */
static Prebuilt library_by_messages(const Origins *origins)
{
    const Image *image = &origins->program->image;
    if (may_link_in(origins, PREBUILT_LIBC) && library_speaks_in(PREBUILT_LIBC, image->constants))
        return PREBUILT_LIBC;
    for (Prebuilt library = PREBUILT_NONE; library < PREBUILT_COUNT; library++)
        if (may_link_in(origins, library) && library_speaks_in(library, image->constants))
            return library;
    return PREBUILT_NONE;
}

/* The toolchain's libraries come last, so whatever follows a part of one is a part of one. */
static void attribute_followers(const Origins *origins)
{
    Prebuilt current = PREBUILT_NONE;
    for (Unit *unit = origins->first; unit < origins->end; unit++) {
        current = unit->function.library ? unit->function.library : unit == origins->own ? PREBUILT_NONE : current;
        if (current && lacks_flags(unit))
            attribute(unit, current);
    }
}

static size_t count_lacking_flags(const Origins *origins)
{
    size_t count = 0;
    for (const Unit *unit = origins->first; unit < origins->end; unit++)
        count += lacks_flags(unit);
    return count;
}

static void attribute_rest(const Origins *origins, Prebuilt library)
{
    for (Unit *unit = origins->first; unit < origins->end; unit++) {
        if (lacks_flags(unit)) {
            unit->from_assembly = library == PREBUILT_NONE;
            attribute(unit, library);
        }
    }
}

static void attribute_by_order(Origins *origins, size_t leading)
{
    const Image *image = &origins->program->image;
    bool accounted_for = all_sources_have_frames(origins);
    if ((!leading && !accounted_for) || has_rust(origins))
        return;
    attribute_followers(origins);
    size_t left = count_lacking_flags(origins);
    Prebuilt library = left >= CONVINCING_COUNT && !image->names_statics ? library_by_messages(origins) : PREBUILT_NONE;
    if (library)
        attribute_rest(origins, library);
    else if (left && (accounted_for || origins->has_library || leading >= CONVINCING_COUNT) &&
             !may_omit_only_leaves(origins))
        attribute_rest(origins, accounted_for && left < CONVINCING_COUNT && !origins->has_library ? PREBUILT_NONE
                                                                                                  : PREBUILT_OTHER);
}

void find_origins(BinaryProgram *program)
{
    const Image *image = &program->image;
    if (image->relocatable || !image->arch || !program->units.count)
        return;
    Origins origins = {
        .program = program, .first = program->units.items, .end = program->units.items + program->units.count};
    origins.own = origins.first + program->first_after_crt;
    VECTOR_EACH (unit, &program->units)
        settle_undescribed(program, unit);
    if (!count_lacking_flags(&origins))
        return;
    size_t leading = image->was_bolted ? 0 : count_leading_frames(&origins);
    attribute_by_name(&origins, leading > 0);
    if (image->was_bolted) /* which orders functions by their use */
        return;
    if (leading)
        attribute_rust(&origins);
    fill_between(&origins);
    attribute_by_order(&origins, leading);
}
