#include "doctor/needs.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

/* The libraries are those that popular wheels link statically, or whose absence no build error would show. */
// clang-format off
const NeedFacts NEEDS[NEED_COUNT] = {
    [NEED_C] =       {"a C compiler", NULL, NULL, NULL,
                      {"gcc libc6-dev", "gcc", "gcc", "gcc", "build-base"}},
    [NEED_HEADERS] = {"Python.h", NULL, NULL, NULL,
                      {"python3-dev", "python3-devel", "python3-devel", "python", "python3-dev"}},
    [NEED_CXX] =     {"a C++ compiler", "libstdc++", NULL, NULL,
                      {"g++", "gcc-c++", "gcc-c++", "gcc", "g++"}},
    [NEED_FORTRAN] = {"a Fortran compiler", "_gfortran_", NULL, NULL,
                      {"gfortran", "gcc-gfortran", "gcc-fortran", "gcc-fortran", "gfortran"}},
    [NEED_RUST] =    {"cargo", "/rustc", NULL, NULL,
                      {"cargo", "cargo", "cargo", "rust", "cargo"}},
    [NEED_BLAS] =    {"OpenBLAS", NULL, "openblas", NULL,
                      {"libopenblas-dev", "openblas-devel", "openblas-devel", "openblas", "openblas-dev"}},
    [NEED_OPENSSL] = {"OpenSSL", "OPENSSL_init_crypto", "openssl", "libcrypto.so",
                      {"libssl-dev", "openssl-devel", "libopenssl-devel", "openssl", "openssl-dev"}},
    [NEED_LIBXML2] = {"libxml2", "xmlParseChunk", "libxml-2.0", "libxml2.so",
                      {"libxml2-dev", "libxml2-devel", "libxml2-devel", "libxml2", "libxml2-dev"}},
    [NEED_LIBXSLT] = {"libxslt", "xsltApplyStylesheet", "libxslt", "libxslt.so",
                      {"libxslt1-dev", "libxslt-devel", "libxslt-devel", "libxslt", "libxslt-dev"}},
    [NEED_LIBYAML] = {"libyaml", "yaml_parser_parse", "yaml-0.1", "libyaml-",
                      {"libyaml-dev", "libyaml-devel", "libyaml-devel", "libyaml", "yaml-dev"}},
    [NEED_LIBFFI] =  {"libffi", "ffi_prep_cif", "libffi", "libffi.so",
                      {"libffi-dev", "libffi-devel", "libffi-devel", "libffi", "libffi-dev"}},
};
// clang-format on

/* Whether one of the package's own files holds `text`. */
static bool group_mentions(const Group *group, const char *text)
{
    VECTOR_EACH (file, &group->files) {
        AUTO(file_unmap) ByteSpan bytes = {0};
        if (!(*file)->bundled && file_map((*file)->path, &bytes, NULL) && bytes.size &&
            memmem(bytes.data, bytes.size, text, strlen(text)))
            return true;
    }
    return false;
}

static bool group_bundles_blas(const Group *group)
{
    VECTOR_EACH (file, &group->files)
        if ((*file)->bundled && strstr(path_base((*file)->path), "blas"))
            return true;
    return false;
}

bool group_has_need(const Group *group, Need need)
{
    if (need == NEED_BLAS)
        return group_bundles_blas(group);
    return !NEEDS[need].mark || group_mentions(group, NEEDS[need].mark);
}

/* "libopenblas-0cf96a72.3.23.so" gives "libopenblas": auditwheel adds a digest to what it bundles. */
static char *library_name(const char *path)
{
    const char *name = path_base(path);
    size_t length = strcspn(name, ".");
    for (const char *dash = name; (dash = strchr(dash, '-')) && dash < name + length; dash++)
        if (strspn(dash + 1, "0123456789abcdef") >= 8)
            length = (size_t)(dash - name);
    return xstrndup(name, length);
}

StrList group_bundled_libraries(const Group *group)
{
    StrList names = {0};
    VECTOR_EACH (file, &group->files) {
        AUTO_FREE char *name = library_name((*file)->path);
        if ((*file)->bundled)
            strlist_add_unique(&names, name);
    }
    for (const NeedFacts *need = NEEDS; need < NEEDS + NEED_COUNT; need++)
        if (need->soname && group_mentions(group, need->mark) && !group_mentions(group, need->soname))
            strlist_add_unique(&names, need->name);
    return names;
}
