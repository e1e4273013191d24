#include "binary/flow/code.h"

#include "binary/runtime_names.h"

/* Room for an endbr64 or a BTI before it. */
#define FENTRY_REACH 4

static const CodeRelocation *relocation_in(const Image *image, const Instruction *instruction)
{
    if (!image->relocations.count)
        return NULL;
    const CodeRelocation *last = LAST_UP_TO(&image->relocations, instruction_end(instruction) - 1);
    return last && last->address >= instruction->is.address ? last : NULL;
}

static void apply(const FunctionCode *code, const CodeRelocation *relocation, Instruction *instruction)
{
    uint64_t origin = code->arch->relative_to_next ? instruction_end(instruction) : instruction->is.address;
    /* Without an addend in the relocation, the instruction's own distance is it. */
    uint64_t shift = (relocation->has_addend ? origin : instruction->is.target) - relocation->address;
    instruction->is.target = relocation->target ? relocation->target + shift : 0;
}

static bool calls_helper(const FunctionCode *code, const Instruction *call, const char *name)
{
    const Image *image = code->image;
    if (name)
        return is_helper_name(name) || addresses_contain(&image->helpers, call->is.target);
    if (image->uses_fentry && call->is.address - code->start <= FENTRY_REACH)
        return true;
    return call->is.direct && addresses_contain(&image->helpers, call->is.target);
}

static void explain_call(const FunctionCode *code, const CodeRelocation *relocation, Instruction *call)
{
    const char *name = relocation ? relocation->name : NULL;
    if (calls_helper(code, call, name)) {
        call->is.flow = FLOW_NEXT;
    } else if (code->arch->explain_call) {
        const Region *callee = call->is.direct ? code_region_at(code, call->is.target) : NULL;
        CallSite site = {
            .name = name,
            .relocation = relocation ? relocation->type : 0,
            .callee = callee ? region_bytes_from(callee, call->is.target) : (ByteSpan){0},
            .before = code_bytes(code, code->start, instruction_end(call)),
            .after = region_bytes_from(code->region, instruction_end(call)),
            .tls_descriptors = &code->image->tls_descriptors,
        };
        code->arch->explain_call(&site, call);
    }
}

void code_put_in_context(const FunctionCode *code, Instruction *instruction)
{
    /* Until it is relocated, an operand points at the next instruction rather than at its data. */
    if (instruction->is.data_size && relocation_in(code->image, instruction))
        instruction->is.data_size = 0;
    if (instruction->is.flow != FLOW_CALL && instruction->is.flow != FLOW_JUMP)
        return;
    const CodeRelocation *relocation = relocation_in(code->image, instruction);
    if (relocation && instruction->is.direct)
        apply(code, relocation, instruction);
    if (instruction->is.flow == FLOW_CALL)
        explain_call(code, relocation, instruction);
}

uint64_t code_skip_filler(const FunctionCode *code, uint64_t address)
{
    while (address < code->end) {
        const ImageRange *data = image_data_at(code->image, address);
        size_t padding = code->arch->padding(code_bytes(code, address, code->end));
        if (data)
            address = data->end;
        else if (padding)
            address += padding;
        else if (address % code->arch->alignment && !code->arch->odd_address_set)
            address++;
        else
            return address;
    }
    return code->end;
}

bool code_changes_set(const FunctionCode *code, uint64_t address)
{
    const Arch *machine = code->image->arch;
    return machine->guess_set &&
           machine->guess_set(code_bytes(code, address, code->end), address)->decode != code->arch->decode;
}
