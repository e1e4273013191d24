#include "profile/needs.h"

#include "profile/counter.h"

/* What is left when every file of a stack has been rebuilt; the worst counts. */
typedef enum { LEFT_COMPLETE, LEFT_EXCUSED, LEFT_FAILING, LEFT_COUNT } Leftover;

/* The words of a key. The function is the outermost of an unfinished stack, or the one that the needs lie beneath. */
enum { KEY_FUNCTION, KEY_LEFTOVER, KEY_INCURABLE, KEY_FILES };
typedef VECTOR(uintptr_t) NeedKey;

static NeedKey key_new(void)
{
    NeedKey key = {0};
    VECTOR_PUSH(&key, 0);
    VECTOR_PUSH(&key, LEFT_COMPLETE);
    VECTOR_PUSH(&key, 0);
    return key;
}

static int by_word(const void *a, const void *b)
{
    return COMPARE(*(const uintptr_t *)a, *(const uintptr_t *)b);
}

static NeededFile *file_of(Needs *needs, const SampledSymbol *symbol)
{
    NeededFile **slot = (NeededFile **)hashmap_slot(&needs->file_of, &symbol->module, sizeof symbol->module);
    if (!*slot) {
        *slot = xmalloc(sizeof **slot);
        **slot = (NeededFile){.path = symbol->module, .inode = symbol->inode};
        VECTOR_PUSH(&needs->files, *slot);
    }
    return *slot;
}

static void need(Needs *needs, NeedKey *key, const SampledSymbol *symbol, bool is_blamed)
{
    Leftover left = symbol_excuses(symbol) || (symbol->doubt && !is_blamed) ? LEFT_EXCUSED
                    : symbol_needs_flags(symbol)                            ? LEFT_COMPLETE
                                                                            : LEFT_FAILING;
    if (left > key->items[KEY_LEFTOVER])
        key->items[KEY_LEFTOVER] = left;
    if (left == LEFT_FAILING)
        key->items[KEY_INCURABLE] = (uintptr_t)symbol;
    if (left != LEFT_COMPLETE)
        return;
    uintptr_t file = (uintptr_t)file_of(needs, symbol);
    for (size_t i = KEY_FILES; i < key->count; i++)
        if (key->items[i] == file)
            return;
    VECTOR_PUSH(key, file);
    sort_items(key->items + KEY_FILES, key->count - KEY_FILES, sizeof file, by_word);
}

static void count_key(HashMap *counter, NeedKey *key, const SampledSymbol *function)
{
    key->items[KEY_FUNCTION] = (uintptr_t)function;
    counter_add(counter, key->items, key->count * sizeof *key->items);
}

/* From the outermost frame inwards, so that `key` holds what lies beneath each. */
static void need_frames(Needs *needs, NeedKey *key, const FrameList *frames, bool learns)
{
    for (size_t i = frames->count; i--;) {
        const Frame *frame = &frames->items[i];
        if (learns)
            count_key(&needs->beneath, key, frame->code->symbol);
        if (frame_link(frame) >= LINK_DOUBTED)
            need(needs, key, frame->code->symbol, false);
    }
}

void needs_add(Needs *needs, const FrameList *truth, bool finished, const Audit *audit)
{
    AUTO(vector_free) NeedKey key = key_new();
    /* The kernel's chain may lead further than the stack copy. */
    const FrameList *longer = finished || truth->count >= audit->frames.count ? truth : &audit->frames;
    finished |= audit->reached_root;
    need_frames(needs, &key, longer, finished);
    if (audit_culprit(audit))
        need(needs, &key, audit_culprit(audit), audit->class != STACK_EXCUSED);
    bool stays_truncated =
        audit->class == STACK_TRUNCATED && key.count == KEY_FILES && key.items[KEY_LEFTOVER] == LEFT_COMPLETE;
    if (stays_truncated)
        key.items[KEY_LEFTOVER] = LEFT_EXCUSED;
    for (size_t i = KEY_FILES; i < key.count; i++)
        ((NeededFile *)key.items[i])->samples++;
    bool known = finished || stays_truncated || !longer->count;
    count_key(&needs->stacks, &key, known ? NULL : longer->items[longer->count - 1].code->symbol);
}

void needs_free(Needs *needs)
{
    vector_free(&needs->files);
    hashmap_free(&needs->file_of, free);
    hashmap_free(&needs->stacks, NULL);
    hashmap_free(&needs->beneath, NULL);
}

static Leftover leftover_of(const HashEntry *entry, const HashMap *rebuilt)
{
    const uintptr_t *key = entry->key;
    for (size_t i = KEY_FILES; i < entry->key_size / sizeof *key; i++)
        if (!hashmap_get(rebuilt, &key[i], sizeof *key))
            return LEFT_FAILING;
    return (Leftover)key[KEY_LEFTOVER];
}

typedef struct {
    double of[LEFT_COUNT];
} LeftoverCounts;

/* LeftoverCounts by function, for those at which an unfinished stack ends. */
static HashMap leftovers_beneath(const Needs *needs, const HashMap *rebuilt)
{
    HashMap found = {0};
    COUNTER_EACH (entry, &needs->stacks) {
        void **slot = hashmap_slot(&found, entry->key, sizeof(uintptr_t));
        if (!*slot)
            *slot = xcalloc(1, sizeof(LeftoverCounts));
    }
    COUNTER_EACH (entry, &needs->beneath) {
        LeftoverCounts *counts = hashmap_get(&found, entry->key, sizeof(uintptr_t));
        if (counts)
            counts->of[leftover_of(entry, rebuilt)] += (double)counter_value(entry);
    }
    return found;
}

static HashMap rebuilt_files(const Needs *needs, RebuiltTest is_rebuilt, void *context)
{
    HashMap rebuilt = {0};
    VECTOR_EACH (file, &needs->files)
        if (is_rebuilt(context, *file))
            *hashmap_slot(&rebuilt, file, sizeof(uintptr_t)) = *file;
    return rebuilt;
}

double needs_percent_if(const Needs *needs, RebuiltTest is_rebuilt, void *context)
{
    HashMap rebuilt = rebuilt_files(needs, is_rebuilt, context);
    HashMap beneath = leftovers_beneath(needs, &rebuilt);
    double total[LEFT_COUNT] = {0};
    COUNTER_EACH (entry, &needs->stacks) {
        const double *unseen = ((LeftoverCounts *)hashmap_get(&beneath, entry->key, sizeof(uintptr_t)))->of;
        double samples = (double)counter_value(entry);
        double examples = unseen[LEFT_COMPLETE] + unseen[LEFT_EXCUSED] + unseen[LEFT_FAILING];
        Leftover seen = leftover_of(entry, &rebuilt);
        if (examples == 0)
            total[seen] += samples;
        for (Leftover left = 0; examples > 0 && left < LEFT_COUNT; left++)
            total[left > seen ? left : seen] += samples * unseen[left] / examples;
    }
    hashmap_free(&rebuilt, NULL);
    hashmap_free(&beneath, free);
    return total[LEFT_COMPLETE] > 0 ? 100 * total[LEFT_COMPLETE] / (total[LEFT_COMPLETE] + total[LEFT_FAILING]) : 0;
}

/* What no rebuild mends takes the whole stack, which it would cut whatever else were rebuilt. */
static void add_shares(NeedShares *shares, const HashEntry *entry, const HashMap *rebuilt, double weight)
{
    const uintptr_t *key = entry->key;
    if (key[KEY_INCURABLE]) {
        VECTOR_PUSH(shares, (NeedShare){.function = (const SampledSymbol *)key[KEY_INCURABLE], .weight = weight});
        return;
    }
    size_t first = shares->count;
    for (size_t i = KEY_FILES; i < entry->key_size / sizeof *key; i++)
        if (!hashmap_get(rebuilt, &key[i], sizeof *key))
            VECTOR_PUSH(shares, (NeedShare){.file = (const NeededFile *)key[i]});
    for (size_t i = first; i < shares->count; i++)
        shares->items[i].weight = weight / (double)(shares->count - first);
}

NeedShares needs_shares_if(const Needs *needs, RebuiltTest is_rebuilt, void *context)
{
    HashMap rebuilt = rebuilt_files(needs, is_rebuilt, context);
    HashMap beneath = leftovers_beneath(needs, &rebuilt);
    HashMap unseen = {0}; /* by function: the samples that end there, and are not cut in the part that was seen */
    NeedShares shares = {0};
    COUNTER_EACH (entry, &needs->stacks) {
        if (leftover_of(entry, &rebuilt) == LEFT_FAILING)
            add_shares(&shares, entry, &rebuilt, (double)counter_value(entry));
        else
            *(uintptr_t *)hashmap_slot(&unseen, entry->key, sizeof(uintptr_t)) += counter_value(entry);
    }
    COUNTER_EACH (entry, &needs->beneath) {
        double samples = (double)(uintptr_t)hashmap_get(&unseen, entry->key, sizeof(uintptr_t));
        if (samples == 0 || leftover_of(entry, &rebuilt) != LEFT_FAILING)
            continue;
        const double *of = ((LeftoverCounts *)hashmap_get(&beneath, entry->key, sizeof(uintptr_t)))->of;
        double examples = of[LEFT_COMPLETE] + of[LEFT_EXCUSED] + of[LEFT_FAILING];
        add_shares(&shares, entry, &rebuilt, samples * (double)counter_value(entry) / examples);
    }
    hashmap_free(&rebuilt, NULL);
    hashmap_free(&beneath, free);
    hashmap_free(&unseen, NULL);
    return shares;
}
