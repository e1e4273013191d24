#include "rebuild/cost.h"

#include <jansson.h>
#include <math.h>

#include "base/file.h"
#include "base/path.h"
#include "binary/elf/contents.h"
#include "check/pool.h"
#include "package/recipes.h"
#include "rebuild/workspace.h"

#define COSTS_FOLDER "costs-1"
#define COSTS_FILE "builds.json"

/* Fitted to the builds of tests/corpus. Templates and generics make less code for their time than C does. */
#define SECONDS_TO_START 5
#define SECONDS_A_MEGABYTE 50
#define TEMPLATE_FACTOR 2

/* Little code is in few files, which keep few cores busy. */
#define SECONDS_A_CORE 60

static bool mentions(ByteSpan bytes, const char *text)
{
    return bytes.size && memmem(bytes.data, bytes.size, text, strlen(text));
}

double cost_of_files(const Config *config, const char *name, const StrList *files)
{
    const char *stated = recipe_value(config, name, RECIPE_SECONDS);
    double seconds = stated ? strtod(stated, NULL) : 0;
    for (size_t i = 0; !stated && i < files->count; i++) {
        AUTO(file_unmap) ByteSpan bytes = {0};
        file_map(files->items[i], &bytes, NULL);
        AUTO_ELF_CONTENTS contents = elf_contents(bytes);
        double factor = mentions(contents.constants, "/rustc") || mentions(bytes, "libstdc++.so") ? TEMPLATE_FACTOR : 1;
        VECTOR_EACH (code, &contents.code)
            seconds += factor * SECONDS_A_MEGABYTE * (double)code->size / 1e6;
    }
    return seconds;
}

static double modelled(const RebuildUnit *unit)
{
    double cores = pool_usable_cores();
    return SECONDS_TO_START + unit->cpu_seconds / fmax(1, fmin(cores, unit->cpu_seconds / SECONDS_A_CORE));
}

static char *costs_path(void)
{
    AUTO_FREE char *folder = cache_folder(COSTS_FOLDER, NULL);
    return folder ? path_join(folder, COSTS_FILE) : NULL;
}

/* For each name, what its last build took over what the model said. */
static json_t *read_factors(const char *path)
{
    json_auto_t *factors = path ? json_load_file(path, 0, NULL) : NULL;
    return json_is_object(factors) ? json_incref(factors) : json_object();
}

double cost_estimate(const RebuildUnit *unit)
{
    AUTO_FREE char *path = costs_path();
    json_auto_t *factors = read_factors(path);
    double own = json_number_value(json_object_get(factors, unit->step.name)), logarithms = 0, count = 1;
    for (void *at = json_object_iter(factors); at; at = json_object_iter_next(factors, at), count++)
        logarithms += log(fmax(0.01, json_number_value(json_object_iter_value(at))));
    return modelled(unit) * (own > 0 ? own : exp(logarithms / count));
}

void cost_record(const RebuildUnit *unit, double seconds)
{
    AUTO_FREE char *path = costs_path();
    json_auto_t *factors = read_factors(path);
    json_object_set_new(factors, unit->step.name, json_real(seconds / modelled(unit)));
    AUTO_FREE char *text = json_dumps(factors, JSON_INDENT(1));
    if (path && text)
        file_replace_unsynced(path, text, strlen(text), NULL);
}
