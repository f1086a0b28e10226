// A program's JSON and, after a zero byte, its weights' config.
#include "Harness.h"

#include <ctype.h>
#include <stdlib.h>

static void put(PartText *text, size_t value, size_t bytes) {
  for (size_t i = 0; i < bytes; ++i, value >>= 8)
    partTextAppend(text, mlirStringRefCreate(&(char){(char)value}, 1));
}

typedef struct Zip {
  PartText entries, directory;
  size_t count;
} Zip;

// What the two headers of an entry share: it is stored, with no checksum.
static void putSizes(PartText *text, const char *name, size_t size) {
  put(text, 0, 14);
  put(text, size, 4);
  put(text, size, 4);
  put(text, strlen(name), 4);
}

static void addEntry(Zip *zip, const char *name, MlirStringRef contents) {
  partTextAppend(&zip->directory, partRef("PK\1\2\24\3"));
  putSizes(&zip->directory, name, contents.length);
  put(&zip->directory, 0, 10);
  put(&zip->directory, zip->entries.length, 4);
  partTextAppend(&zip->directory, partRef(name));
  partTextAppend(&zip->entries, partRef("PK\3\4"));
  putSizes(&zip->entries, name, contents.length);
  partTextAppend(&zip->entries, partRef(name));
  partTextAppend(&zip->entries, contents);
  ++zip->count;
}

static bool import(MlirStringRef rest) {
  static const char Payload[4096];
  PartArena arena = {0};
  Zip zip = {{.arena = &arena}, {.arena = &arena}, 0};
  addEntry(&zip, "archive_format", partRef("pt2"));
  addEntry(&zip, "models/model.json", partSplit(&rest, '\0'));
  if (rest.length)
    addEntry(&zip, "data/weights/model_weights_config.json", rest);
  for (int i = 0; i < 8; ++i)
    addEntry(&zip, partFormat(&arena, "data/weights/weight_%d", i),
             mlirStringRefCreate(Payload, sizeof(Payload)));
  size_t start = zip.entries.length;
  partTextAppend(&zip.entries, partTextRef(&zip.directory));
  partTextAppend(&zip.entries, partRef("PK\5\6"));
  put(&zip.entries, 0, 4);
  put(&zip.entries, zip.count, 2);
  put(&zip.entries, zip.count, 2);
  put(&zip.entries, zip.directory.length, 4);
  put(&zip.entries, start, 6);
  bool isImported = fuzzImport(partTextRef(&zip.entries));
  partArenaRelease(&arena);
  return isImported;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  // With a wrong zip, no input would reach the importer.
  static const char Least[] = "{\"schema_version\":8,\"graph_module\":{"
                              "\"signature\":{\"input_specs\":[],"
                              "\"output_specs\":[]},\"graph\":{\"inputs\":[],"
                              "\"outputs\":[],\"nodes\":[]}}}";
  FUZZ_REQUIRE(size || import(partRef(Least)));
  import(mlirStringRefCreate((const char *)data, size));
  return 0;
}

// The JSON value or key that starts at or after `from`.
static MlirStringRef tokenAfter(MlirStringRef text, size_t from) {
  while (from < text.length && !strchr(":[,", text.data[from]))
    ++from;
  from += from < text.length;
  size_t end = from;
  bool isInString = false;
  for (int depth = 0; end < text.length; ++end) {
    char next = text.data[end];
    isInString ^= next == '"';
    if (!isInString && !depth && strchr(",:]}", next))
      break;
    if (!isInString)
      depth += (next == '{' || next == '[') - (next == '}' || next == ']');
  }
  return mlirStringRefCreate(text.data + from, end - from);
}

static char kindOf(MlirStringRef token) {
  char first = token.length ? token.data[0] : '\0';
  return isdigit((unsigned char)first) || first == '-' ? '0' : first;
}

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t capacity);

// Changing bytes seldom leaves JSON, so most changes swap in another value.
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t capacity,
                               unsigned seed) {
  static const char *const Oddities[] = {
      "0",    "-1", "64", "65",   "9223372036854775807", "-9223372036854775808",
      "null", "[]", "{}", "\"\"", "{\"as_none\":true}",  "{\"as_int\":-3}"};
  if (!size || rand_r(&seed) % 8 == 0)
    return LLVMFuzzerMutate(data, size, capacity);
  MlirStringRef text = mlirStringRefCreate((const char *)data, size);
  MlirStringRef old = tokenAfter(text, (size_t)rand_r(&seed) % size);
  MlirStringRef other =
      partRef(Oddities[(size_t)rand_r(&seed) % PART_COUNT(Oddities)]);
  for (int tries = rand_r(&seed) % 4 * 8; tries; --tries) {
    MlirStringRef found = tokenAfter(text, (size_t)rand_r(&seed) % size);
    if (kindOf(found) == kindOf(old))
      other = found;
  }
  if (size - old.length + other.length > capacity)
    return size;
  PartArena arena = {0};
  const char *copy = partCopy(&arena, other);
  size_t at = (size_t)(old.data - text.data);
  memmove(data + at + other.length, data + at + old.length,
          size - at - old.length);
  memcpy(data + at, copy, other.length);
  partArenaRelease(&arena);
  return size - old.length + other.length;
}
