#include "rebuild/placements/overlay/hook/tls.h"

#if OVERLAY_HOOK_RUNS_HERE

#include "rebuild/placements/overlay/hook/bare.h"
#include "rebuild/placements/overlay/hook/restart.h"

#define SET_ASIDE 288 /* by the loader for this module, which uses none */
#define SLACK 512     /* so that each small library does not take a restart of its own */

/* The alignment is glibc's TCB_ALIGNMENT. No tunable raises it. */
#ifdef __aarch64__
#define INITIAL_EXEC R_AARCH64_TLS_TPREL
#define ALIGNMENT_LIMIT 32
#else
#define INITIAL_EXEC R_X86_64_TPOFF64
#define ALIGNMENT_LIMIT 64
#endif

typedef struct {
    size_t bytes;
    bool is_overaligned;
} TlsNeed;

/* Whose variables an object reaches at a fixed offset from the thread pointer. */
typedef enum { REACHES_NONE, REACHES_OWN, REACHES_ANY } TlsReach;

static TlsNeed of_all, of_own; /* every library's, and of those that reach their own */
static bool any_is_reached;

static uintptr_t dynamic_value(const struct link_map *map, Elf64_Sxword tag)
{
    for (const Elf64_Dyn *entry = map->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader has added the base already, unless the section is read-only. */
static const void *dynamic_table(const struct link_map *map, Elf64_Sxword tag)
{
    uintptr_t address = dynamic_value(map, tag);
    return (const void *)(address && address < map->l_addr ? map->l_addr + address : address);
}

/* libm and its like reach these, and libc's storage is counted in any case. */
static bool is_libcs(const char *name)
{
    return bare_equal(name, "errno") || bare_equal(name, "__h_errno") || bare_equal(name, "__resp") ||
           bare_after(name, "__libc_");
}

/* By its relocations, since linkers set DF_STATIC_TLS neither on programs nor on whoever defines the variable. */
static TlsReach reach_of(const struct link_map *map)
{
    const Elf64_Rela *relocations = dynamic_table(map, DT_RELA);
    const Elf64_Sym *symbols = dynamic_table(map, DT_SYMTAB);
    const char *names = dynamic_table(map, DT_STRTAB);
    size_t count = relocations && symbols && names ? dynamic_value(map, DT_RELASZ) / sizeof *relocations : 0;
    TlsReach reach = REACHES_NONE;
    for (size_t i = dynamic_value(map, DT_RELACOUNT); i < count; i++) {
        if (ELF64_R_TYPE(relocations[i].r_info) != INITIAL_EXEC)
            continue;
        const Elf64_Sym *symbol = &symbols[ELF64_R_SYM(relocations[i].r_info)];
        if (ELF64_ST_BIND(symbol->st_info) == STB_LOCAL)
            reach = REACHES_OWN;
        else if (!is_libcs(names + symbol->st_name))
            return REACHES_ANY;
    }
    return reach;
}

static void add(TlsNeed *need, const HookedFile *file)
{
    need->bytes += file->tls_bytes + file->tls_alignment;
    need->is_overaligned |= file->tls_alignment > ALIGNMENT_LIMIT;
}

void tls_make_room(const struct link_map *map, const HookedFile *file)
{
    TlsReach reach = reach_of(map);
    any_is_reached |= reach == REACHES_ANY;
    if (file)
        add(&of_all, file);
    if (file && reach == REACHES_OWN)
        add(&of_own, file);
    const TlsNeed *need = any_is_reached ? &of_all : &of_own;
    /* Any library may take of what a restart adds, for its TLS descriptors, so that must do for them all. */
    size_t granted = restart_tls_granted();
    if (!need->is_overaligned && (granted ? of_all.bytes : need->bytes) <= granted + SET_ASIDE)
        return;
    if (!need->is_overaligned)
        restart_with_tls(of_all.bytes + SLACK);
    restart_without_hook();
}

#endif
