/* Archives, and the other readers of untrusted bytes around the checker's core. */
#include <stdlib.h>

#include "archive/unpack.h"
#include "base/bounds.h"
#include "base/ld_cache.h"
#include "check/search_path.h"
#include "package/container.h"
#include "target.h"

// NOLINTBEGIN(bugprone-reserved-identifier): AddressSanitizer's own hook
const char *__asan_default_options(void);

/* libarchive reserves as much as a header declares. It touches only what arrives, and copes with a refusal. */
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:max_allocation_size_mb=512";
}
// NOLINTEND(bugprone-reserved-identifier)

static void on_binary(void *context, const char *path, Stream *contents)
{
    (void)path;
    ++*(size_t *)context;
    size_t size;
    AUTO_FREE uint8_t *bytes = stream_read_all(contents, MIB, &size);
    if (bytes)
        dynamic_free(dynamic_read((ByteSpan){bytes, size}));
}

static void on_reference(void *context, const char *path, const char *name)
{
    (void)context;
    if (!strstr(path, name))
        abort();
}

static void on_container(void *context, const char *path, const Container *container, size_t binaries)
{
    if (binaries > *(size_t *)context)
        abort();
    package_free(package_of_container(container, path));
}

static void on_error(void *context, const char *path, const char *message)
{
    (void)context;
    if (!*path || !*message)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    size_t binaries = 0;
    Stream input = stream_of_memory((ByteSpan){data, size});
    unpack("input", &input, true, &(UnpackVisitor){on_binary, on_reference, on_container, on_error, &binaries});

    AUTO_STRLIST cached = ld_cache_find((ByteSpan){data, size}, "libc.so.6");
    AUTO_FREE char *text = xstrndup(size ? (const char *)data : "", size);
    AUTO_STRLIST directories = {0};
    search_path_add(&directories, text, "/origin", (ElfTarget){0});
    free(origin_parse(text).location);
    return 0;
}
