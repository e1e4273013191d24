/* Builds the system's packages two at a time: alone, each leaves cores idle while it configures, links or installs. */
#pragma once

#include "rebuild/unit.h"

/*
 * Of prepared units, builds those that gain by it into the store, where staging finds them. A build that fails stops
 * its unit, and no other is begun after it.
 */
void side_by_side_build(const RebuildUnits *units);
