/* The encoded pointers of .eh_frame and its index. */
#pragma once

#include <dwarf.h>

#include "base/reader.h"

typedef struct {
    uint64_t section_address;
    uint8_t address_size;
} PointerBase;

/* The number as it is stored. Fails the reader on a format that does not exist. */
uint64_t read_pointer_value(Reader *reader, uint8_t format, uint8_t address_size);

static inline uint64_t read_pointer(Reader *reader, uint8_t encoding, PointerBase base)
{
    uint64_t place = base.section_address + reader->position;
    uint64_t value =
        (encoding & 0x0f) == DW_EH_PE_sdata4 /* as nearly all are */ ? (uint64_t)reader_int(reader, 4)
                                                                     : read_pointer_value(reader, encoding & 0x0f,
                                                                                          base.address_size);
    if ((encoding & 0x70) == DW_EH_PE_pcrel)
        value += place;
    else if ((encoding & 0x70) == DW_EH_PE_datarel)
        value += base.section_address;
    return base.address_size == 4 ? (uint32_t)value : value;
}
