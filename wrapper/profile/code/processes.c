#include "profile/code/processes.h"

#include <unistd.h>

#include "profile/code/generated_sites.h"

struct Process {
    Processes *all;
    pid_t pid;
    PidList threads;
    RangeSet regions; /* of Module, or NULL for generated code */
    PerfMap *perf_map;
    GeneratedSites sites;
    bool stale;    /* the news of a mapping may have been lost */
    bool predates; /* it is older than its recording, which may not tell of all its threads */
    bool is_program;
    uint64_t now;
};

void processes_init(Processes *processes, const Machine *machine, const AllowList *allow, const StrList *spared_maps)
{
    *processes = (Processes){.catalog = {.machine = machine, .allow = allow}, .spared_maps = spared_maps};
    generated_init(&processes->generated, machine, allow);
    processes->map_rules = (PerfMapRules){.generated = &processes->generated};
    proc_read_birth(getpid(), &processes->map_rules.birth);
}

void processes_init_recorded(Processes *processes, const PerfRecording *recording, const AllowList *allow)
{
    processes_init(processes, recording->machine, allow, NULL);
    processes->catalog.recording = recording;
    processes->map_rules.is_recording = true;
    processes->map_rules.birth.user = recording->is_file ? recording->owner : geteuid();
}

static Process *find(const Processes *processes, pid_t pid)
{
    VECTOR_EACH (process, &processes->living)
        if ((*process)->pid == pid)
            return *process;
    return NULL;
}

static void forget(Processes *processes, Process *process)
{
    VECTOR_EACH (slot, &processes->living)
        if (*slot == process)
            *slot = processes->living.items[--processes->living.count];
    if (processes->spared_maps)
        perf_map_remove_pythons(process->perf_map, processes->spared_maps);
    perf_map_release(process->perf_map);
    generated_sites_free(&process->sites);
    vector_free(&process->threads);
    vector_free(&process->regions);
    free(process);
}

void processes_finish(Processes *processes)
{
    while (processes->living.count)
        forget(processes, processes->living.items[0]);
}

void processes_free(Processes *processes)
{
    processes_finish(processes);
    vector_free(&processes->living);
    catalog_free(&processes->catalog);
    generated_free(&processes->generated);
    strlist_free(&processes->map_rules.distrusted);
}

static void start_generated_code(Process *process, PerfMap *inherited)
{
    process->perf_map = perf_map_new(&process->all->map_rules, process->pid, inherited);
    process->sites =
        generated_sites_make(process->all->catalog.machine, process->all->catalog.recording ? 0 : process->pid);
}

static Process *add(Processes *processes, pid_t pid, const Process *parent)
{
    Process *process = xcalloc(1, sizeof *process);
    process->pid = pid;
    process->all = processes;
    VECTOR_PUSH(&process->threads, pid);
    start_generated_code(process, parent ? parent->perf_map : NULL);
    process->stale = !parent || parent->stale;
    process->is_program = parent && parent->is_program;
    process->predates = !parent && processes->catalog.recording;
    if (parent)
        VECTOR_EACH (region, &parent->regions)
            VECTOR_PUSH(&process->regions, *region);
    VECTOR_PUSH(&processes->living, process);
    return process;
}

static Process *find_or_add(Processes *processes, pid_t pid)
{
    Process *process = find(processes, pid);
    return process ? process : add(processes, pid, NULL);
}

static void add_region(Processes *processes, Process *process, const Mapping *mapping)
{
    Module *module = catalog_module(&processes->catalog, process->pid, mapping);
    process->is_program = true;
    ranges_insert(&process->regions,
                  (MappedRange){mapping->start, mapping->end, mapping->start - mapping->offset, module});
}

static void read_regions(Processes *processes, Process *process)
{
    AUTO_MAPPINGS mappings = {0};
    process->stale = false;
    if (!processes->catalog.recording && proc_read_maps(process->pid, &mappings, NULL))
        VECTOR_EACH (mapping, &mappings)
            if (mapping->executable)
                add_region(processes, process, mapping);
}

static void on_start(Processes *processes, const RecordEvent *event)
{
    Process *process = find(processes, event->pid);
    if (event->parent && event->pid == event->tid) {
        if (process) /* the end of an earlier one with this number was lost */
            forget(processes, process);
        process = add(processes, event->pid, find(processes, event->parent));
    } else if (!process) {
        process = add(processes, event->pid, NULL);
        read_regions(processes, process);
    }
    if (!pid_list_contains(&process->threads, event->tid))
        VECTOR_PUSH(&process->threads, event->tid);
}

static void on_exec(Process *process)
{
    process->regions.count = process->threads.count = 0;
    process->stale = process->predates = false;
    process->is_program = true;
    VECTOR_PUSH(&process->threads, process->pid);
    perf_map_release(process->perf_map);
    generated_sites_free(&process->sites);
    start_generated_code(process, NULL);
}

static void on_exit_of(Processes *processes, const RecordEvent *event)
{
    Process *process = find(processes, event->pid);
    if (!process)
        return;
    VECTOR_EACH (thread, &process->threads)
        if (*thread == event->tid)
            *thread = process->threads.items[--process->threads.count];
    if (!process->threads.count && !process->predates)
        forget(processes, process);
}

void processes_update(Processes *processes, const RecordEvent *event)
{
    if (event->kind == EVENT_MAP)
        add_region(processes, find_or_add(processes, event->pid), &event->mapping);
    else if (event->kind == EVENT_START)
        on_start(processes, event);
    else if (event->kind == EVENT_EXEC)
        on_exec(find_or_add(processes, event->pid));
    else if (event->kind == EVENT_EXIT)
        on_exit_of(processes, event);
    else if (event->kind == EVENT_LOST)
        VECTOR_EACH (process, &processes->living)
            (*process)->stale = true;
}

bool processes_is_program(const Processes *processes, pid_t pid)
{
    const Process *process = find(processes, pid);
    return process && process->is_program;
}

static bool is_native(const MappedRange *region)
{
    return region->value && !((const Module *)region->value)->is_jitted;
}

static Module *module_in(const Process *process, const MappedRange *region)
{
    return catalog_ready(&process->all->catalog, region->value);
}

static WordMeaning meaning_of(void *context, uint64_t word)
{
    const Process *process = context;
    const MappedRange *region = ranges_find(&process->regions, word - 1);
    if (!region)
        return WORD_IS_DATA;
    return is_native(region) && module_lends_frame(module_in(process, region), word - region->origin) ? WORD_IS_LENDER
                                                                                                      : WORD_IS_CODE;
}

static FrameSite site_of(void *context, uint64_t word)
{
    Process *process = context;
    const MappedRange *region = ranges_find(&process->regions, word - 1);
    return is_native(region) ? module_sized_site(module_in(process, region), word - region->origin)
                             : generated_sites_way_out(&process->sites, word, process->now);
}

/* The GeneratedFunction that holds an instruction, from its `origin` to its `end`. Without a name it has no size. */
static MappedRange name_generated(Process *process, const MappedRange *region, uint64_t instruction)
{
    Processes *all = process->all;
    Module *module = region->value;
    if (!module) {
        const MappedRange *entry = perf_map_find(process->perf_map, instruction, process->now);
        return entry ? *entry : (MappedRange){.value = generated_function(&all->generated, "")};
    }
    if (!module->jitted.function)
        module->jitted = jitted_read(all->catalog.recording, &module->recorded, &all->generated);
    uint64_t start = region->origin + module->recorded.offset;
    return (MappedRange){start, start + module->jitted.size, start, module->jitted.function};
}

static const SampledCode *find_generated(Process *process, const MappedRange *region, const Snapshot *snapshot,
                                         const Registers *registers, bool interrupted)
{
    GeneratedCode *generated = &process->all->generated;
    uint64_t instruction = registers->value[snapshot->machine->pc] - !interrupted;
    MappedRange entry = name_generated(process, region, instruction);
    const SampledCode *trampoline =
        generated_trampoline(generated, entry.value, entry.end - entry.origin, instruction - entry.origin);
    if (trampoline)
        return trampoline;
    GeneratedFrame frame = generated_sites_judge(&process->sites, snapshot, registers, interrupted,
                                                 (WordLookup){meaning_of, site_of, process}, process->now);
    return generated_code(generated, entry.value, &frame);
}

/* perf reads the mappings of a running process from its main thread, which has none once it has ended. */
static const SampledCode *find_without_maps(Processes *processes)
{
    static const SampledSymbol unknown = {.module = "[unmapped]",
                                          .label = "[unmapped]",
                                          .verdict = VERDICT_UNKNOWN,
                                          .cause = CAUSE_UNREADABLE,
                                          .doubt = DOUBT_MISSING_FILE,
                                          .reason = "is in a process whose mappings were not recorded"};
    static const SampledCode code = {.symbol = &unknown, .site.state = FRAME_UNKNOWN};
    processes->lacked_maps = true;
    return &code;
}

static const SampledCode *find_code(void *context, const Snapshot *snapshot, const Registers *registers,
                                    bool interrupted)
{
    Process *process = context;
    uint64_t pc = registers->value[snapshot->machine->pc];
    const MappedRange *region = ranges_find(&process->regions, pc - !interrupted);
    if (!region)
        return process->predates && !process->is_program ? find_without_maps(process->all) : NULL;
    return is_native(region) ? module_code(module_in(process, region), pc - region->origin, interrupted)
                             : find_generated(process, region, snapshot, registers, interrupted);
}

CodeLookup processes_lookup(Processes *processes, const RecordEvent *sample)
{
    Process *process = find_or_add(processes, sample->pid);
    if (process->stale)
        read_regions(processes, process);
    process->now = sample->time;
    return (CodeLookup){find_code, process};
}
