#include "record/recording.h"

#include "base/text.h"

#define EVENT_LIMIT 65536
#define MISC_BUILD_ID_SIZE (1U << 15)

void recording_free(PerfRecording *recording)
{
    VECTOR_EACH (format, &recording->formats)
        free(*format);
    vector_free(&recording->formats);
    hashmap_free(&recording->format_of, NULL);
    hashmap_free(&recording->builds, free);
    free(recording->host);
    free(recording->release);
}

bool recording_add_event(PerfRecording *recording, ByteSpan attributes, ByteSpan numbers, Error *error)
{
    if (attributes.size < PERF_ATTR_SIZE_VER0)
        return error_set(error, ERROR_MALFORMED, "is damaged: the description of an event is cut short");
    if (recording->formats.count == EVENT_LIMIT)
        return error_set(error, ERROR_LIMIT, "has more than %d events", EVENT_LIMIT);
    struct perf_event_attr known = {0};
    memcpy(&known, attributes.data, attributes.size < sizeof known ? attributes.size : sizeof known);
    RecordFormat *format = xmalloc(sizeof *format);
    *format = perf_record_format(&known);
    VECTOR_PUSH(&recording->formats, format);
    for (size_t at = 0; span_holds(numbers, at, sizeof(uint64_t)); at += sizeof(uint64_t))
        *hashmap_slot(&recording->format_of, numbers.data + at, sizeof(uint64_t)) = format;
    return true;
}

static void add_build(PerfRecording *recording, const char *path, const BuildId *id)
{
    RecordedBuild **slot = (RecordedBuild **)hashmap_slot(&recording->builds, path, strlen(path));
    if (!*slot) {
        *slot = xcalloc(1, sizeof **slot);
        (*slot)->id = *id;
    }
    (*slot)->is_ambiguous |= memcmp((*slot)->id.bytes, id->bytes, sizeof id->bytes) != 0;
}

/* Each entry is a record: its header, a process, room for an ID and its size, and a path. */
static bool add_builds(PerfRecording *recording, ByteSpan entries, Error *error)
{
    for (Reader all = reader_at(entries, 0, false); reader_left(&all);) {
        reader_u32(&all);
        uint16_t flags = reader_u16(&all), size = reader_u16(&all);
        Reader entry = reader_at(reader_take(&all, size - sizeof(struct perf_event_header)), sizeof(pid_t), false);
        ByteSpan bytes = reader_take(&entry, BUILD_ID_LIMIT);
        uint8_t id_size = (uint8_t)reader_u32(&entry);
        const char *path = reader_string(&entry);
        if (entry.failed)
            return error_set(error, ERROR_MALFORMED, "is damaged in its list of build IDs");
        BuildId id = build_id_make(flags & MISC_BUILD_ID_SIZE ? span_slice(bytes, 0, id_size) : bytes);
        if (id.size)
            add_build(recording, path, &id);
    }
    return true;
}

static bool set_machine(PerfRecording *recording, const char *name, Error *error)
{
    recording->machine = text_equal(name, "x86_64")    ? &MACHINE_X86_64
                         : text_equal(name, "aarch64") ? &MACHINE_AARCH64
                                                       : NULL;
    return recording->machine ||
           error_set(error, ERROR_UNSUPPORTED, "was recorded on %.40s; only x86_64 and aarch64 can be audited", name);
}

bool recording_add_feature(PerfRecording *recording, uint64_t feature, ByteSpan contents, Error *error)
{
    if (feature == FEATURE_BUILD_IDS)
        return add_builds(recording, contents, error);
    if (feature != FEATURE_HOST && feature != FEATURE_RELEASE && feature != FEATURE_ARCH)
        return true;
    const char *text = span_string(contents, sizeof(uint32_t));
    if (!text)
        return error_set(error, ERROR_MALFORMED, "is damaged in its description of the machine");
    if (feature == FEATURE_ARCH)
        return set_machine(recording, text, error);
    char **field = feature == FEATURE_HOST ? &recording->host : &recording->release;
    free(*field);
    *field = xstrdup(text);
    return true;
}

bool recording_settle(PerfRecording *recording, Error *error)
{
    if (!recording->machine && !(recording->machine = machine_native()))
        return error_set(error, ERROR_UNSUPPORTED, "does not say which kind of machine it is from");
    bool has_stacks = false;
    VECTOR_EACH (format, &recording->formats) {
        (*format)->machine = recording->machine;
        (*format)->address_mask = recording->machine == machine_native() ? machine_native_address_mask()
                                                                         : recording->machine->usual_address_mask;
        has_stacks |= perf_record_has_stacks(*format);
    }
    return has_stacks || error_set(error, ERROR_UNSUPPORTED, "holds no stacks: record it with perf record -g");
}

const RecordFormat *recording_format_of(const PerfRecording *recording, ByteSpan record)
{
    /* perf sees to it that all events have their number in the same place. */
    const RecordFormat *first = recording->formats.items[0];
    if (recording->formats.count == 1)
        return first;
    uint64_t number = perf_record_event_number(first, record);
    return hashmap_get(&recording->format_of, &number, sizeof number) ?: first;
}

bool recording_omits_kernel(const PerfRecording *recording)
{
    VECTOR_EACH (format, &recording->formats)
        if (perf_record_has_stacks(*format) && !(*format)->omits_kernel)
            return false;
    return true;
}

bool recording_has_stack_copies(const PerfRecording *recording)
{
    VECTOR_EACH (format, &recording->formats)
        if ((*format)->sample_type & PERF_SAMPLE_STACK_USER)
            return true;
    return false;
}
