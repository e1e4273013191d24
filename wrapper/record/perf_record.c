#include "record/perf_record.h"

#include <sys/sysmacros.h>

/* Newer than some of the headers that fpcc is built with. */
#define MISC_MMAP_BUILD_ID (1U << 14)
#define BRANCH_HW_INDEX (1U << 17)
#define BRANCH_COUNTERS (1U << 19)

#define FIELDS_AFTER_TIME_IN_TRAILER (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)

void perf_record_request(const Machine *machine, struct perf_event_attr *attributes)
{
    attributes->sample_type =
        PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->sample_regs_user = machine->perf_mask;
    attributes->sample_id_all = true;
    attributes->mmap = attributes->mmap2 = true;
    attributes->comm = attributes->comm_exec = true;
    attributes->task = true;
}

RecordFormat perf_record_format(const struct perf_event_attr *attributes)
{
    return (RecordFormat){
        .sample_type = attributes->sample_type,
        .read_format = attributes->read_format,
        .register_mask = attributes->sample_regs_user,
        .has_chain = attributes->sample_type & PERF_SAMPLE_CALLCHAIN && !attributes->exclude_callchain_user,
        .has_trailer = attributes->sample_id_all,
        .has_branch_index = attributes->branch_sample_type & BRANCH_HW_INDEX,
        .has_branch_counters = attributes->branch_sample_type & BRANCH_COUNTERS,
        .omits_kernel = attributes->exclude_kernel,
        .depth_limit = attributes->sample_max_stack ?: PERF_MAX_STACK_DEPTH,
        .carries_on = true,
    };
}

bool perf_record_has_stacks(const RecordFormat *format)
{
    bool has_copy = format->sample_type & PERF_SAMPLE_STACK_USER && format->sample_type & PERF_SAMPLE_REGS_USER;
    return format->sample_type & PERF_SAMPLE_TID && (format->has_chain || has_copy);
}

/* Most fields are one word, which is there if its bit is set. */
static size_t bytes_of(uint64_t bits)
{
    return (size_t)__builtin_popcountll(bits) * WORD_SIZE;
}

static uint64_t word_at(ByteSpan record, uint64_t offset)
{
    Reader reader = reader_at(record, offset, false);
    return reader_u64(&reader);
}

uint64_t perf_record_event_number(const RecordFormat *format, ByteSpan record)
{
    uint64_t type = format->sample_type,
             before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
    bool is_sample = (uint32_t)word_at(record, 0) == PERF_RECORD_SAMPLE, is_outermost = type & PERF_SAMPLE_IDENTIFIER;
    if (!(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) || (!is_sample && !format->has_trailer))
        return 0;
    if (is_sample)
        return word_at(record, WORD_SIZE + (is_outermost ? 0 : bytes_of(type & before)));
    return word_at(record, record.size - (is_outermost ? WORD_SIZE : bytes_of(type & FIELDS_AFTER_TIME_IN_TRAILER)));
}

static ByteSpan take_items(Reader *reader, uint64_t count, size_t item_size)
{
    return reader_take(reader, count <= UINT16_MAX ? count * item_size : UINT64_MAX);
}

static void skip_counter_values(uint64_t format, Reader *reader)
{
    uint64_t times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    uint64_t count = format & PERF_FORMAT_GROUP ? reader_u64(reader) : 1;
    reader_take(reader, bytes_of(format & times));
    take_items(reader, count, WORD_SIZE + bytes_of(format & ~(times | PERF_FORMAT_GROUP)));
}

/* Each part of a chain starts with a marker. That of user space is last: the program counter, then return addresses. */
static void read_chain(const RecordFormat *format, Reader *reader, Snapshot *snapshot)
{
    ByteSpan words = take_items(reader, reader_u64(reader), WORD_SIZE);
    size_t count = words.size / WORD_SIZE, start = 0, markers = 0;
    for (uint64_t word = 0; start < count && word != (uint64_t)PERF_CONTEXT_USER; start++) {
        word = word_at(words, start * WORD_SIZE);
        markers += word >= (uint64_t)PERF_CONTEXT_MAX;
    }
    snapshot->kernel_depth = start - markers;
    if (start == count)
        return;
    register_set(&snapshot->registers, format->machine->pc, word_at(words, start * WORD_SIZE));
    snapshot->chain = (const uint64_t *)words.data + start + 1;
    snapshot->depth = count - start - 1;
    snapshot->at_limit = count - markers >= format->depth_limit;
}

static void read_registers(const RecordFormat *format, Reader *reader, Registers *registers)
{
    const Machine *machine = format->machine;
    for (uint64_t rest = format->register_mask; rest; rest &= rest - 1) {
        uint64_t bit = rest & -rest, value = reader_u64(reader);
        if (machine->perf_mask & bit)
            register_set(registers, machine->perf_order.numbers[__builtin_popcountll(machine->perf_mask & (bit - 1))],
                         value);
    }
}

static RecordEvent *parse_sample(const RecordFormat *format, Reader *reader)
{
    if (!perf_record_has_stacks(format))
        return NULL;
    uint64_t type = format->sample_type, pc;
    reader_take(reader, bytes_of(type & (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP)));
    pid_t pid = (pid_t)reader_u32(reader), tid = (pid_t)reader_u32(reader);
    uint64_t time = type & PERF_SAMPLE_TIME ? reader_u64(reader) : 0;
    reader_take(reader, bytes_of(type & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU |
                                         PERF_SAMPLE_PERIOD)));
    if (type & PERF_SAMPLE_READ)
        skip_counter_values(format->read_format, reader);
    Snapshot snapshot = {.machine = format->machine,
                         .address_mask = format->address_mask,
                         .at_limit = !format->has_chain,
                         .carries_on = format->carries_on};
    if (type & PERF_SAMPLE_CALLCHAIN)
        read_chain(format, reader, &snapshot);
    if (type & PERF_SAMPLE_RAW)
        reader_take(reader, reader_u32(reader));
    if (type & PERF_SAMPLE_BRANCH_STACK) {
        uint64_t count = reader_u64(reader);
        reader_take(reader, format->has_branch_index ? WORD_SIZE : 0);
        take_items(reader, count, (size_t)3 * WORD_SIZE);
        take_items(reader, format->has_branch_counters ? count : 0, WORD_SIZE);
    }
    uint64_t abi = type & PERF_SAMPLE_REGS_USER ? reader_u64(reader) : PERF_SAMPLE_REGS_ABI_NONE;
    if (abi != PERF_SAMPLE_REGS_ABI_NONE)
        read_registers(format, reader, &snapshot.registers);
    ByteSpan room = reader_take(reader, type & PERF_SAMPLE_STACK_USER ? reader_u64(reader) : 0);
    uint64_t sp, filled = room.size ? reader_u64(reader) : 0;
    snapshot.lacks_copy =
        !(type & PERF_SAMPLE_STACK_USER) || !register_get(&snapshot.registers, format->machine->sp, &sp);
    snapshot.stack = span_slice(room, 0, snapshot.lacks_copy ? 0 : filled);
    bool has_stack = register_get(&snapshot.registers, format->machine->pc, &pc);
    RecordEvent *event = !has_stack                       ? event_new(EVENT_STACKLESS_SAMPLE, pid, tid)
                         : abi == PERF_SAMPLE_REGS_ABI_32 ? event_new(EVENT_FOREIGN_SAMPLE, pid, tid)
                                                          : event_new_sample(pid, tid, &snapshot);
    event->time = time;
    return event;
}

static void read_file_identity(uint16_t flags, Reader *reader, Mapping *mapping)
{
    if (flags & MISC_MMAP_BUILD_ID) {
        uint8_t size = (uint8_t)reader_u32(reader);
        mapping->build_id = build_id_make(span_slice(reader_take(reader, BUILD_ID_LIMIT), 0, size));
    } else {
        uint32_t major = reader_u32(reader), minor = reader_u32(reader);
        mapping->device = makedev(major, minor);
        mapping->inode = reader_u64(reader);
        mapping->generation = reader_u64(reader);
    }
    reader_u64(reader); /* the protection and the flags */
}

static RecordEvent *parse_map(uint32_t type, uint16_t flags, Reader *reader)
{
    if (flags & PERF_RECORD_MISC_MMAP_DATA || (flags & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER)
        return NULL;
    pid_t pid = (pid_t)reader_u32(reader);
    reader_u32(reader); /* the thread */
    Mapping mapping = {.start = reader_u64(reader), .executable = true};
    mapping.end = mapping.start + reader_u64(reader);
    mapping.offset = reader_u64(reader);
    if (type == PERF_RECORD_MMAP2)
        read_file_identity(flags, reader, &mapping);
    const char *name = reader_string(reader);
    mapping_set_name(&mapping, name, strlen(name));
    AUTO_FREE char *path = mapping.path;
    return event_new_map(pid, &mapping);
}

static RecordEvent *parse_task(EventKind kind, uint16_t flags, Reader *reader)
{
    pid_t pid = (pid_t)reader_u32(reader), parent = (pid_t)reader_u32(reader);
    RecordEvent *event = event_new(kind, pid, (pid_t)reader_u32(reader));
    /* perf makes up such a record for each thread that it finds running. */
    event->parent = flags & PERF_RECORD_MISC_FORK_EXEC ? 0 : parent;
    return event;
}

static RecordEvent *parse_lost(Reader *reader)
{
    RecordEvent *event = event_new(EVENT_LOST, 0, 0);
    reader_u64(reader);                         /* the event's number */
    event->lost = (uint32_t)reader_u64(reader); /* so that no sum of them wraps */
    return event;
}

static RecordEvent *parse_news(uint32_t type, uint16_t flags, Reader *reader)
{
    if (type == PERF_RECORD_MMAP || type == PERF_RECORD_MMAP2)
        return parse_map(type, flags, reader);
    if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT)
        return parse_task(type == PERF_RECORD_FORK ? EVENT_START : EVENT_EXIT, flags, reader);
    if (type == PERF_RECORD_LOST)
        return parse_lost(reader);
    if (type != PERF_RECORD_COMM || !(flags & PERF_RECORD_MISC_COMM_EXEC))
        return NULL;
    pid_t pid = (pid_t)reader_u32(reader);
    return event_new(EVENT_EXEC, pid, pid);
}

static uint64_t time_in_trailer(const RecordFormat *format, ByteSpan record)
{
    if (!format->has_trailer || !(format->sample_type & PERF_SAMPLE_TIME))
        return 0;
    return word_at(record, record.size - WORD_SIZE - bytes_of(format->sample_type & FIELDS_AFTER_TIME_IN_TRAILER));
}

bool perf_record_parse(const RecordFormat *format, ByteSpan record, RecordEvent **event)
{
    Reader reader = reader_at(record, 0, false);
    uint32_t type = reader_u32(&reader);
    uint16_t flags = reader_u16(&reader);
    reader_u16(&reader); /* the size */
    *event = type == PERF_RECORD_SAMPLE ? parse_sample(format, &reader) : parse_news(type, flags, &reader);
    if (*event)
        (*event)->in_kernel = (flags & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    if (*event && type != PERF_RECORD_SAMPLE)
        (*event)->time = time_in_trailer(format, record);
    if (reader.failed)
        free(STEAL(*event));
    return !reader.failed;
}
