/* The index of libraries that ldconfig keeps for glibc's loader. */
#pragma once

#include "base/reader.h"
#include "base/strlist.h"

#define LD_CACHE "/etc/ld.so.cache"

/* The paths that the bytes of glibc's ld.so.cache give for a name, for any target and any level of CPU. */
StrList ld_cache_find(ByteSpan cache, const char *name);
