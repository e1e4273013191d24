/* Whether one of fpcc's own programs can start here: a wheel or a moved tree does not bring its libraries along. */
#pragma once

#include "base/strlist.h"

/* Adds every shared library that glibc's loader cannot find for `program`; left alone, it would name only the first. */
void missing_libraries(const char *program, StrList *missing);
