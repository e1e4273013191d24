#include "binary/cfi/rows.h"

#include <dwarf.h>

#include "binary/addresses.h"

/* Compilers nest remembered states one deep. */
#define REMEMBERED_LIMIT 16

/* A register that is saved is mostly used within this many bytes. */
#define FIRST_USE_REACH 48

typedef struct {
    const Fde *fde;
    const Arch *arch;
    Reader program;
    Row row;
    const Row *initial;
    Row remembered[REMEMBERED_LIMIT];
    size_t depth;
    Rows *rows;
    bool may_stop;  /* see cfi_read_first_rows */
    uint64_t limit; /* no row that starts past this is needed */
} CfiMachine;

static const Row NO_RULES = {.cfa_register = NO_REGISTER};

static bool same_rule(Rule a, Rule b)
{
    return a.kind == b.kind && a.offset == b.offset;
}

INLINE bool same_row(const Row *a, const Row *b)
{
    return a->cfa_register == b->cfa_register && a->cfa_offset == b->cfa_offset && same_rule(a->fp, b->fp) &&
           same_rule(a->return_address, b->return_address);
}

static void grow(Rows *rows)
{
    bool is_usual = rows->items == rows->usual;
    Row *items = vector_reserve(is_usual ? NULL : rows->items, &rows->capacity, rows->count + 1, sizeof(Row));
    rows->items = is_usual ? memcpy(items, rows->usual, sizeof rows->usual) : items;
}

void rows_free(Rows *rows)
{
    if (rows->items != rows->usual)
        free(rows->items);
}

INLINE void close_row(CfiMachine *machine)
{
    const Row *row = &machine->row;
    Rows *rows = machine->rows;
    if (row->address - machine->fde->address >= machine->fde->size ||
        (rows->count && same_row(&rows->items[rows->count - 1], row)))
        return;
    if (rows->count == rows->capacity)
        grow(rows);
    /* Field by field: wider loads would wait for the stores that have just changed it. */
    rows->items[rows->count++] = (Row){row->address, row->cfa_register, row->cfa_offset, row->fp, row->return_address};
}

/* False if the address wraps. */
INLINE bool advance(CfiMachine *machine, uint64_t steps)
{
    Row *row = &machine->row;
    uint64_t distance = steps * machine->fde->cie->code_factor;
    if (distance)
        close_row(machine);
    if (machine->may_stop && row->fp.kind == RULE_AT_CFA && row->cfa_register == machine->arch->sp &&
        row->cfa_offset > 2 * machine->arch->word_size) {
        machine->may_stop = false;
        machine->limit = row->address + FIRST_USE_REACH;
    }
    return !__builtin_add_overflow(row->address, distance, &row->address);
}

/* Only two columns matter. */
INLINE void set_rule(CfiMachine *machine, uint64_t column, RuleKind kind, int32_t offset)
{
    if (column == machine->fde->cie->return_column)
        machine->row.return_address = (Rule){kind, offset};
    else if (column == machine->arch->fp && !arch_chains_through_sp(machine->arch))
        machine->row.fp = (Rule){kind, offset};
}

static void restore_rule(CfiMachine *machine, uint64_t column)
{
    Rule rule = column == machine->fde->cie->return_column ? machine->initial->return_address : machine->initial->fp;
    set_rule(machine, column, rule.kind, rule.offset);
}

static int32_t factored(const CfiMachine *machine, uint64_t operand)
{
    return (int32_t)(operand * (uint64_t)machine->fde->cie->data_factor);
}

static void set_by_expression(CfiMachine *machine, uint64_t column, bool gives_address)
{
    ByteSpan expression = reader_take(&machine->program, reader_uleb(&machine->program));
    const uint8_t at_fp[] = {(uint8_t)(DW_OP_breg0 + machine->arch->fp), 0};
    bool is_at_fp =
        gives_address && expression.size == sizeof at_fp && span_starts_with(expression, at_fp, sizeof at_fp);
    set_rule(machine, column, is_at_fp ? RULE_AT_FP : RULE_OTHER, 0);
}

/* Instructions whose first operand is a column. */
static bool run_on_column(CfiMachine *machine, uint8_t opcode)
{
    Reader *program = &machine->program;
    uint64_t column = reader_uleb(program);
    switch (opcode) {
    case DW_CFA_offset_extended:
        set_rule(machine, column, RULE_AT_CFA, factored(machine, reader_uleb(program)));
        return true;
    case DW_CFA_offset_extended_sf:
        set_rule(machine, column, RULE_AT_CFA, factored(machine, (uint64_t)reader_sleb(program)));
        return true;
    case DW_CFA_GNU_negative_offset_extended:
        set_rule(machine, column, RULE_AT_CFA, factored(machine, -reader_uleb(program)));
        return true;
    case DW_CFA_restore_extended:
        restore_rule(machine, column);
        return true;
    case DW_CFA_undefined:
    case DW_CFA_same_value:
        set_rule(machine, column, opcode == DW_CFA_undefined ? RULE_UNDEFINED : RULE_SAME, 0);
        return true;
    case DW_CFA_register:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        reader_uleb(program);
        set_rule(machine, column, RULE_OTHER, 0);
        return true;
    case DW_CFA_expression:
    case DW_CFA_val_expression:
        set_by_expression(machine, column, opcode == DW_CFA_expression);
        return true;
    case DW_CFA_def_cfa:
    case DW_CFA_def_cfa_sf:
    case DW_CFA_def_cfa_register:
        machine->row.cfa_register = column < REGISTER_COUNT ? (uint32_t)column : NO_REGISTER;
        if (opcode == DW_CFA_def_cfa)
            machine->row.cfa_offset = (int32_t)reader_uleb(program);
        else if (opcode == DW_CFA_def_cfa_sf)
            machine->row.cfa_offset = factored(machine, (uint64_t)reader_sleb(program));
        return true;
    default:
        return false;
    }
}

static bool run_extended(CfiMachine *machine, uint8_t opcode)
{
    Reader *program = &machine->program;
    Row *row = &machine->row;
    switch (opcode) {
    case DW_CFA_GNU_window_save: /* on AArch64, that the return address is signed */
        return true;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        return advance(machine, reader_uint(program, (size_t)1 << (opcode - DW_CFA_advance_loc1)));
    case DW_CFA_def_cfa_offset_sf:
        row->cfa_offset = factored(machine, (uint64_t)reader_sleb(program));
        return true;
    case DW_CFA_def_cfa_expression:
        reader_take(program, reader_uleb(program));
        row->cfa_register = NO_REGISTER;
        return true;
    case DW_CFA_remember_state:
        if (machine->depth == REMEMBERED_LIMIT)
            return false;
        machine->remembered[machine->depth++] = *row;
        return true;
    case DW_CFA_restore_state:
        if (machine->depth == 0)
            return false;
        machine->remembered[--machine->depth].address = row->address;
        *row = machine->remembered[machine->depth];
        return true;
    case DW_CFA_GNU_args_size:
        reader_uleb(program);
        return true;
    default:
        return run_on_column(machine, opcode);
    }
}

/* Nearly all have one byte. */
INLINE uint64_t read_operand(Reader *program)
{
    return reader_left(program) && program->span.data[program->position] < 0x80
               ? program->span.data[program->position++]
               : reader_uleb(program);
}

static bool run(CfiMachine *machine, ByteSpan bytes)
{
    Reader *program = &machine->program;
    *program = reader_at(bytes, 0, machine->fde->cie->big_endian);
    while (reader_left(program) && !program->failed && machine->row.address <= machine->limit) {
        uint8_t opcode = bytes.data[program->position++], operand = opcode & 0x3f;
        if ((opcode & 0xc0) == DW_CFA_advance_loc) {
            if (!advance(machine, operand))
                return false;
        } else if (opcode == DW_CFA_nop) {
            continue;
        } else if (opcode == DW_CFA_def_cfa_offset) {
            machine->row.cfa_offset = (int32_t)read_operand(program);
        } else if ((opcode & 0xc0) == DW_CFA_offset) {
            set_rule(machine, operand, RULE_AT_CFA, factored(machine, read_operand(program)));
        } else if ((opcode & 0xc0) == DW_CFA_restore) {
            restore_rule(machine, operand);
        } else if (!run_extended(machine, opcode)) {
            return false;
        }
    }
    return !program->failed;
}

static void start(CfiMachine *machine, const Fde *fde, const Arch *arch, const Row *initial, Rows *rows)
{
    rows->count = 0;
    machine->fde = fde;
    machine->arch = arch;
    machine->rows = rows;
    machine->depth = 0;
    machine->may_stop = false;
    machine->limit = UINT64_MAX;
    machine->initial = initial;
    machine->row = *initial;
    machine->row.address = fde->address;
}

void cfi_prepare_cies(CfiEntries *entries, const Arch *arch)
{
    VECTOR_EACH (entry, &entries->cies) {
        Cie *cie = *entry;
        AUTO_ROWS(rows);
        CfiMachine machine;
        Fde fde = {.cie = cie};
        start(&machine, &fde, arch, &NO_RULES, &rows);
        /* One that advances or remembers leaves more than a row behind. */
        if (cie->understood && run(&machine, cie->program) && !machine.row.address && !machine.depth) {
            cie->prepared_for = arch;
            cie->first_row = machine.row;
        }
    }
}

static uint64_t read_rows(const Fde *fde, const Arch *arch, bool may_stop, Rows *rows)
{
    CfiMachine machine;
    bool followed = fde->cie->prepared_for == arch;
    start(&machine, fde, arch, followed ? &fde->cie->first_row : &NO_RULES, rows);
    machine.may_stop = may_stop;
    Row initial;
    if (!followed) {
        followed = run(&machine, fde->cie->program);
        initial = machine.row;
        machine.initial = &initial;
    }
    if (!followed || !run(&machine, fde->program))
        rows->count = 0;
    else if (machine.row.address > machine.limit && machine.row.address - fde->address < fde->size)
        return machine.row.address;
    else
        close_row(&machine);
    return fde->address + fde->size;
}

void cfi_read_rows(const Fde *fde, const Arch *arch, Rows *rows)
{
    read_rows(fde, arch, false, rows);
}

uint64_t cfi_read_first_rows(const Fde *fde, const Arch *arch, Rows *rows)
{
    return read_rows(fde, arch, true, rows);
}

const Row *row_at(const Rows *rows, uint64_t address)
{
    const Row *row = LAST_UP_TO(rows, address);
    return row ? row : rows->items;
}
