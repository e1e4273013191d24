/*
 * With an audit module, the loader lays out static thread-local storage before it has seen any library. Those that
 * need some, such as jemalloc, then have only the little that is spare for dlopen.
 */
#pragma once

#include <link.h>

#include "rebuild/placements/overlay/hook/object.h"

/* For the program, with no file, then each library that it starts with. Restarts the process if they will not fit. */
void tls_make_room(const struct link_map *map, const HookedFile *file);
