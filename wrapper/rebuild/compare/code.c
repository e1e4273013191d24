#include "rebuild/compare/code.h"

#include <ctype.h>

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "binary/binary.h"
#include "binary/census.h"
#include "rebuild/compare/linking.h"
#include "rebuild/step.h"

/* Fewer instructions of an extension are no path of their own. Data among the code looks like more than that. */
#define LEAST_OF_EXTENSION 3
#define LEAST_AMONG_DATA 32

/* Unoptimised code keeps every variable in the frame. Below the least, a few volatile ones look the same. */
#define UNOPTIMISED_TRAFFIC 0.25
#define TRAFFIC_GROWTH 1.7
#define LEAST_INSTRUCTIONS 50

/* What the linker adds to any file, and no flag changes. */
#define START_UP_INSTRUCTIONS 80

#define SHORTEST_TEXT 6
#define TEXT_COUNT_LIMIT 50000

static bool add_offenders(ByteSpan bytes, size_t *offenders, Error *error)
{
    Binary *binary = binary_open(bytes, &(BinaryOptions){0}, error);
    if (!binary)
        return false;
    for (size_t i = 0; i < binary_function_count(binary); i++)
        *offenders += function_is_curable(binary_function(binary, i));
    binary_close(binary);
    return true;
}

static void add_only_in(StrList *names, const Census *one, const Census *other)
{
    size_t least = one->undecoded ? LEAST_AMONG_DATA : LEAST_OF_EXTENSION;
    for (CpuExtension extension = EXTENSION_NONE + 1; extension < EXTENSION_COUNT; extension++) {
        size_t noise = other->undecoded ? one->of[extension] / LEAST_AMONG_DATA : 0;
        if (one->of[extension] >= least && other->of[extension] <= noise)
            strlist_add(names, cpu_extension_name(extension));
    }
}

/* As against code that asks the processor first, and has a plain path too. */
static bool uses_avx_throughout(const Census *census)
{
    return census->of[EXTENSION_AVX] >= LEAST_AMONG_DATA && census->plain_vector * 50 < census->of[EXTENSION_AVX];
}

static double frame_traffic(const Census *census)
{
    size_t own = census->instructions > START_UP_INSTRUCTIONS ? census->instructions - START_UP_INSTRUCTIONS : 0;
    return (double)census->frame_traffic / (double)(own > LEAST_INSTRUCTIONS ? own : LEAST_INSTRUCTIONS);
}

static void compare_instructions(const char *name, const Census *before, const Census *after, StrList *differences)
{
    AUTO_STRLIST lost = {0};
    AUTO_STRLIST added = {0};
    add_only_in(&lost, before, after);
    add_only_in(&added, after, before);
    if (uses_avx_throughout(after) && before->plain_vector > 10 * after->plain_vector + LEAST_AMONG_DATA)
        strlist_add_unique(&added, cpu_extension_name(EXTENSION_AVX));
    differences_add(differences, name, "lacks the original's code for", &lost);
    differences_add(differences, name, "may now need a processor with", &added);
    if (frame_traffic(after) > UNOPTIMISED_TRAFFIC && frame_traffic(after) > TRAFFIC_GROWTH * frame_traffic(before))
        strlist_add_owned(differences, xasprintf("%s is not optimised, as the original is", name));
}

/* A name or a message, as against a table's bytes, a path, or the text of an assertion. */
static bool is_wording(const char *text, size_t length)
{
    size_t lower = 0, run = 0, longest = 0;
    unsigned char previous = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned char character = (unsigned char)text[i];
        if (!isalnum(character) && !strchr(" -_.,:%'\n", character))
            return false;
        lower += islower(character) != 0;
        run = islower(character) && character != previous ? run + 1 : 0;
        previous = character;
        longest = run > longest ? run : longest;
    }
    return length >= SHORTEST_TEXT && longest >= 4 && 2 * lower >= length && strpbrk(text, "aeiou") &&
           !strstr(text, ".c") && !strstr(text, ".h");
}

/* A codec or a cipher that was configured out takes its name and its messages along, and no symbol. */
static void compare_texts(const char *name, ByteSpan before, ByteSpan after, StrList *differences)
{
    AUTO_STRLIST lost = {0};
    size_t compared = 0;
    for (Reader reader = reader_at(before, 0, false); reader_left(&reader) && compared < TEXT_COUNT_LIMIT;) {
        const char *text = reader_string(&reader);
        size_t length = strlen(text);
        if (!is_wording(text, length))
            continue;
        compared++;
        if (!after.size || !memmem(after.data, after.size, text, length - text_ends_with(text, "\n")))
            strlist_add_owned(&lost, xasprintf("\"%.*s\"", (int)strcspn(text, "\n"), text));
    }
    /* Compilers differ in which texts they drop as unreachable, or build from immediates. */
    if (lost.count * 25 > compared)
        differences_add(differences, name, "may lack a feature, since it lacks the texts", &lost);
}

static bool compare_pair(const FilePair *pair, const StrList *known, CodeComparison *comparison, Error *error)
{
    AUTO(file_unmap) ByteSpan original = {0};
    AUTO(file_unmap) ByteSpan rebuilt = {0};
    if (!file_map(pair->original, &original, error) || !file_map(pair->rebuilt, &rebuilt, error) ||
        (pair->is_wanted && (!add_offenders(original, &comparison->offenders_before, error) ||
                             !add_offenders(rebuilt, &comparison->offenders_after, error))))
        return error_prefix(error, "%s", pair->name);
    if (!linking_compare(pair, known, comparison, error))
        return false;
    AUTO_ELF_CONTENTS before = elf_contents(original);
    AUTO_ELF_CONTENTS after = elf_contents(rebuilt);
    Census censuses[] = {census_take(&before), census_take(&after)};
    compare_instructions(pair->name, &censuses[0], &censuses[1], &comparison->differences);
    if (pair->kind == PAIR_OF_BUNDLE)
        compare_texts(pair->name, before.constants, after.constants, &comparison->differences);
    return true;
}

static StrList known_libraries(const FilePairs *pairs)
{
    StrList known = {0};
    VECTOR_EACH (pair, pairs) {
        AUTO_DYNAMIC *original = dynamic_of_file(pair->original);
        strlist_add(&known, path_base(pair->original));
        for (size_t i = 0; original && i < original->needed.count; i++)
            strlist_add_unique(&known, original->needed.items[i]);
    }
    return known;
}

static int latest_first(const void *a, const void *b)
{
    return strverscmp(*(char *const *)b, *(char *const *)a);
}

/* From all the versions that are newly needed, one sentence with the latest of each series. */
static void word_versions(StrList *notes)
{
    AUTO_STRLIST versions = *notes;
    AUTO_STRLIST latest = {0};
    *notes = (StrList){0};
    VECTOR_SORT(&versions, latest_first);
    for (size_t i = 0; i < versions.count; i++)
        if (!i || strncmp(versions.items[i], versions.items[i - 1], strcspn(versions.items[i], "0123456789")) != 0)
            strlist_add(&latest, versions.items[i]);
    differences_add(notes, "it is linked for this system,", "and runs only where there is", &latest);
}

bool code_compare(const FilePairs *pairs, CodeComparison *comparison, Error *error)
{
    AUTO_STRLIST known = known_libraries(pairs);
    VECTOR_EACH (pair, pairs)
        if (!compare_pair(pair, &known, comparison, error))
            return false;
    word_versions(&comparison->notes);
    return true;
}

void code_comparison_free(CodeComparison *comparison)
{
    strlist_free(&comparison->differences);
    strlist_free(&comparison->notes);
}

void file_pair_free(FilePair *pair)
{
    free(pair->name);
    free(pair->original);
    free(pair->rebuilt);
}

void file_pairs_free(FilePairs *pairs)
{
    VECTOR_EACH (pair, pairs)
        file_pair_free(pair);
    vector_free(pairs);
}
