#include "rebuild/context.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "python/distributions.h"

bool rebuild_accepts(const RebuildContext *context, const char *name)
{
    for (size_t i = 0; i < context->accepted->count; i++)
        if (distribution_names_equal(context->accepted->items[i], name))
            return true;
    return false;
}

const char *rebuild_given_source(const RebuildContext *context, const char *name)
{
    for (size_t i = context->sources->count; i--;) {
        const char *given = context->sources->items[i], *equals = strchr(given, '=');
        AUTO_FREE char *its_name = xstrndup(given, (size_t)(equals - given));
        if (distribution_names_equal(its_name, name))
            return equals + 1;
    }
    return NULL;
}

void rebuild_say(const RebuildContext *context, const char *format, ...)
{
    char sentence[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sentence, sizeof sentence, format, arguments);
    va_end(arguments);
    if (context->listener.say)
        context->listener.say(context->listener.context, sentence);
}
