#include "binary/cfi/pointer.h"

uint64_t read_pointer_value(Reader *reader, uint8_t format, uint8_t address_size)
{
    switch (format) {
    case DW_EH_PE_absptr:
        return reader_uint(reader, address_size);
    case DW_EH_PE_uleb128:
        return reader_uleb(reader);
    case DW_EH_PE_sleb128:
        return (uint64_t)reader_sleb(reader);
    case DW_EH_PE_udata2:
        return reader_u16(reader);
    case DW_EH_PE_udata4:
        return reader_u32(reader);
    case DW_EH_PE_sdata2:
        return (uint64_t)reader_int(reader, 2);
    case DW_EH_PE_sdata4:
        return (uint64_t)reader_int(reader, 4);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return reader_u64(reader);
    default:
        reader->failed = true;
        return 0;
    }
}
