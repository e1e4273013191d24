#include "rebuild/sources/conda/outputs.h"

#include "base/strbuf.h"
#include "base/text.h"
#include "base/vector.h"

typedef struct {
    const char *start, *end;
    char *name;
    bool is_kept;
} RecipeOutput;

typedef VECTOR(RecipeOutput) RecipeOutputs;

static const char *next_line(const char *line)
{
    line += strcspn(line, "\n");
    return line + (*line != '\0');
}

static RecipeOutputs find_outputs(const char *template)
{
    RecipeOutputs outputs = {0};
    size_t indent = 0;
    const char *line = strstr(template, "\noutputs:");
    for (line = line ? next_line(line + 1) : ""; *line && strchr(" -#{\r\n", *line); line = next_line(line)) {
        size_t spaces = strspn(line, " ");
        if (line[spaces] == '-' && (!outputs.count || spaces == indent)) {
            const char *name = text_after(line + spaces, "- name:") ?: "{";
            name += strspn(name, " '\"");
            indent = spaces;
            VECTOR_PUSH(&outputs, (RecipeOutput){line, .name = xstrndup(name, strcspn(name, " '\"#\r\n"))});
        }
        if (outputs.count)
            outputs.items[outputs.count - 1].end = next_line(line);
    }
    return outputs;
}

static bool mentions(const RecipeOutput *output, const char *name)
{
    for (const char *quote = "'\""; *quote; quote++) {
        AUTO_FREE char *quoted = xasprintf("%c%s%c", *quote, name, *quote);
        if (memmem(output->start, (size_t)(output->end - output->start), quoted, strlen(quoted)))
            return true;
    }
    return false;
}

static void keep(RecipeOutputs *outputs, RecipeOutput *output)
{
    output->is_kept = true;
    VECTOR_EACH (other, outputs)
        if (!other->is_kept && (strchr(other->name, '{') || mentions(output, other->name)))
            keep(outputs, other);
}

char *conda_outputs_narrow(const char *template, const char *name)
{
    AUTO(vector_free) RecipeOutputs outputs = find_outputs(template);
    bool is_found = false;
    VECTOR_EACH (output, &outputs) {
        if (text_equal(output->name, name)) {
            is_found = true;
            keep(&outputs, output);
        }
    }
    AUTO_STRBUF text = {0};
    const char *rest = template;
    VECTOR_EACH (output, &outputs) {
        free(output->name);
        if (!is_found || output->is_kept)
            continue;
        strbuf_add_bytes(&text, rest, (size_t)(output->start - rest));
        /* The template's own statements may span outputs. */
        for (const char *line = output->start; line < output->end; line = next_line(line))
            if (text_starts_with(line + strspn(line, " "), "{%"))
                strbuf_add_bytes(&text, line, (size_t)(next_line(line) - line));
        rest = output->end;
    }
    strbuf_add(&text, rest);
    return strbuf_take(&text);
}
