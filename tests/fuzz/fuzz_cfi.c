/* The first byte picks the section and the architecture; the rest is the section. */
#include <stdlib.h>

#include "architectures.h"
#include "base/hashmap.h"
#include "binary/flow/state.h"
#include "target.h"

static void check_rows(const Fde *fde, const Arch *arch, const Rows *rows)
{
    VECTOR_EACH (row, rows) {
        bool in_order = row == rows->items ? row->address == fde->address : row->address > row[-1].address;
        if (!in_order || row->address - fde->address >= fde->size || row_at(rows, row->address) != row)
            abort();
        State state = state_from_row(arch, row, row->cfa_offset & 8);
        if (row_is_entry(row, arch) && !state_is_entry(&state, arch))
            abort();
    }
}

static uint64_t hash_of(const Rows *rows)
{
    return hash_bytes(HASH_SEED, rows->items, rows->count * sizeof(Row));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 1)
        return 0;
    const Arch *arch = fuzzed_architecture(data[0]);
    CfiSection section = {span_from((ByteSpan){data, size}, 1), 0x2000, data[0] & 0x10, arch == &ARCH_S390X,
                          arch->word_size};
    AUTO(cfi_entries_free) CfiEntries entries = {0};
    AUTO_ROWS(rows);
    AUTO(vector_free) VECTOR(uint64_t) hashes = {0};
    cfi_read_entries(&entries, &section, NULL);
    VECTOR_EACH (fde, &entries.fdes) {
        cfi_read_rows(fde, arch, &rows);
        check_rows(fde, arch, &rows);
        VECTOR_PUSH(&hashes, hash_of(&rows));
    }
    cfi_prepare_cies(&entries, arch);
    for (size_t i = 0; i < hashes.count; i++) {
        cfi_read_rows(&entries.fdes.items[i], arch, &rows);
        if (hash_of(&rows) != hashes.items[i])
            abort();
    }
    return 0;
}
