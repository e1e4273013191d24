#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void append_cause(Error *error, const char *cause)
{
    size_t used = strlen(error->message);
    size_t room = sizeof error->message - used;
    snprintf(error->message + used, room, ": %.*s", (int)room, cause);
}

bool error_set(Error *error, ErrorKind kind, const char *format, ...)
{
    if (!error)
        return false;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    error->kind = kind;
    error->system_errno = 0;
    return false;
}

bool error_from_errno(Error *error, const char *format, ...)
{
    if (!error)
        return false;
    error->kind = ERROR_SYSTEM;
    error->system_errno = errno;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    append_cause(error, strerror(error->system_errno));
    return false;
}

bool error_prefix(Error *error, const char *format, ...)
{
    if (!error)
        return false;
    Error cause = *error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message, sizeof error->message, format, arguments);
    va_end(arguments);
    append_cause(error, cause.message);
    return false;
}
