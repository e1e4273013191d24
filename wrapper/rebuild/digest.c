#include "rebuild/digest.h"

#include <nettle/base16.h>
#include <nettle/base64.h>
#include <nettle/nettle-meta.h>
#include <nettle/sha2.h>

#include "base/file.h"
#include "base/text.h"
#include "binary/elf/contents.h"

static char *digest_by(const struct nettle_hash *algorithm, const ByteSpan *parts, size_t count)
{
    AUTO_FREE void *state = xmalloc(algorithm->context_size);
    uint8_t digest[SHA512_DIGEST_SIZE];
    algorithm->init(state);
    for (size_t i = 0; i < count; i++)
        if (parts[i].size)
            algorithm->update(state, parts[i].size, parts[i].data);
    algorithm->digest(state, algorithm->digest_size, digest);

    struct base64_encode_ctx encoder;
    char text[BASE64_ENCODE_LENGTH(sizeof digest) + BASE64_ENCODE_FINAL_LENGTH + 1] = {0};
    base64url_encode_init(&encoder);
    base64_encode_final(&encoder, text + base64_encode_update(&encoder, text, algorithm->digest_size, digest));
    return xasprintf("%s=%.*s", algorithm->name, (int)strcspn(text, "="), text);
}

char *digest_of_bytes(ByteSpan bytes)
{
    return digest_by(&nettle_sha256, &bytes, 1);
}

char *digest_of_code(const char *path)
{
    AUTO(file_unmap) ByteSpan bytes = {0};
    file_map(path, &bytes, NULL);
    AUTO_ELF_CONTENTS contents = elf_contents(bytes);
    VECTOR_PUSH(&contents.code, contents.constants);
    return digest_by(&nettle_sha256, contents.code.items, contents.code.count);
}

bool file_has_digest(const char *path, const char *digest)
{
    AUTO_FREE char *name = xstrndup(digest, strcspn(digest, "="));
    const struct nettle_hash *algorithm = nettle_lookup_hash(name);
    AUTO(file_unmap) ByteSpan bytes = {0};
    AUTO_FREE char *found = algorithm && file_map(path, &bytes, NULL) ? digest_by(algorithm, &bytes, 1) : NULL;
    /* Some tools leave the padding on. */
    const char *rest = found ? text_after(digest, found) : NULL;
    return rest && !rest[strspn(rest, "=")];
}

char *digest_of_text(const char *text)
{
    return digest_of_bytes((ByteSpan){(const uint8_t *)text, strlen(text)});
}

char *digest_of_file(const char *path)
{
    AUTO(file_unmap) ByteSpan bytes = {0};
    return file_map(path, &bytes, NULL) ? digest_of_bytes(bytes) : NULL;
}

char *digest_in_hex(const char *path)
{
    AUTO(file_unmap) ByteSpan bytes = {0};
    if (!file_map(path, &bytes, NULL))
        return NULL;
    struct sha256_ctx state;
    uint8_t digest[SHA256_DIGEST_SIZE];
    sha256_init(&state);
    if (bytes.size)
        sha256_update(&state, bytes.size, bytes.data);
    sha256_digest(&state, sizeof digest, digest);
    char *text = xcalloc(BASE16_ENCODE_LENGTH(sizeof digest) + 1, 1);
    base16_encode_update(text, sizeof digest, digest);
    return text;
}

bool digests_equal(const char *a, const char *b)
{
    return a && b ? text_equal(a, b) : a == b;
}
