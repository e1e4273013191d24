/* All that the shim reads back from a compiler: messages, dependency files, sources and IR. */
#include "policy/clobber.h"
#include "policy/diagnostics.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    ByteSpan bytes = {data, size};
    AUTO_STRLIST files = {0};
    dependencies_from_make(bytes, &files);
    dependencies_from_graph(bytes, &files);
    text_may_name_register(bytes, "bp rbp ebp");

    AUTO_FREE char *text = xstrndup(size ? (const char *)data : "", size);
    ir_takes_register(text, "bp rbp ebp");
    AUTO_FREE char *blame = diagnostics_blame(text, true);
    AUTO_FREE char *file = diagnostics_blamed_source(text);
    return 0;
}
