#include "rebuild/placements/overlay/seal.h"

#include "base/file.h"
#include "base/path.h"
#include "rebuild/placements/overlay/hook/digest.h"

/* An array of OverlaySeal. A digest is written once, and a stamp whenever the file is found intact with another. */
#define RECORD "seals"

/* Says whether the file is intact. A seal that is still blank takes any whole ELF file. */
static bool renew(OverlaySeal *seal, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return false;
    if (seal->stamp == digest_of_status(&status))
        return true;
    AUTO(file_unmap) ByteSpan bytes = {0};
    uint64_t digest = file_map(path, &bytes, NULL) ? digest_of_elf(bytes.data, bytes.size) : 0;
    if (!digest || (seal->digest && seal->digest != digest))
        return false;
    *seal = (OverlaySeal){digest, digest_of_status(&status)};
    return true;
}

static OverlaySeal *check(const char *directory, const OverlayFile *files, size_t count)
{
    AUTO_FREE char *record = path_join(directory, RECORD);
    size_t size = count * sizeof(OverlaySeal);
    AUTO_FREE OverlaySeal *kept = xcalloc(count + 1, sizeof *kept);
    AUTO_STRBUF old = {0};
    if (file_read(record, size, &old, NULL) && old.length == size)
        memcpy(kept, strbuf_text(&old), size);
    OverlaySeal *seals = xcalloc(count + 1, sizeof *seals);
    for (size_t i = 0; i < count; i++)
        if (renew(&kept[i], files[i].copy))
            seals[i] = kept[i];
    /* Where this cannot be written, the files are read again the next time. */
    if (old.length != size || memcmp(kept, strbuf_text(&old), size) != 0)
        file_replace(record, kept, size, NULL);
    return seals;
}

OverlaySeal *seals_of_entry(const OverlayEntry *entry)
{
    return check(entry->directory, entry->files.items, entry->files.count);
}

OverlaySeal seal_of_file(const char *directory, const char *path)
{
    AUTO_FREE OverlaySeal *seals = check(directory, &(OverlayFile){.copy = (char *)path}, 1);
    return seals[0];
}

bool seal_is_intact(const OverlayEntry *entry, const OverlayFile *file)
{
    AUTO_FREE OverlaySeal *seals = seals_of_entry(entry);
    return seals[file - entry->files.items].stamp != 0;
}
