#include "binary/arch/x86_skim.h"

#include <sys/param.h>

#include "binary/arch/x86_automaton.h"

/* Most skims end within a prologue. Those that do not take ever longer blocks. */
#define FIRST_BYTES 32
#define SHORTEST_BLOCK 64
#define LONGEST_BLOCK 2048
#define GROWTH 3

#define LANES 4

typedef struct {
    size_t read;   /* bytes */
    size_t passed; /* up to the end of the last whole instruction */
    uint8_t state;
} Skim;

static void read_in_turn(Skim *skim, const X86Automaton *automaton, const uint8_t *code, size_t end)
{
    size_t at = skim->read, passed = skim->passed, state = skim->state;
    while (at < end && state != X86_AT_STOP) {
        state = automaton->next[code[at++]][state];
        passed ^= (passed ^ at) & -(size_t)(state == X86_AT_START); /* a branch could not be predicted */
    }
    *skim = (Skim){at, passed, (uint8_t)state};
}

/* The state after each byte of a block. Those of one step lie together, since scattered stores are slow. */
typedef struct {
    size_t width; /* of a lane */
    uint8_t states[LONGEST_BLOCK / LANES][LANES];
} SkimBlock;

/*
 * Each step waits for the one before, so the lanes of a block are read side by side. All but the first guess that an
 * instruction starts them. A wrong guess is read again until it falls into step, which takes a few instructions.
 * Returns the last state.
 */
static uint8_t find_states(SkimBlock *block, const X86Automaton *automaton, const uint8_t *code, uint8_t first)
{
    size_t width = block->width, lanes[LANES] = {first};
    /* Without the volatile, compilers spend more on joining the stores than they save. */
    for (size_t i = 0; i < width; i++)
        for (size_t lane = 0; lane < LANES; lane++)
            *(volatile uint8_t *)&block->states[i][lane] =
                (uint8_t)(lanes[lane] = automaton->next[code[lane * width + i]][lanes[lane]]);
    for (size_t lane = 1; lane < LANES; lane++) {
        size_t state = lanes[lane - 1], i = 0;
        for (; i < width && (state = automaton->next[code[lane * width + i]][state]) != block->states[i][lane]; i++)
            block->states[i][lane] = (uint8_t)state;
        lanes[lane] = i == width ? state : lanes[lane];
    }
    return (uint8_t)lanes[LANES - 1];
}

/* The offset of the first byte that stops the skim, or the size of the block. */
static size_t first_stop(const SkimBlock *block)
{
    const uint8_t *all = (const uint8_t *)block->states;
    size_t size = block->width * LANES, first = size;
    for (size_t index = 0; first >= block->width; index++) {
        const uint8_t *stop = memchr(all + index, X86_AT_STOP, size - index);
        if (!stop)
            break;
        index = (size_t)(stop - all);
        first = MIN(first, index % LANES * block->width + index / LANES);
    }
    return first;
}

static void read_in_lanes(Skim *skim, const X86Automaton *automaton, const uint8_t *code, size_t width)
{
    SkimBlock block;
    block.width = width;
    uint8_t last = find_states(&block, automaton, code + skim->read, skim->state);
    size_t stop = first_stop(&block), whole = stop;
    while (whole && block.states[(whole - 1) % width][(whole - 1) / width] != X86_AT_START)
        whole--;
    skim->passed = whole ? skim->read + whole : skim->passed;
    skim->state = stop < width * LANES ? X86_AT_STOP : last;
    skim->read += width * LANES;
}

static size_t skim_with(const X86Automaton *automaton, ByteSpan code)
{
    Skim skim = {0};
    if (code.size >= FIRST_BYTES + SHORTEST_BLOCK) {
        read_in_turn(&skim, automaton, code.data, FIRST_BYTES);
        while (skim.state != X86_AT_STOP && code.size - skim.read >= SHORTEST_BLOCK) {
            size_t size = MIN(MIN(code.size - skim.read, LONGEST_BLOCK), skim.read * GROWTH);
            SPAN_PREFETCH(code, skim.read + size, MIN(size * 4, LONGEST_BLOCK));
            read_in_lanes(&skim, automaton, code.data, size / LANES);
        }
    }
    read_in_turn(&skim, automaton, code.data, code.size);
    return skim.passed;
}

size_t x86_64_skim(ByteSpan code, bool stop_at_calls)
{
    return skim_with(x86_automaton(true, stop_at_calls), code);
}

size_t i386_skim(ByteSpan code, bool stop_at_calls)
{
    return skim_with(x86_automaton(false, stop_at_calls), code);
}
