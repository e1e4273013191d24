/* The first byte picks the architecture, and whether a symbol covers the code, which is the rest. */
#include "architectures.h"
#include "binary/units/partition.h"
#include "binary/units/roots.h"
#include "binary/units/sites.h"
#include "binary/units/verdicts.h"
#include "every_answer.h"
#include "target.h"

#define ADDRESS 0x1000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    AUTO(program_free) BinaryProgram program = {0};
    Image *image = &program.image;
    image->arch = fuzzed_architecture(data[0]);
    VECTOR_PUSH(&image->regions, (Region){.address = ADDRESS, .bytes = {data + 1, size - 1}});
    if (data[0] & 0x10)
        VECTOR_PUSH(&image->symbols,
                    (ImageSymbol){.address = ADDRESS, .size = size - 1, .name = "f", .odd = data[0] & 1});
    if (!partition(&program, &(Workers){0}, NULL))
        abort();

    uint64_t end = ADDRESS;
    VECTOR_EACH (unit, &program.units) {
        if (unit->address < end || !unit->function.size)
            abort();
        end = unit->address + unit->function.size;
    }
    if (end > ADDRESS + size - 1)
        abort();
    VECTOR_EACH (unit, &program.units) {
        if (!unit->judged)
            judge_unit(&program, unit);
        demand_sound_function(&unit->function);
        program_site(&program, unit->address + unit->function.size / 2, true);
        program_starts_thread(&program, unit->address);
    }
    return 0;
}
