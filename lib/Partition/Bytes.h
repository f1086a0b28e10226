#ifndef PART_PARTITION_BYTES_H
#define PART_PARTITION_BYTES_H

#include "Support/Text.h"

// Reads an amount of memory such as `4096`, `0x1000`, `512k`, `2MB` or `1.5
// MiB`. As on a data sheet, every unit is a power of 1024. Returns null, or the
// end of an error sentence that starts with "the text".
const char *partParseBytes(MlirStringRef text, int64_t *out);

#endif
