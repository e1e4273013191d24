#include "profile/code/jitted.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "binary/binary.h"
#include "profile/code/recorded_file.h"

static const char *after_number(const char *text, const char *prefix)
{
    const char *digits = text ? text_after(text, prefix) : NULL;
    size_t length = digits ? strspn(digits, "0123456789") : 0;
    return length ? digits + length : NULL;
}

/* jitted-PID-INDEX.so; some releases of perf leave the suffix off code that has moved. */
bool jitted_is_path(const char *path)
{
    const char *suffix = after_number(after_number(path_base(path), "jitted-"), "-");
    return suffix && (!*suffix || text_equal(suffix, ".so"));
}

JittedCode jitted_read(const PerfRecording *recording, const Mapping *mapping, GeneratedCode *generated)
{
    Mapping file = *mapping;
    file.generation = 0; /* perf makes one up */
    ByteSpan image = {0};
    Error ignored = {0};
    Binary *binary =
        recorded_file_map(recording, &file, &image, &ignored) ? binary_open(image, &(BinaryOptions){0}, NULL) : NULL;
    const char *name = NULL;
    uint64_t size = binary ? binary_sole_symbol(binary, &name) : 0;
    JittedCode code = {generated_function(generated, name ?: ""), size};
    binary_close(binary);
    file_unmap(&image);
    return code;
}
