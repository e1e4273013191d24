#include "policy/plan.h"

#include <stdlib.h>

#include "base/glob.h"
#include "base/path.h"
#include "base/text.h"
#include "base/words.h"
#include "policy/probe.h"
#include "sysconfig/sysconfig.h"

/* The target Python's flags, read only if something depends on them. */
typedef struct {
    const StrList *include_directories;
    bool read;
    bool found;
    StrList cflags;
} Python;

static const StrList *cflags_of(Python *python)
{
    AUTO_FREE char *file = python->read ? NULL : sysconfig_for_compile(python->include_directories);
    python->read = true;
    if (file)
        python->found = sysconfig_read_cflags(file, &python->cflags, NULL);
    return &python->cflags;
}

static void python_free(Python *python)
{
    strlist_free(&python->cflags);
}

static bool holds_for(const Config *config, Python *python)
{
    return config->when == WHEN_ALWAYS || cflags_keep_frame_pointers(cflags_of(python));
}

bool when_holds(const Config *config, const StrList *include_directories)
{
    AUTO(python_free) Python python = {.include_directories = include_directories};
    return holds_for(config, &python);
}

bool source_is_skipped(const Config *config, const char *source)
{
    if (!config->skip.count)
        return false;
    AUTO_FREE char *absolute = path_absolute(source);
    AUTO_FREE char *resolved = realpath(source, NULL);
    const char *spellings[] = {source, absolute, resolved, path_base(source)};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (spellings[i] && strlist_glob_matches(&config->skip, spellings[i]))
            return true;
    return false;
}

static size_t count_skipped(const Config *config, const CommandLine *line)
{
    size_t count = 0;
    VECTOR_EACH (input, &line->inputs)
        count += input_takes_flags(input) && source_is_skipped(config, input->path);
    return count;
}

/* A response file that could not be read may name sources. */
static bool may_compile(const CommandLine *line)
{
    VECTOR_EACH (input, &line->inputs)
        if (input->path[0] == '@')
            return true;
    return line->source_count > 0;
}

static bool is_expanded(const CompileInput *input)
{
    return input->type.kind == INPUT_EXPANDED;
}

static bool is_fortran(const CompileInput *input)
{
    return input->type.language == LANGUAGE_FORTRAN;
}

static bool all_sources(const CommandLine *line, bool (*test)(const CompileInput *))
{
    VECTOR_EACH (input, &line->inputs)
        if (input_takes_flags(input) && !test(input))
            return false;
    return line->source_count > 0;
}

static const char *why_nothing_applies(const CommandLine *line)
{
    bool preprocesses_nothing = line->stage == STAGE_PREPROCESS && all_sources(line, is_expanded);
    if (line->stage == STAGE_QUERY || !line->inputs.count || preprocesses_nothing)
        return "nothing is compiled";
    if (!may_compile(line))
        return command_line_language(line, LANGUAGE_C) ? "plain assembler takes no flags" : "nothing is compiled";
    if (command_line_has(line, OPTION_DEVICE_ONLY))
        return "code for a GPU has no stack to walk";
    return NULL;
}

static bool needs_bitcode(const CommandLine *line)
{
    for (size_t i = 0; i < line->options_end; i++)
        if (text_starts_with(line->words.items[i], "-fsanitize=") && strstr(line->words.items[i], "cfi"))
            return true;
    return command_line_has(line, OPTION_NEEDS_BITCODE);
}

void plan_lto_barrier(const Plan *plan, const CommandLine *line, StrList *flags)
{
    bool links = line->stage == STAGE_LINK;
    if (line->stage < STAGE_ASSEMBLY || !target_needs_register(plan->target) ||
        (links && !command_line_links_more(line)))
        return;
    /* A link needs LTO for its other inputs. GCC can do without a barrier there, since it fails where Clang crashes. */
    if (!links && !needs_bitcode(line))
        strlist_add_split(flags, plan->is_clang ? "-fno-lto -Qunused-arguments" : "-fno-lto", " ");
    else if (plan->is_clang)
        strlist_add(flags, "-fno-inline-functions");
}

/* i386 has six registers left beside the frame's, and 32-bit ARM twelve. */
enum { I386_CROWD = 6, USUAL_CROWD = 12 };

static void identify(CompilerProbe *probe, Plan *plan)
{
    AUTO_FREE char *triple = probe_triple(probe);
    plan->target = target_for_triple(triple);
    bool is_i386 = triple[0] == 'i' || strlist_contains(probe->target_options, "-m32");
    plan->crowd = is_i386 ? I386_CROWD : USUAL_CROWD;
    plan->is_clang = probe_is_clang(probe);
    plan->guessed = probe->guessed;
}

static Plan plan_skipped(const Compiler *compiler, const CommandLine *line, size_t skipped)
{
    Plan plan = {.left_alone = true, .reason = "the source matches skip"};
    plan.wants_split = skipped < line->source_count || (line->lto && command_line_links_more(line));
    if (line->lto) {
        AUTO_PROBE probe = probe_open(compiler, &line->target_options);
        identify(&probe, &plan);
        plan_lto_barrier(&plan, line, &plan.lto_barrier);
    }
    return plan;
}

static void hand_on(const Config *config, const StrList *cflags, CompilerProbe *probe, Plan *plan)
{
    for (size_t i = 0; i < cflags->count; i++) {
        const char *word = cflags->items[i];
        const Option *option = option_find(word);
        AUTO_STRLIST flag = {0};
        strlist_add(&flag, word);
        if (option_takes_next(option, word) && i + 1 < cflags->count)
            strlist_add(&flag, cflags->items[++i]);
        /* Those about frames are the target table's to give: Python's may be meant for another compiler or CPU. */
        bool wanted = word[0] == '-' && !(option && option->properties & OPTION_FRAME) &&
                      strlist_glob_matches(&config->propagate, word);
        bool repeated = flag.count == 1 && strlist_contains(&plan->handed_on, word);
        ProbeAnswer answer = wanted && !repeated ? probe_accepts(probe, &(StrList){0}, &flag) : PROBE_NO;
        if (answer == PROBE_YES)
            strlist_add_all(&plan->handed_on, &flag);
        else if (answer == PROBE_NO_ANSWER)
            plan->note = "flags that match propagate were left out, since the compiler could not be asked about them.";
    }
}

static StrList wanted_flags(const Plan *plan, Python *python)
{
    StrList flags = {0};
    strlist_add_split(&flags, plan->is_clang ? plan->target->clang_flags : plan->target->gcc_flags, " ");
    const StrList *cflags = *plan->target->python_flags ? cflags_of(python) : &(StrList){0};
    for (size_t i = 0; i < cflags->count; i++)
        if (words_contain(plan->target->python_flags, cflags->items[i]))
            strlist_add_unique(&flags, cflags->items[i]);
    return flags;
}

static bool asks_to_omit(const FrameWishes *wishes, const StrList *wanted)
{
    return (strlist_contains(wanted, FLAG_KEEP) && (wishes->omit || wishes->omit_inner)) ||
           (strlist_contains(wanted, FLAG_BACKCHAIN) && wishes->omit_chain);
}

static bool has_gpu_source(const CommandLine *line)
{
    VECTOR_EACH (input, &line->inputs)
        if (input->type.kind == INPUT_OFFLOADED)
            return true;
    return false;
}

static void add_if_accepted(Plan *plan, const CommandLine *line, CompilerProbe *probe, const char *words)
{
    AUTO_STRLIST flag = {0};
    strlist_add_split(&flag, words, " ");
    ProbeAnswer answer = probe_accepts(probe, plan->target->depends_on_cpu ? &line->cpu_options : &(StrList){0}, &flag);
    plan->untested |= answer == PROBE_NO_ANSWER;
    if (answer == PROBE_NO) {
        if (text_equal(words, FLAG_ARM_MODE))
            plan->reason = "this CPU has no ARM mode";
        return;
    }
    if (plan->is_clang && flag.count == 1 && has_gpu_source(line))
        strlist_add(&plan->frame_flags, "-Xarch_host");
    strlist_add_all(&plan->frame_flags, &flag);
}

/* GCC takes the register all the same. With -fcall-used, a callee that went without frames would not restore it. */
static bool reserves_frame_register(const CommandLine *line, const CompileTarget *target)
{
    static const char *const NOT_REGISTERS[] = {"form", "point", "line-length*"};
    for (size_t i = 0; i < line->options_end; i++) {
        const char *name = text_after(line->words.items[i], "-ffixed-");
        if (!name)
            name = text_after(line->words.items[i], "-fcall-used-");
        if (name && !GLOBS_MATCH(NOT_REGISTERS, name) && target_may_name_frame_register(target, name, strlen(name)))
            return true;
    }
    return false;
}

static const char *why_refused(const CommandLine *line, const Plan *plan)
{
    if (plan->is_clang && all_sources(line, is_fortran))
        return "Clang hands Fortran to gcc without its flags, so use gfortran or flang";
    if (reserves_frame_register(line, plan->target))
        return "the build gives the frame register another use, with -ffixed or -fcall-used";
    return NULL;
}

static void choose_frame_flags(const Config *config, const CommandLine *line, CompilerProbe *probe, Python *python,
                               Plan *plan)
{
    AUTO_STRLIST wanted = wanted_flags(plan, python);
    bool respect = config->explicit_omit == EXPLICIT_OMIT_RESPECT;
    bool omits = asks_to_omit(&line->wishes, &wanted);
    if (omits && respect) {
        plan->left_alone = true;
        plan->reason = "the build asks to omit frame pointers, and explicit_omit is respect";
        return;
    }
    plan->reason = wanted.count ? why_refused(line, plan) : NULL;
    plan->refused = plan->reason != NULL;
    if (plan->refused)
        return;
    for (size_t i = 0; i < wanted.count; i++)
        if (!(respect && line->wishes.omit_leaf && text_equal(wanted.items[i], FLAG_KEEP_LEAF)))
            add_if_accepted(plan, line, probe, wanted.items[i]);
    if (omits && line->wishes.omit_inner && plan->is_clang)
        add_if_accepted(plan, line, probe, "-Xclang -mframe-pointer=all");
    plan->overrode = (omits && plan->frame_flags.count) ||
                     (line->wishes.omit_leaf && strlist_contains(&plan->frame_flags, FLAG_KEEP_LEAF));
    if (!plan->frame_flags.count) {
        plan->refused = wanted.count > 0;
        plan->reason = plan->refused ? "the compiler does not accept the frame-pointer flags with these options"
                                     : "this target needs no flags";
    }
}

Plan plan_compile(const Config *config, const Compiler *compiler, const CommandLine *line)
{
    Plan plan = {0};
    plan.reason = why_nothing_applies(line);
    plan.left_alone = plan.reason != NULL;
    if (plan.left_alone)
        return plan;
    size_t skipped = count_skipped(config, line);
    if (skipped)
        return plan_skipped(compiler, line, skipped);

    AUTO(python_free) Python python = {.include_directories = &line->include_directories};
    AUTO_PROBE probe = probe_open(compiler, &line->target_options);
    if (config->propagate.count)
        hand_on(config, cflags_of(&python), &probe, &plan);
    if (!holds_for(config, &python)) {
        plan.left_alone = true;
        plan.reason = python.found ? "when is python, and the target Python does not keep frame pointers"
                                   : "when is python, and no target Python is known";
        return plan;
    }
    identify(&probe, &plan);
    choose_frame_flags(config, line, &probe, &python, &plan);
    return plan;
}

void plan_flags(const Plan *plan, StrList *flags)
{
    strlist_add_all(flags, &plan->handed_on);
    strlist_add_all(flags, &plan->frame_flags);
    strlist_add_all(flags, &plan->lto_barrier);
}

void plan_free(Plan *plan)
{
    strlist_free(&plan->handed_on);
    strlist_free(&plan->frame_flags);
    strlist_free(&plan->lto_barrier);
}

bool compiler_flags(const Config *config, const Compiler *compiler, char *const *arguments, StrList *flags)
{
    AUTO_COMMAND_LINE line = command_line_parse(&compiler->arguments, arguments);
    if (!line.inputs.count) {
        VECTOR_PUSH(&line.inputs, (CompileInput){"", 0, {INPUT_SOURCE, compiler->language}, NULL});
        line.source_count = 1;
    }
    AUTO_PLAN plan = plan_compile(config, compiler, &line);
    if (!plan.untested)
        plan_flags(&plan, flags);
    return !plan.untested;
}
