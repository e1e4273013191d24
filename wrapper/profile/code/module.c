#include "profile/code/module.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "package/debug_places.h"
#include "package/paths.h"
#include "profile/code/evidence.h"

/* Where CFI does not settle verdicts, judging all of a larger file would take so long that samples were lost. */
#define DECODED_SIZE_LIMIT ((size_t)16 << 20)

/* CPython's JIT code has no frame of its own, by design. In a stripped interpreter the stub is known by its size. */
#define JIT_ENTRY_NAME "_PyJIT_Entry"
#define JIT_ENTRY_SIZE_LIMIT 192

Module *module_new(const Machine *machine, const AllowList *allow, const char *path, uint64_t inode)
{
    Module *module = xcalloc(1, sizeof *module);
    module->machine = machine;
    module->is_python = path[0] == '/' && path_is_python(path);
    module->path = xstrdup(path);
    module->allowance = allow_for_file(allow, path);
    module->outside = (SampledSymbol){.module = module->path,
                                      .inode = inode,
                                      .label = xstrdup(path_base(path)),
                                      .verdict = VERDICT_UNKNOWN,
                                      .cause = CAUSE_UNREADABLE,
                                      .reason = "runs outside any function",
                                      .allowed = allowance_covers(&module->allowance, NULL)};
    module->signal =
        (SampledSymbol){.module = module->path, .label = xstrdup("[signal]"), .verdict = VERDICT_TOOLCHAIN};
    return module;
}

static void symbol_free(void *pointer)
{
    SampledSymbol *symbol = pointer;
    free(symbol->name);
    free(symbol->label);
    free(symbol);
}

void module_free(void *pointer)
{
    Module *module = pointer;
    hashmap_free(&module->codes, free);
    hashmap_free(&module->symbols, symbol_free);
    cfi_table_close(module->cfi);
    sources_close(module->sources);
    if (module->binary)
        binary_close(module->binary);
    if (!module->is_vdso)
        file_unmap(&module->image);
    vector_free(&module->allowance);
    free(module->outside.label);
    free(module->signal.label);
    free(module->path);
    free(module);
}

static bool module_read(Module *module)
{
    if (!module->tried) {
        module->tried = true;
        DebugPlaces places = {.path = module->is_vdso ? NULL : module->path};
        BinaryOptions options = {.debug = debug_search_in(&places)};
        module->binary = binary_open(module->image, &options, &module->error);
        if (module->binary) {
            module->cfi = cfi_table_open(module->machine, module->image, binary_debug_image(module->binary));
            allowance_count_unnamed(&module->allowance, module->binary);
        }
    }
    if (!module->binary)
        module->outside.reason = module->error.message;
    return module->binary;
}

static char *label_of(const Module *module, const Function *function)
{
    if (!function->name)
        return xasprintf("%s+0x%" PRIx64, path_base(module->path), function->address);
    char *readable = demangle(function->name);
    return readable ? readable : xstrdup(function->name);
}

static void study_file(Module *module)
{
    module->has_offender = true;
    /* A separate debug file takes longer to inflate than a recording takes to read. */
    ByteSpan debug = binary_debug_image(module->binary);
    if (!module->recorded.path || debug.data == module->image.data)
        module->sources = sources_open(debug);
    module->built_with_frames = evidence_of_frame_pointer_build(module->binary, module->image);
    if (module->machine == &MACHINE_X86_64 || module->image.size <= DECODED_SIZE_LIMIT)
        binary_find_origins(module->binary);
}

/* The checker judges one function by its instructions. The rest of the file may tell more of where it came from. */
static void refine_cause(Module *module, const SampledCode *code, SampledSymbol *symbol)
{
    if (!module->has_offender)
        study_file(module);
    const Function *function = code->site.function;
    bool is_assembly = (module->sources && sources_is_assembly(module->sources, function)) ||
                       (code->cfi && evidence_of_assembly(module->machine, code->cfi));
    symbol->cause = is_assembly ? CAUSE_ASSEMBLY : function->cause;
    symbol->library = is_assembly ? PREBUILT_NONE : function->library;
    symbol->is_stray = module->built_with_frames;
}

static SampledSymbol *symbol_of(Module *module, const Function *function)
{
    if (!function)
        return &module->outside;
    SampledSymbol **slot =
        (SampledSymbol **)hashmap_slot(&module->symbols, &function->address, sizeof function->address);
    if (!*slot) {
        *slot = xmalloc(sizeof **slot);
        **slot = (SampledSymbol){.module = module->path,
                                 .inode = module->outside.inode,
                                 .name = function->name ? xstrdup(function->name) : NULL,
                                 .label = label_of(module, function),
                                 .address = function->address,
                                 .verdict = function->verdict,
                                 .cause = function->cause,
                                 .library = function->library,
                                 .reason = verdict_passes(function->verdict) ? NULL : function->reason,
                                 .allowed = allowance_covers(&module->allowance, function)};
    }
    return *slot;
}

/* By its bytes, since neither musl's nor AArch64's has CFI to mark it. */
static bool is_sigreturn(const Module *module, uint64_t offset)
{
    ByteSpan wanted = module->machine->sigreturn, code = span_slice(module->image, offset, wanted.size);
    return code.size && memcmp(code.data, wanted.data, code.size) == 0;
}

static SampledCode describe(Module *module, uint64_t offset, bool interrupted)
{
    if (is_sigreturn(module, offset) ||
        (interrupted && is_sigreturn(module, offset - module->machine->sigreturn_second)))
        return (SampledCode){.symbol = &module->signal, .site = {.state = FRAME_ABSENT, .is_signal_frame = true}};
    uint64_t address;
    if (!module_read(module) || !binary_address_of_offset(module->binary, offset - !interrupted, &address))
        return (SampledCode){.symbol = &module->outside, .site.state = FRAME_UNKNOWN};

    SampledCode code = {.site = binary_site(module->binary, address), .cfi = cfi_table_row(module->cfi, address)};
    SampledSymbol *symbol = code.site.is_signal_frame ? &module->signal : symbol_of(module, code.site.function);
    code.symbol = symbol;
    /* clone() starts a thread in the child, but is an ordinary leaf in the parent. */
    bool in_parent =
        interrupted && code.site.state == FRAME_ABSENT && code.site.has_cfa && code.site.cfa_offset <= WORD_SIZE;
    code.site.is_root |= !in_parent && binary_starts_thread(module->binary, address);
    if ((symbol->cause == CAUSE_FLAGS || symbol->cause == CAUSE_PREBUILT) && code.site.state != FRAME_IN_PLACE &&
        !code.site.is_root)
        refine_cause(module, &code, symbol);
    return code;
}

const SampledCode *module_code(Module *module, uint64_t offset, bool interrupted)
{
    uint64_t key = offset << 1 | interrupted;
    SampledCode **slot = (SampledCode **)hashmap_slot(&module->codes, &key, sizeof key);
    if (!*slot) {
        *slot = xmalloc(sizeof **slot);
        **slot = describe(module, offset, interrupted);
    }
    return *slot;
}

FrameSite module_sized_site(Module *module, uint64_t offset)
{
    FrameSite site = module_code(module, offset, false)->site;
    uint64_t address;
    bool lacks_size = site.state == FRAME_IN_PLACE && !site.has_cfa;
    return lacks_size && binary_address_of_offset(module->binary, offset - 1, &address)
               ? binary_decoded_site(module->binary, address)
               : site;
}

bool module_lends_frame(Module *module, uint64_t offset)
{
    if (!module->is_python)
        return false;
    const FrameSite *site = &module_code(module, offset, false)->site;
    if (!site->function || site->state != FRAME_IN_PLACE)
        return false;
    const char *name = site->function->name;
    return name ? text_equal(name, JIT_ENTRY_NAME) : site->function->size <= JIT_ENTRY_SIZE_LIMIT;
}
