#include <stdlib.h>

#include "config/config.h"
#include "target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_CONFIG config = config_defaults();
    Error error = {0};
    if (!config_merge_text(&config, "/project/fpcc.ini", (const char *)data, size, &error) && !error.message[0])
        abort();
    return 0;
}
