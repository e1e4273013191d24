#include "binary/runtime_names.h"

#include <fnmatch.h>
#include <stdint.h>

#include "base/memory.h"
#include "base/text.h"

#define LONGEST_NAME 48

/* Each pattern starts with this many plain characters, which rule out nearly every name at once. */
#define PLAIN_START 4
#define FILTER_BITS 14

static const char *const HELPERS[] = {
    "__fentry__",
    "__morestack",
    "__morestack_non_split",
    "__morestack_large_model",
    "__arm_get_current_vg",
    "OUTLINED_FUNCTION_[0-9]*",
};

static const char *const GENERATED[] = {
    /* Thunks, and what Clang makes without the function attributes of the flags */
    "__x86_indirect_thunk*",
    "__x86_return_thunk*",
    "__llvm_retpoline_*",
    "__s390_indirect_jump_r*",
    "__clang_call_terminate",
    "__llvm_gcov_init",
    "__llvm_gcov_reset",
    "__llvm_gcov_writeout",
    "OUTLINED_FUNCTION_[0-9]*",
    /* ppc64's linkers */
    "__glink_PLTresolve",
    "__tls_get_addr_opt",
    "__tls_get_addr_desc",
};

static const char *const HIDDEN[] = {
    /* libc_nonshared.a */
    "__stack_chk_fail_local",
    "atexit",
    "at_quick_exit",
    "__pthread_atfork",
    "pthread_atfork",
    /* Calls outside the frame */
    "__fentry__",
    "__morestack",
    "__morestack_*",
    "__riscv_save_[0-9]*",
    "__riscv_restore_[0-9]*",
    "__arm_get_current_vg",
    "__arm_sme_state",
    "__arm_tpidr2_*",
    "__arm_za_disable",
    /* Arithmetic, named by operation and machine mode */
    "__add[hsdtxkq][ifq]3",
    "__addv[sdt]i3",
    "__sub[hsdtxkq][ifq]3",
    "__subv[sdt]i3",
    "__mul[hsdtxkq][ifcq]3",
    "__mul[vo][sdt]i[34]",
    "__div[hsdtxkq][ifcq]3",
    "__divmod[sdt]i4",
    "__mod[sdt]i3",
    "__udiv[sdt]i3",
    "__udivmod[sdt]i4",
    "__umod[sdt]i3",
    "__neg[sdtxk][if]2",
    "__negv[sdt]i2",
    "__absv[sdt]i2",
    "__powi[sdtxk]f2",
    "__ash[lr][sdt]i3",
    "__lshr[sdt]i3",
    "__popcount[sdt]i2",
    "__parity[sdt]i2",
    "__clz[sdt]i2",
    "__ctz[sdt]i2",
    "__ffs[sdt]i2",
    "__fix[hsdtxk]f[sdt]i",
    "__fixuns[hsdtxk]f[sdt]i",
    "__float[sdt]i[hsdtxk]f",
    "__floatun[sdt]i[hsdtxk]f",
    "__extend[hbsdtxk]f[sdtxk]f2",
    "__trunc[sdtxk]f[hbsdtxk]f2",
    "__eq[sdtk]f2",
    "__ne[sdtk]f2",
    "__ge[sdtk]f2",
    "__gt[sdtk]f2",
    "__le[sdtk]f2",
    "__lt[sdtk]f2",
    "__unord[sdtk]f2",
    "__cmp[sdtk][if]2",
    "__sfp_handle_exceptions",
    "__aeabi_*",
    "__gnu_[fdh]2[fh]_*",
    "__gnu_*ldivmod_helper",
    "__gcc_q[a-z][a-z][a-z]",
    "__aarch64_cas[1248]*",
    "__aarch64_swp[1248]_*",
    "__aarch64_ld*[1248]_*",
    "__aarch64_sync_cache_range",
    "__sync_*_[1248]",
    "__clear_cache",
    "__emutls_get_address",
    "__emutls_register_common",
    /* Processor detection */
    "__cpu_indicator_init",
    "__cpu_indicator_init_local",
    "__init_cpu_features*",
    /* The unwinder */
    "_Unwind_[A-Z]*",
    "__gcc_personality_v0",
    "__register_frame",
    "__register_frame_info*",
    "__register_frame_table",
    "__deregister_frame",
    "__deregister_frame_info*",
    "__frame_state_for",
    "__gnu_unwind_*",
    "__gnu_Unwind_*",
    "___Unwind_*",
};

static const char *const PRIVATE[] = {
    /* Start-up objects */
    "deregister_tm_clones",
    "register_tm_clones",
    "__do_global_[cd]tors_aux",
    "frame_dummy",
    "__do_init",
    "__do_fini",
    "call_gmon_start",
    "call_weak_fn",
    /* libgcc and compiler-rt */
    "emutls_*",
    "get_available_features",
    "set_cpu_feature",
    "set_cpu_features",
    "init_have_lse_atomics",
    "uw_frame_state_for",
    "uw_init_context_1",
    "uw_install_context_1",
    "uw_update_context",
    "uw_update_context_1",
    "execute_cfa_program*",
    "execute_stack_op",
};

static const char *const STARTUP[] = {
    "__libc_csu_init", "__libc_csu_fini", "_dl_relocate_static_pie", "_start_c", "__gmon_start__",
};

static const struct {
    const char *const *patterns;
    size_t count;
} KINDS[] = {
    [RUNTIME_GENERATED] = {GENERATED, COUNT_OF(GENERATED)},
    [RUNTIME_HIDDEN] = {HIDDEN, COUNT_OF(HIDDEN)},
    [RUNTIME_PRIVATE] = {PRIVATE, COUNT_OF(PRIVATE)},
    [RUNTIME_STARTUP] = {STARTUP, COUNT_OF(STARTUP)},
};

/* A bit for the start of each pattern above. */
static uint8_t filter[(1 << FILTER_BITS) / 8];

static uint32_t hash_of_start(const char *name)
{
    uint32_t start = 0;
    for (size_t i = 0; i < PLAIN_START && name[i]; i++)
        start = start << 8 | (uint8_t)name[i];
    return start * UINT32_C(0x9e3779b1) >> (32 - FILTER_BITS);
}

__attribute__((constructor)) static void fill_filter(void)
{
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++) {
        for (size_t i = 0; i < KINDS[kind].count; i++) {
            uint32_t hash = hash_of_start(KINDS[kind].patterns[i]);
            filter[hash / 8] |= (uint8_t)(1 << hash % 8);
        }
    }
}

static bool passes_filter(const char *name)
{
    uint32_t hash = hash_of_start(name);
    return filter[hash / 8] >> hash % 8 & 1;
}

/* Most patterns fail in their plain start, which fnmatch is slow to find. */
static bool matches(const char *name, const char *pattern)
{
    size_t same = 0;
    while (pattern[same] && pattern[same] == name[same] && pattern[same] != '*' && pattern[same] != '[')
        same++;
    return pattern[same] == '*' || pattern[same] == '[' ? fnmatch(pattern + same, name + same, 0) == 0
                                                        : pattern[same] == name[same];
}

static bool matches_any(const char *name, const char *const *patterns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (matches(name, patterns[i]))
            return true;
    return false;
}

bool is_helper_name(const char *name)
{
    return passes_filter(name) ? matches_any(name, HELPERS, COUNT_OF(HELPERS))
                               : text_starts_with(name, "runtime.morestack");
}

RuntimeName runtime_name(const char *name)
{
    if (name[0] == '_' &&
        (text_starts_with(name, "__x86.get_pc_thunk.") || text_starts_with(name, "__i686.get_pc_thunk.")))
        return RUNTIME_GENERATED;
    if (!passes_filter(name))
        return RUNTIME_NONE;
    char stem[LONGEST_NAME + 1] = {0};
    for (size_t i = 0; name[i] && name[i] != '.' && name[i] != '@'; i++) {
        if (i == LONGEST_NAME)
            return RUNTIME_NONE;
        stem[i] = name[i];
    }
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++)
        if (matches_any(stem, KINDS[kind].patterns, KINDS[kind].count))
            return (RuntimeName)kind;
    return RUNTIME_NONE;
}

/* Not cpuinfo.c, which many projects have too. */
bool is_runtime_source(const char *name)
{
    static const char *const sources[] = {
        "crtstuff.c",    "crtbegin*",   "crtend*",      "crti.*",    "initfini.c", "emutls.[co]",
        "lse-init.[co]", "unwind-dw2*", "unwind-arm.*", "libgcc2.c", "lib1funcs*", "_*[0-9].o",
    };
    const char *slash = strrchr(name, '/');
    return matches_any(slash ? slash + 1 : name, sources, COUNT_OF(sources)) ||
           (text_ends_with(name, ".o") && fnmatch("*[ifc][234].o", name, 0) == 0);
}

bool is_go_runtime_name(const char *name)
{
    static const char *const names[] = {"runtime.*", "internal/runtime/*", "runtime/internal/*", "crosscall[12]",
                                        "_cgo_topofstack"};
    return matches_any(name, names, COUNT_OF(names));
}

bool is_go_assembly_name(const char *name)
{
    static const char *const names[] = {
        "_rt0_*",         "gogo",        "gosave_systemstack_switch", "callRet", "debugCall[0-9]*", "setg_gcc",
        "gcWriteBarrier", "aeshashbody",
    };
    return matches_any(name, names, COUNT_OF(names));
}

bool is_fentry_name(const char *name)
{
    const char *version = text_after(name, "__fentry__");
    return version && (!*version || *version == '@');
}

bool is_assembly_source(const char *name)
{
    const char *dot = strrchr(name, '.');
    const char *rest = dot ? text_after(dot, dot[1] == 'S' ? ".S" : dot[1] == 's' ? ".s" : ".asm") : NULL;
    return rest && !*rest;
}
