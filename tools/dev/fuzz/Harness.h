// What the fuzzers share. A broken promise aborts, which libFuzzer reports.
#ifndef PART_FUZZ_HARNESS_H
#define PART_FUZZ_HARNESS_H

#include "Support/IR.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define FUZZ_REQUIRE(condition) fuzzRequire(condition, #condition)
void fuzzRequire(bool condition, const char *text);

// A context with the torch and func dialects that prints nothing, valid until
// the next call.
MlirContext fuzzContext(void);
// How many errors that context has had since the call.
size_t fuzzErrors(void);
// The path of a file in memory that holds `bytes` until the next call.
const char *fuzzFile(MlirStringRef bytes);
// `module` must verify, and its text must parse and print the same again.
void fuzzRoundTrip(MlirOperation module);
// Importing must give one error and nothing else, or a valid module.
bool fuzzImport(MlirStringRef archive);

#endif
