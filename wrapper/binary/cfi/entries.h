/* The entries of .eh_frame and .debug_frame: which code each describes, and with what program. */
#pragma once

#include "base/error.h"
#include "base/reader.h"
#include "base/vector.h"
#include "binary/cfi/row.h"

typedef struct {
    ByteSpan program;
    uint64_t code_factor;
    int64_t data_factor;
    uint64_t return_column;
    uint8_t pointer_encoding;
    uint8_t address_size;
    bool big_endian;
    bool has_data;     /* each FDE has augmentation data */
    bool signal_frame; /* the caller did not call: it was interrupted */
    bool understood;
    const struct Arch *prepared_for; /* or NULL */
    Row first_row;                   /* what its program leaves, for that one */
} Cie;

typedef struct {
    uint64_t address;
    uint64_t size;
    ByteSpan program;
    const Cie *cie;
    uint64_t previous; /* the address of the FDE before this one; for a .cold part, that is its function */
} Fde;

typedef struct {
    VECTOR(Fde) fdes;
    VECTOR(Cie *) cies;
} CfiEntries;

typedef struct {
    ByteSpan bytes;
    uint64_t address;
    bool is_debug_frame;
    bool big_endian;
    uint8_t address_size;
} CfiSection;

/* Adds the FDEs of a section, leaving out those in a dialect that is not understood. False if it is corrupt. */
bool cfi_read_entries(CfiEntries *entries, const CfiSection *section, Error *error);
void cfi_entries_free(CfiEntries *entries);
