#include "profile/code/cfi_table.h"

#include <elfutils/libdw.h>

#include "binary/debug_sections.h"

struct CfiTable {
    const Machine *machine;
    Elf *elf;
    Dwarf_CFI *eh_frame;
    ByteSpan debug_image; /* empty once it has been tried */
    uint8_t *debug_copy;
    Elf *debug_elf;
    Dwarf *dwarf;
    VECTOR(CfiRow *) rows;
};

static Elf *open_elf(ByteSpan image)
{
    elf_version(EV_CURRENT);
    return elf_memory((char *)image.data, image.size);
}

CfiTable *cfi_table_open(const Machine *machine, ByteSpan image, ByteSpan debug_image)
{
    CfiTable *table = xcalloc(1, sizeof *table);
    table->machine = machine;
    table->elf = open_elf(image);
    table->debug_image = debug_image;
    table->eh_frame = table->elf ? dwarf_getcfi_elf(table->elf) : NULL;
    return table;
}

void cfi_table_close(CfiTable *table)
{
    if (!table)
        return;
    VECTOR_EACH (row, &table->rows)
        cfi_row_free(*row);
    vector_free(&table->rows);
    dwarf_cfi_end(table->eh_frame);
    dwarf_end(table->dwarf);
    elf_end(table->debug_elf);
    free(table->debug_copy);
    elf_end(table->elf);
    free(table);
}

/* Opened only when needed, since libdw then inflates all the debug information. */
static Dwarf_CFI *debug_frame(CfiTable *table)
{
    ByteSpan image = table->debug_image;
    table->debug_image = (ByteSpan){0};
    if (image.size && debug_section_use(image, "frame") != DEBUG_UNUSABLE) {
        table->debug_copy = memcpy(xmalloc(image.size), image.data, image.size);
        table->debug_elf = open_elf((ByteSpan){table->debug_copy, image.size});
        table->dwarf = dwarf_begin_elf(table->debug_elf, DWARF_C_READ, NULL);
    }
    return dwarf_getcfi(table->dwarf);
}

static CfiRule copy_rule(unsigned column, const Dwarf_Op *ops, size_t count)
{
    CfiRule rule = {.column = column};
    rule.ops.items = xcalloc(count, sizeof *rule.ops.items);
    rule.ops.count = rule.ops.capacity = count;
    for (size_t i = 0; i < count; i++)
        rule.ops.items[i] = (CfiOp){ops[i].atom, ops[i].number, ops[i].number2};
    return rule;
}

static CfiRow *copy_row(const Machine *machine, Dwarf_Frame *frame)
{
    Dwarf_Op *ops, simple[3];
    size_t count;
    int return_column = dwarf_frame_info(frame, NULL, NULL, NULL);
    if (return_column < 0 || dwarf_frame_cfa(frame, &ops, &count) != 0 || !count)
        return NULL;
    CfiRow *row = xcalloc(1, sizeof *row);
    row->cfa = copy_rule(machine->sp, ops, count);
    row->return_column = (unsigned)return_column;
    for (unsigned column = 0; column < MACHINE_REGISTER_COUNT; column++) {
        bool returns = column == row->return_column;
        if (!returns && column != machine->sp && !(machine->preserved >> column & 1))
            continue;
        if (dwarf_frame_register(frame, (int)column, simple, &ops, &count) != 0) {
            ops = simple;
            count = 0;
        }
        /* libdw calls rbx undefined where the CFI is silent, so that is believed of the return address alone. */
        if (count || (returns && ops))
            VECTOR_PUSH(&row->rules, copy_rule(column, ops, count));
    }
    return row;
}

const CfiRow *cfi_table_row(CfiTable *table, uint64_t address)
{
    AUTO_FREE Dwarf_Frame *frame = NULL;
    if (dwarf_cfi_addrframe(table->eh_frame, address, &frame) != 0 &&
        dwarf_cfi_addrframe(debug_frame(table), address, &frame) != 0)
        return NULL;
    CfiRow *row = copy_row(table->machine, frame);
    VECTOR_PUSH(&table->rows, row);
    return row;
}
