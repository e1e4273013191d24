/* Finished builds, each under the digest of all its inputs. It is a cache: what is unused for a month goes. */
#pragma once

#include "rebuild/unit.h"

void store_describe_list(StrBuf *inputs, const char *name, const StrList *values);

/* Adds what every build depends on: fpcc and its settings. */
void store_describe_settings(const Config *config, StrBuf *inputs);

/* Adds the same, and the compilers that `environment` leads to. */
void store_describe_compilers(const RebuildContext *context, const Environment *environment, StrBuf *inputs);

/* Adds what a build depends on that takes whatever it finds: search paths, and the machine's development files. */
void store_describe_machine(const Environment *environment, StrBuf *inputs);

/* The directory of that build's products, or NULL. */
char *store_find(const StrBuf *inputs);

/* `products` is empty, and is called `home` once the build has succeeded. */
typedef bool StoreBuilder(void *context, const char *products, const char *home);

/* The same, built now if need be. NULL with the step failed. Of two that want one build, the second waits for it. */
char *store_obtain(RebuildUnit *unit, const StrBuf *inputs, StoreBuilder *build, void *context);

/* For a build that has turned out damaged. */
void store_discard(const char *products);
