/* ccache or sccache in front of the shim hashes the shim, and so would not see another real compiler or other flags. */
#pragma once

#include "job.h"

/* If ccache is asking for what it will hash, adds options that put the real compiler and `flags` into the answer. */
void ccache_add_key(const Job *job, StrList *flags);
