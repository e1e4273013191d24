/* All that the shim reads back from a compiler: messages, dependency files, sources, IR and TOML. */
#include "policy/asm_text.h"
#include "policy/clobber.h"
#include "policy/diagnostics.h"
#include "policy/rustc_asm.h"
#include "policy/toml.h"
#include "target.h"

static void ignore_value(void *context, const char *key, const char *value)
{
    (void)context, (void)key, (void)value;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ByteSpan bytes = {data, size};
    AUTO_STRLIST files = {0};
    dependencies_from_make(bytes, &files);
    dependencies_from_graph(bytes, &files);
    text_may_name_register(bytes, "bp rbp ebp");
    asm_text_may_take_frame_register(bytes, target_for_triple("x86_64"), 12);
    rust_text_has_wide_asm(bytes, "i686");

    AUTO_FREE char *text = xstrndup(size ? (const char *)data : "", size);
    ir_takes_register(text, "bp rbp ebp");
    AUTO_FREE char *blame = diagnostics_blame(text, true);
    AUTO_FREE char *file = diagnostics_blamed_source(text);
    diagnostics_explain_failure(text);
    AUTO_FREE char *metadata = rustc_announced_metadata(text);
    toml_walk(text, ignore_value, NULL);
    return 0;
}
