/* x86-64 and i386. */
#include <elf.h>

#include "binary/arch/x86_bytes.h"
#include "binary/arch/x86_common.h"
#include "binary/arch/x86_skim.h"

static const CfiRelocation RELOCATIONS_64[] = {
    {R_X86_64_PC32, 32, RELOCATE_PC_RELATIVE},
    {R_X86_64_PC64, 64, RELOCATE_PC_RELATIVE},
    {R_X86_64_32, 32, RELOCATE_SET},
    {R_X86_64_64, 64, RELOCATE_SET},
};

const Arch ARCH_X86_64 = {
    .word_size = 8,
    .alignment = 1,
    .sp = 7,
    .fp = 6,
    .link = NO_REGISTER,
    .entry_cfa_offset = 8,
    .records = &(const RecordLayout){0, 8, false},
    .record_count = 1,
    .decode = x86_64_decode,
    .padding = x86_64_padding,
    .explain_call = x86_64_explain_call,
    .hints = &(const ByteHints){x86_64_skim, x86_64_table_displacement, x86_may_open_function, x86_opens_by_hand,
                                x86_64_may_call_kernel},
    .cfi_is_default = true,
    .relative_to_next = true,
    .system_call_register = 0,
    .thread_exit_call = 60,
    .init_argument = 2,
    .cfi_relocations = RELOCATIONS_64,
    .cfi_relocation_count = COUNT_OF(RELOCATIONS_64),
    .relative_relocation = R_X86_64_RELATIVE,
    .tls_descriptor_relocation = R_X86_64_TLSDESC,
};

static const CfiRelocation RELOCATIONS_32[] = {{R_386_PC32, 32, RELOCATE_PC_RELATIVE}, {R_386_32, 32, RELOCATE_SET}};

const Arch ARCH_I386 = {
    .word_size = 4,
    .alignment = 1,
    .sp = 4,
    .fp = 5,
    .link = NO_REGISTER,
    .entry_cfa_offset = 4,
    .records = &(const RecordLayout){0, 4, false},
    .record_count = 1,
    .decode = i386_decode,
    .padding = i386_padding,
    .explain_call = i386_explain_call,
    .hints = &(const ByteHints){i386_skim, i386_table_displacement, x86_may_open_function, x86_opens_by_hand, NULL},
    .cfi_is_default = true,
    .relative_to_next = true,
    .system_call_register = 0,
    .thread_exit_call = 1,
    .cfi_relocations = RELOCATIONS_32,
    .cfi_relocation_count = COUNT_OF(RELOCATIONS_32),
    .relative_relocation = R_386_RELATIVE,
    .tls_descriptor_relocation = R_386_TLS_DESC,
};
