/* For build tools that must notice when fpcc's settings change. */
#pragma once

#include <stdint.h>

#include "config/config.h"

/* A digest of the settings that decide which flags a compile gets. */
uint64_t config_stamp(const Config *config);
