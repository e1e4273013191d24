#include "binary/arch/x86_automaton.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "binary/arch/x86_forms.h"

/* With no more than these, no instruction passes the limit of 15 bytes. */
#define PREFIX_LIMIT 3

/* States 1 to 9 have that many bytes to go. The next five expect a SIB byte, before an immediate of 0 to 4 bytes. */
enum { AT_SIB = 10, FIRST_PLACE = X86_AT_STOP + 1 };

typedef enum { AT_PREFIX, AT_OPCODE, AT_ESCAPED, AT_MAP, AT_VEX_2, AT_VEX_3, AT_EVEX, AT_PAYLOAD, AT_MODRM } X86Phase;

/* What follows from a ModRM byte, beside the size of the immediate in the low bits. */
enum { IMMEDIATE_BITS = 0x0f, STOPS_IF_RM_IS_BP = 0x10, STOPS_IF_MEMORY = 0x20, STOPS_IF_REGISTER = 0x40 };
enum { STOPS = STOPS_IF_MEMORY | STOPS_IF_REGISTER };

/* Any other state: a place within an instruction, and what its earlier bytes have settled. */
typedef struct {
    uint8_t phase;
    uint8_t count; /* of prefixes so far, or of the bytes left in a vector prefix */
    uint8_t prefixes;
    uint8_t rex;
    uint8_t encoding;
    uint8_t map;
    uint8_t by_reg[8];
} X86Place;

typedef struct {
    bool is_64_bit;
    unsigned stopping_traits;
    X86Place places[256];
    size_t count;
} AutomatonDraft;

static uint8_t state_of(AutomatonDraft *draft, X86Place place)
{
    size_t state = FIRST_PLACE;
    while (state < draft->count && memcmp(&draft->places[state], &place, sizeof place) != 0)
        state++;
    if (state == sizeof draft->places / sizeof place)
        return X86_AT_STOP;
    draft->places[state] = place;
    draft->count += state == draft->count;
    return (uint8_t)state;
}

static uint8_t rule_of(const AutomatonDraft *draft, const X86Place *place, X86Form form, unsigned opcode, unsigned reg)
{
    bool is_wide = place->rex & REX_W, narrows = place->prefixes & X86_NARROWS;
    bool writes_bp = (form.traits & X86_WRITES_REG && reg == X86_BP && !(place->rex & REX_R)) ||
                     (form.traits & X86_WRITES_LOW && (opcode & 7) == X86_BP && !(place->rex & REX_B));
    if (writes_bp || form.traits & draft->stopping_traits || (narrows && form.kind >= X86_PUSH))
        return STOPS;
    unsigned size = form.immediate;
    if (is_wide && form.kind == X86_CONSTANT_TO_LOW)
        size = 8;
    else if (!is_wide && narrows && size == 4)
        size = 2;
    size |= form.kind == X86_LEA ? STOPS_IF_REGISTER : 0;
    return (uint8_t)(size | (form.traits & X86_WRITES_RM && !(place->rex & REX_B) ? STOPS_IF_RM_IS_BP : 0));
}

/* `forms` has one for each reg field if `step` is 1, and one for all if it is 0. */
static uint8_t after_opcode(AutomatonDraft *draft, const X86Place *place, unsigned opcode, const X86Form *forms,
                            size_t step)
{
    X86Place next = {.phase = AT_MODRM};
    bool has_modrm = false;
    for (unsigned reg = 0; reg < 8; reg++) {
        next.by_reg[reg] = rule_of(draft, place, forms[reg * step], opcode, reg);
        has_modrm |= forms[reg * step].has_modrm;
    }
    return has_modrm ? state_of(draft, next) : next.by_reg[0] & STOPS ? X86_AT_STOP : next.by_reg[0];
}

static uint8_t after_modrm(const X86Place *place, unsigned modrm)
{
    unsigned rule = place->by_reg[modrm >> 3 & 7], immediate = rule & IMMEDIATE_BITS;
    if (rule & (modrm < 0xc0 ? STOPS_IF_MEMORY : STOPS_IF_REGISTER) ||
        (rule & STOPS_IF_RM_IS_BP && (modrm & 0xc7) == (0xc0 | X86_BP)))
        return X86_AT_STOP;
    return (uint8_t)(immediate + ((modrm & 0xc7) == X86_SP ? AT_SIB : X86_OPERAND_SIZES[modrm] - 1));
}

static uint8_t after_x87_opcode(AutomatonDraft *draft, const char *letters)
{
    X86Place next = {.phase = AT_MODRM};
    for (unsigned reg = 0; reg < 8; reg++)
        next.by_reg[reg] =
            (strchr("bm", letters[reg]) ? 0 : STOPS_IF_MEMORY) | (strchr("br", letters[reg]) ? 0 : STOPS_IF_REGISTER);
    return state_of(draft, next);
}

static uint8_t after_first_byte(AutomatonDraft *draft, const X86Place *place, unsigned byte)
{
    if ((byte & 0xf8) == 0xd8)
        return after_x87_opcode(draft, X87_FORMS[byte & 7]);
    if (byte == 0x0f)
        return state_of(draft,
                        (X86Place){.phase = AT_ESCAPED, .prefixes = place->prefixes & X86_NARROWS, .rex = place->rex});
    return !draft->is_64_bit && byte == X86_ARPL ? X86_AT_STOP : after_opcode(draft, place, byte, x86_forms[byte], 1);
}

static uint8_t after_prefix(AutomatonDraft *draft, const X86Place *place, unsigned byte)
{
    unsigned prefix = X86_PREFIXES[byte], segments = X86_OWN_SEGMENT | X86_IGNORED;
    if (prefix == X86_OPENS_VECTOR && draft->is_64_bit && !place->count)
        return state_of(draft, (X86Place){.phase = byte == 0xc5 ? AT_VEX_2 : byte == 0xc4 ? AT_VEX_3 : AT_EVEX});
    if (prefix == X86_OPENS_VECTOR || (prefix && place->count == PREFIX_LIMIT) ||
        (prefix & segments && place->prefixes & segments))
        return X86_AT_STOP;
    if (prefix) {
        unsigned seen = place->prefixes | (prefix & X86_NARROWS) | (prefix & segments ? segments : 0);
        return state_of(draft, (X86Place){.count = place->count + 1, .prefixes = (uint8_t)seen});
    }
    if (!draft->is_64_bit || (byte & 0xf0) != 0x40)
        return after_first_byte(draft, place, byte);
    return state_of(draft, (X86Place){.phase = AT_OPCODE,
                                      .prefixes = place->prefixes & X86_NARROWS,
                                      .rex = byte & (REX_W | REX_R | REX_B)});
}

/* `left` more bytes of a vector prefix, and then its opcode. */
static uint8_t before_vector_opcode(AutomatonDraft *draft, X86Encoding encoding, unsigned map, unsigned left)
{
    X86Place place = {
        .phase = left ? AT_PAYLOAD : AT_MAP, .count = (uint8_t)left, .encoding = encoding, .map = (uint8_t)map};
    return map >= 1 && map <= 3 ? state_of(draft, place) : X86_AT_STOP;
}

static uint8_t after(AutomatonDraft *draft, const X86Place *place, unsigned byte)
{
    switch ((X86Phase)place->phase) {
    case AT_PREFIX:
        return after_prefix(draft, place, byte);
    case AT_OPCODE:
        return after_first_byte(draft, place, byte);
    case AT_ESCAPED:
        if (byte != 0x38 && byte != 0x3a)
            return after_opcode(draft, place, byte, x86_forms[256 + byte], 1);
        return state_of(draft,
                        (X86Place){.phase = AT_MAP, .rex = place->rex & (REX_R | REX_B), .map = byte == 0x38 ? 2 : 3});
    case AT_MAP:
        return after_opcode(draft, place, byte,
                            (X86Form[]){x86_vector_form(place->encoding, place->map, (uint8_t)byte)}, 0);
    case AT_VEX_2:
        return before_vector_opcode(draft, X86_VEX, 1, 0);
    case AT_VEX_3:
        return before_vector_opcode(draft, X86_VEX, byte & 0x1f, 1);
    case AT_EVEX:
        return before_vector_opcode(draft, X86_EVEX, byte & 0x0f, 2);
    case AT_PAYLOAD:
        /* Without this bit, it is APX's form of EVEX. */
        if (place->count == 2 && !(byte & 4))
            return X86_AT_STOP;
        return before_vector_opcode(draft, place->encoding, place->map, place->count - 1U);
    case AT_MODRM:
        break;
    }
    return after_modrm(place, byte);
}

static uint8_t next_state(AutomatonDraft *draft, unsigned state, unsigned byte)
{
    if (state == X86_AT_START || state >= X86_AT_STOP)
        return after(draft, &draft->places[state], byte);
    return (uint8_t)(state < AT_SIB ? state - 1 : state - AT_SIB + ((byte & 7) == X86_BP ? 4 : 0));
}

static void build(X86Automaton *automaton, bool is_64_bit, bool stop_at_calls)
{
    AutomatonDraft draft = {is_64_bit, X86_NOTABLE | (stop_at_calls ? X86_CALLS : 0), .count = FIRST_PLACE};
    for (unsigned state = 0; state < draft.count; state++)
        for (unsigned byte = 0; byte < 256; byte++)
            automaton->next[byte][state] = next_state(&draft, state, byte);
}

const X86Automaton *x86_automaton(bool is_64_bit, bool stop_at_calls)
{
    static X86Automaton automata[4];
    static atomic_bool is_built[4];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    size_t kind = 2U * is_64_bit + stop_at_calls;
    if (!is_built[kind]) {
        pthread_mutex_lock(&lock);
        if (!is_built[kind])
            build(&automata[kind], is_64_bit, stop_at_calls);
        is_built[kind] = true;
        pthread_mutex_unlock(&lock);
    }
    return &automata[kind];
}
