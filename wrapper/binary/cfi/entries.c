#include "binary/cfi/entries.h"

#include "base/hashmap.h"
#include "binary/cfi/pointer.h"

/* Real ones have a few bytes; each FDE runs its CIE's program again. */
#define CIE_PROGRAM_LIMIT 1024

typedef struct {
    Reader body; /* just after the CIE id or pointer, and limited to this entry */
    size_t end;
    bool is_cie;
    bool is_empty;
    uint64_t cie_offset;
} Entry;

INLINE bool read_entry(const CfiSection *section, uint64_t offset, Entry *entry)
{
    Reader reader = reader_at(section->bytes, offset, section->big_endian);
    uint64_t length = reader_u32(&reader);
    bool is_long = length == UINT32_MAX;
    if (is_long)
        length = reader_u64(&reader);
    if (reader.failed || !span_holds(section->bytes, reader.position, length))
        return false;
    *entry = (Entry){.end = reader.position + (size_t)length, .is_empty = length == 0};
    if (entry->is_empty)
        return true;
    reader.span.size = entry->end;
    size_t id_place = reader.position;
    bool long_id = is_long && section->is_debug_frame;
    uint64_t id = long_id ? reader_u64(&reader) : reader_u32(&reader);
    entry->is_cie = id == (!section->is_debug_frame ? 0 : long_id ? UINT64_MAX : UINT32_MAX);
    entry->cie_offset = section->is_debug_frame ? id : id_place - id;
    entry->body = reader;
    return !reader.failed;
}

static void read_augmentation(Cie *cie, Reader *body, const char *letters)
{
    cie->has_data = true;
    Reader data = reader_at(reader_take(body, reader_uleb(body)), 0, cie->big_endian);
    for (; *letters && cie->understood; letters++) {
        if (*letters == 'R')
            cie->pointer_encoding = reader_u8(&data);
        else if (*letters == 'P')
            read_pointer(&data, reader_u8(&data), (PointerBase){0, cie->address_size});
        else if (*letters == 'L')
            reader_u8(&data);
        else if (*letters == 'S')
            cie->signal_frame = true;
        else if (*letters != 'B' && *letters != 'G') /* AArch64's signing key and tagged stack */
            cie->understood = false;
    }
    cie->understood = cie->understood && !data.failed;
}

static bool read_cie(const CfiSection *section, uint64_t offset, Cie *cie)
{
    Entry entry;
    if (!read_entry(section, offset, &entry) || !entry.is_cie)
        return false;
    Reader *body = &entry.body;
    *cie = (Cie){.address_size = section->address_size, .big_endian = section->big_endian};
    uint8_t version = reader_u8(body);
    const char *augmentation = reader_string(body);
    if (version == 4)
        reader_u16(body); /* the sizes of an address and a segment */
    cie->code_factor = reader_uleb(body);
    cie->data_factor = reader_sleb(body);
    cie->return_column = version == 1 ? reader_u8(body) : reader_uleb(body);
    cie->understood = !augmentation[0] || augmentation[0] == 'z';
    if (augmentation[0] == 'z')
        read_augmentation(cie, body, augmentation + 1);
    cie->program = reader_take(body, reader_left(body));
    cie->understood = cie->understood && cie->program.size <= CIE_PROGRAM_LIMIT;
    return !body->failed && (version == 1 || version == 3 || version == 4);
}

typedef struct {
    CfiEntries *entries;
    const CfiSection *section;
    HashMap cies; /* by offset */
    const Cie *last;
    uint64_t last_offset;
} Pass;

static const Cie *find_cie(Pass *pass, uint64_t offset)
{
    if (pass->last && offset == pass->last_offset)
        return pass->last;
    void **slot = hashmap_slot(&pass->cies, &offset, sizeof offset);
    if (!*slot) {
        Cie *cie = xcalloc(1, sizeof *cie);
        VECTOR_PUSH(&pass->entries->cies, cie);
        *slot = read_cie(pass->section, offset, cie) ? cie : NULL;
    }
    pass->last_offset = offset;
    return pass->last = *slot;
}

static bool read_fde(Pass *pass, Entry *entry)
{
    const Cie *cie = find_cie(pass, entry->cie_offset);
    if (!cie || !cie->understood)
        return cie != NULL;
    Reader *body = &entry->body;
    PointerBase base = {pass->section->address, cie->address_size};
    Fde fde = {.cie = cie};
    fde.address = read_pointer(body, cie->pointer_encoding, base);
    fde.size = read_pointer(body, cie->pointer_encoding & 0x0f, base);
    if (cie->has_data)
        reader_take(body, reader_uleb(body));
    fde.program = reader_take(body, reader_left(body));
    size_t count = pass->entries->fdes.count;
    fde.previous = count ? pass->entries->fdes.items[count - 1].address : 0;
    if (fde.size && !body->failed)
        VECTOR_PUSH(&pass->entries->fdes, fde);
    return !body->failed;
}

bool cfi_read_entries(CfiEntries *entries, const CfiSection *section, Error *error)
{
    Pass pass = {.entries = entries, .section = section};
    size_t offset = 0;
    bool sound = true;
    while (sound && span_holds(section->bytes, offset, 4)) {
        Entry entry;
        sound = read_entry(section, offset, &entry) && (entry.is_empty || entry.is_cie || read_fde(&pass, &entry));
        /* The run-time unwinder stops at an empty entry too; any code described after it is decoded instead. */
        if (sound)
            offset = entry.is_empty && !section->is_debug_frame ? section->bytes.size : entry.end;
    }
    hashmap_free(&pass.cies, NULL);
    return sound || error_set(error, ERROR_MALFORMED, "corrupt: the entry at offset 0x%zx of %s is not valid", offset,
                              section->is_debug_frame ? ".debug_frame" : ".eh_frame");
}

void cfi_entries_free(CfiEntries *entries)
{
    VECTOR_EACH (cie, &entries->cies)
        free(*cie);
    vector_free(&entries->cies);
    vector_free(&entries->fdes);
}
