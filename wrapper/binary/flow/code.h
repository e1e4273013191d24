/* A stretch of machine code, decoded with what the rest of its file says about it. */
#pragma once

#include "binary/elf/image.h"

typedef struct {
    const Image *image;
    const Arch *arch;
    const Region *region;
    uint64_t start;
    uint64_t end;
} FunctionCode;

/*
 * In a relocatable object an instruction's target comes from its relocation, and is 0 if that is in another file. A
 * call to a PC thunk, a TLS descriptor or another helper comes out as no call.
 */
void code_put_in_context(const FunctionCode *code, Instruction *instruction);

static inline Encoded code_from(const FunctionCode *code, uint64_t address, uint8_t *carry)
{
    return (Encoded){region_bytes_from(code->region, address), (size_t)(address - code->region->address), carry};
}

/* Decodes one instruction, and puts it in context. */
static inline void code_decode(const FunctionCode *code, uint64_t address, uint8_t *carry, Instruction *instruction)
{
    Encoded encoded = code_from(code, address, carry);
    instruction->is = (InstructionHead){.address = address};
    code->arch->decode(&encoded, instruction);
    if ((instruction->is.flow == FLOW_CALL) | code->image->relocatable)
        code_put_in_context(code, instruction);
}

/* The first address from `address` on that is neither filler nor marked as data; at most the end of the code. */
uint64_t code_skip_filler(const FunctionCode *code, uint64_t address);

/* Whether the bytes at `address` look like another instruction set than this code's. */
bool code_changes_set(const FunctionCode *code, uint64_t address);

static inline bool code_holds(const FunctionCode *code, uint64_t address)
{
    return address >= code->start && address < code->end;
}

/* The region that holds a target, which is mostly the code's own; or NULL. */
static inline const Region *code_region_at(const FunctionCode *code, uint64_t target)
{
    return target - code->region->address < code->region->bytes.size ? code->region
                                                                     : image_region_at(code->image, target);
}

static inline ByteSpan code_bytes(const FunctionCode *code, uint64_t start, uint64_t end)
{
    return span_slice(code->region->bytes, start - code->region->address, end - start);
}
