/* SHA-256, spelled as in a RECORD: "sha256=" and unpadded URL-safe base64. */
#pragma once

#include "base/reader.h"

char *digest_of_bytes(ByteSpan bytes);
char *digest_of_text(const char *text);

/* NULL if the file cannot be read. */
char *digest_of_file(const char *path);

/* The same in hexadecimal, without the algorithm's name. */
char *digest_in_hex(const char *path);

/* Of an ELF file's code and constants alone. */
char *digest_of_code(const char *path);

/* By whichever algorithm the digest names. */
bool file_has_digest(const char *path, const char *digest);

/* NULL stands for no file, and equals itself. */
bool digests_equal(const char *a, const char *b);
