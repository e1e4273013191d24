#include "report/findings.h"

#include <inttypes.h>

#include "base/path.h"
#include "base/text.h"
#include "binary/demangle.h"
#include "report/terminal.h"

static Cure *cure_for(Cures *cures, const FileResult *file, Cause cause, Prebuilt library)
{
    Remedy remedy =
        prebuilt_name(library) ? remedy_for_prebuilt(library) : remedy_for(file->package, file->path, cause);
    VECTOR_EACH (cure, cures) {
        if (text_equal(cure->remedy.advice, remedy.advice)) {
            remedy_free(&remedy);
            return cure;
        }
    }
    VECTOR_PUSH(cures, (Cure){.remedy = remedy, .cause = cause, .library = library});
    return &cures->items[cures->count - 1];
}

static void rank(Cure *cure, Offender offender)
{
    size_t place = cure->worst_count;
    while (place && finding_compare(offender.finding, cure->worst[place - 1].finding) < 0)
        place--;
    if (place == WORST_PER_CAUSE)
        return;
    cure->worst_count += cure->worst_count < WORST_PER_CAUSE;
    memmove(&cure->worst[place + 1], &cure->worst[place], (cure->worst_count - place - 1) * sizeof offender);
    cure->worst[place] = offender;
}

static int most_useful_first(const void *a, const void *b)
{
    const Cure *x = a;
    const Cure *y = b;
    if (!x->remedy.command != !y->remedy.command)
        return x->remedy.command ? -1 : 1;
    return x->count != y->count ? COMPARE(y->count, x->count) : strcmp(x->remedy.advice, y->remedy.advice);
}

static void add_offenders(Cures *cures, const FileResult *file, Cause cause, Prebuilt library)
{
    size_t count = tally_failing_by(&file->tally, cause, library);
    if (!count)
        return;
    Cure *cure = cure_for(cures, file, cause, library);
    cure->count += count;
    VECTOR_EACH (finding, &file->findings)
        if (finding_fails(finding) && finding_is_caused_by(finding, cause, library))
            rank(cure, (Offender){file, finding});
}

Cures cures_of(const FileResult *const *files, size_t count)
{
    Cures cures = {0};
    for (size_t i = 0; i < count; i++) {
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
            if (cause != CAUSE_PREBUILT)
                add_offenders(&cures, files[i], cause, PREBUILT_NONE);
        for (Prebuilt library = PREBUILT_NONE + 1; library < PREBUILT_COUNT; library++)
            add_offenders(&cures, files[i], CAUSE_PREBUILT, library);
    }
    VECTOR_SORT(&cures, most_useful_first);
    return cures;
}

void cures_free(Cures *cures)
{
    VECTOR_EACH (cure, cures)
        remedy_free(&cure->remedy);
    vector_free(cures);
}

void add_count(StrBuf *out, size_t count)
{
    if (count >= 1000)
        add_count(out, count / 1000);
    strbuf_printf(out, count >= 1000 ? ",%03zu" : "%zu", count % 1000);
}

char *describe_tally(const Tally *tally)
{
    static const Verdict failures[] = {VERDICT_CLOBBERS, VERDICT_FRAMELESS, VERDICT_UNKNOWN};
    StrBuf text = {0};
    if (tally->failing) {
        add_count(&text, tally->failing);
        strbuf_add(&text, " of ");
    }
    add_count(&text, tally->functions);
    strbuf_printf(&text, " function%s", plural(tally->functions));
    const char *separator = tally->failing == 1 ? " fails: " : " fail: ";
    for (size_t i = 0; i < COUNT_OF(failures); i++) {
        if (!tally->failing_verdicts[failures[i]])
            continue;
        strbuf_add(&text, separator);
        add_count(&text, tally->failing_verdicts[failures[i]]);
        strbuf_printf(&text, " %s", verdict_name(failures[i]));
        separator = ", ";
    }
    if (tally->allowed) {
        strbuf_add(&text, "; ");
        add_count(&text, tally->allowed);
        strbuf_add(&text, " allowed");
    }
    return strbuf_take(&text);
}

const char *file_base_name(const FileResult *file)
{
    const char *member = strrchr(file->path, '!');
    return path_base(member ? member + 1 : file->path);
}

char *describe_excess(const FileResult *file)
{
    if (file->unnamed <= file->unnamed_limit)
        return NULL;
    return xasprintf("%s has %zu offenders without a name, and %zu %s allowed. Any could be new, so all fail.",
                     file_base_name(file), file->unnamed, file->unnamed_limit, file->unnamed_limit == 1 ? "is" : "are");
}

char *describe_finding(const Finding *finding, const char *file, size_t name_limit)
{
    const Function *function = &finding->function;
    StrBuf text = {0};
    strbuf_printf(&text, "%-9s  ", verdict_name(function->verdict));
    if (function->name && *function->name) {
        AUTO_FREE char *readable = demangle(function->name);
        const char *name = readable ? readable : function->name;
        size_t length = strnlen(name, name_limit);
        strbuf_add_bytes(&text, name, length);
        strbuf_add(&text, name[length] ? "..." : "");
    } else {
        strbuf_printf(&text, "0x%" PRIx64, function->address);
    }
    if (file)
        strbuf_printf(&text, "  in %s", file);
    if (finding->source)
        strbuf_printf(&text, finding->line ? "  at %s:%u" : "  at %s", finding->source, finding->line);
    if (prebuilt_name(function->library))
        strbuf_printf(&text, "  from %s", prebuilt_name(function->library));
    /* Where no compiler flag is the cure, someone has to look at the place. */
    if (function->reason && function->cause != CAUSE_FLAGS && function->cause != CAUSE_PREBUILT &&
        !verdict_passes(function->verdict))
        strbuf_printf(&text, "  (+0x%" PRIx32 ": %s)", function->at, function->reason);
    if (finding->allowed)
        strbuf_add(&text, "  (allowed)");
    return strbuf_take(&text);
}
