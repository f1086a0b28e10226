// Reads a target file, or an op list as a target of one row.
#include "Backends/Common/Options.h"
#include "Backends/Declared/Names.h"
#include "Backends/Declared/Target.h"
#include "Backends/Declared/Yaml.h"
#include "Partition/Bytes.h"
#include "Support/File.h"

#include <errno.h>

// The limits come first, both in the file's keys and in a row's.
#define LIMIT_KEYS "dtypes max_rank static_shapes"
enum { Dtypes, MaxRank, StaticShapes, LimitCount };

enum { LongestChain = 4, LongestName = 200 };

typedef PART_VECTOR(PartOpFamily *) Families;

typedef struct Reader {
  PartDeclared *target;
  PartArena *arena;
  PartCatalogue *catalogue; // null if the names are trusted
} Reader;

static bool readDtype(Reader *reader, const PartYaml *node, unsigned *set) {
  PartDtype dtype = partDtypeNamed(reader->arena, partRef(node->text));
  *set |= PART_DTYPE(dtype);
  return dtype != PartDtypeOther ||
         partYamlChoice(node, "a dtype",
                        "bool int8 int16 int32 int64 uint8 uint16 uint32 "
                        "uint64 float16 bfloat16 float32 float64") >= 0;
}

// `limits` holds the defaults.
static bool readLimits(Reader *reader, const PartYaml *const *fields,
                       PartLimits *limits) {
  const PartYaml *dtypes = fields[Dtypes], *rank = fields[MaxRank];
  if (dtypes && !partYamlItem(dtypes, 0))
    return partError(dtypes->location, "dtypes is empty; leave it out for any");
  limits->dtypes = dtypes ? 0 : limits->dtypes;
  for (size_t i = 0; partYamlItem(dtypes, i); ++i)
    if (!readDtype(reader, partYamlItem(dtypes, i), &limits->dtypes))
      return false;
  if (rank && (!partParseInt(partRef(rank->text), &limits->maxRank) ||
               limits->maxRank < 1))
    return partError(rank->location, "max_rank must be a whole number from 1");
  return partYamlFlag(fields[StaticShapes], "static_shapes",
                      &limits->needsStaticShapes);
}

// Null after an error.
static PartOpFamily *readOp(Reader *reader, const PartYaml *node,
                            PartOpSet *set) {
  const char *text = partYamlText(node, "the name of an op");
  if (text && (strpbrk(text, " ,") || strlen(text) > LongestName)) {
    partError(node->location, "'%.*s' is not one op; write several as [a, b]",
              LongestName, text);
    return NULL;
  }
  PartOpFamily *family = NULL;
  if (text && reader->catalogue)
    family = partFindFamily(reader->catalogue, text, node->location);
  else if (text)
    (family = PART_NEW(reader->arena, PartOpFamily, 1))->text = text;
  if (family)
    partAddFamily(reader->target->torch, set, family);
  return family;
}

static bool readCondition(Reader *reader, const PartYaml *node,
                          const Families *families, PartDeclaredRow *row) {
  if (!partYamlText(node, "a condition"))
    return false;
  PartCondition condition;
  const char *problem =
      partParseCondition(reader->arena, partRef(node->text), &condition);
  if (problem)
    return partError(node->location, "in '%.*s': %s", LongestName, node->text,
                     problem);
  for (size_t i = 0; i < families->count; ++i)
    for (size_t j = 0; j < condition.names.count; ++j)
      if (!partCheckArgumentName(reader->target->torch, families->items[i],
                                 condition.names.items[j]->text,
                                 node->location))
        return false;
  condition.place =
      partFormat(reader->arena, "%s:%u", reader->target->title, node->line);
  PART_PUSH(reader->arena, &row->conditions, condition);
  return true;
}

static bool readFusion(Reader *reader, const PartYaml *node,
                       PartDeclaredRow *row) {
  PartDeclared *target = reader->target;
  PartChain chain = {0};
  if (!partYamlItem(node, 0) || partYamlItem(node, LongestChain))
    return partError(node->location, "a fused chain has 1 to %d ops",
                     LongestChain);
  for (size_t i = 0; partYamlItem(node, i); ++i) {
    PartOpSet set = {0};
    const PartOpFamily *family = readOp(reader, partYamlItem(node, i), &set);
    if (!family)
      return false;
    partAddFamily(target->torch, &target->fusedOps, family);
    PART_PUSH(reader->arena, &chain, set);
  }
  PART_PUSH(reader->arena, &row->fusions, chain);
  return target->hasFusions = true;
}

// A row with nothing but its ops may be just them.
static bool readRow(Reader *reader, const PartYaml *node) {
  enum { Op = LimitCount, Require, Fuses, FieldCount };
  const PartYaml *fields[FieldCount] = {0};
  PartDeclaredRow *row = PART_NEW(reader->arena, PartDeclaredRow, 1);
  PART_PUSH(reader->arena, &reader->target->rows, row);
  row->limits = reader->target->limits;
  if (node->kind != PartYamlMap)
    fields[Op] = node;
  else if (!partYamlFields(node, LIMIT_KEYS " op require fuses", fields) ||
           !readLimits(reader, fields, &row->limits))
    return false;
  if (!partYamlItem(fields[Op], 0))
    return partError(node->location, "this row names no 'op'");
  Families families = {0};
  for (size_t i = 0; partYamlItem(fields[Op], i); ++i) {
    PART_PUSH(reader->arena, &families,
              readOp(reader, partYamlItem(fields[Op], i), &row->ops));
    if (!PART_LAST(&families))
      return false;
  }
  for (size_t i = 0; partYamlItem(fields[Require], i); ++i)
    if (!readCondition(reader, partYamlItem(fields[Require], i), &families,
                       row))
      return false;
  for (size_t i = 0; partYamlItem(fields[Fuses], i); ++i)
    if (!readFusion(reader, partYamlItem(fields[Fuses], i), row))
      return false;
  return true;
}

static bool readMemory(const PartYaml *node, int64_t *out) {
  const char *problem = node ? partParseBytes(partRef(node->text), out) : NULL;
  if (problem)
    return partError(node->location, "memory is '%s', which %s", node->text,
                     problem);
  return !node || *out ||
         partError(node->location, "memory is 0; leave it out for no budget");
}

static bool readPatterns(Reader *reader, const PartYaml *node,
                         PartStrings *out) {
  for (size_t i = 0; partYamlItem(node, i); ++i) {
    if (!readOp(reader, partYamlItem(node, i), &(PartOpSet){0}))
      return false;
    PART_PUSH(reader->arena, out, partYamlItem(node, i)->text);
  }
  return true;
}

static bool readTarget(Reader *reader, const PartYaml *root) {
  enum {
    Name = LimitCount,
    Ops,
    Memory,
    Brackets,
    Tensors,
    Optimize,
    Pure,
    Constants,
    Count
  };
  const PartYaml *fields[Count] = {0};
  PartDeclared *target = reader->target;
  target->optimizes = true;
  if (!root ||
      !partYamlFields(
          root,
          LIMIT_KEYS
          " name ops memory brackets tensors_only optimize pure constants",
          fields) ||
      !readLimits(reader, fields, &target->limits) ||
      !readMemory(fields[Memory], &target->memory) ||
      !readPatterns(reader, fields[Pure], &target->pureOps) ||
      !readPatterns(reader, fields[Constants], &target->constantOps) ||
      !partYamlFlag(fields[Tensors], "tensors_only",
                    &target->passesOnlyTensors) ||
      !partYamlFlag(fields[Optimize], "optimize", &target->optimizes))
    return false;
  if (!fields[Name] || !partYamlItem(fields[Ops], 0))
    return partError(root->location, "a target needs %s",
                     fields[Name] ? "'ops', with at least one" : "a 'name'");
  target->name = fields[Name]->text;
  if (!partIsBackendName(target->name))
    return partError(fields[Name]->location,
                     "name is '%s', and must be a letter followed by letters, "
                     "digits, '_' or '-'",
                     target->name);
  int brackets = fields[Brackets]
                     ? partYamlChoice(fields[Brackets], "a kind of brackets",
                                      "none together integer")
                     : PartBracketsInteger;
  if (brackets < 0)
    return false;
  target->brackets = (PartBrackets)brackets;
  for (size_t i = 0; partYamlItem(fields[Ops], i); ++i)
    if (!readRow(reader, partYamlItem(fields[Ops], i)))
      return false;
  return true;
}

bool partReadTargetText(PartDeclared *target, const char *title,
                        MlirStringRef text) {
  target->title = title;
  Reader reader = {target, &target->torch->arena, NULL};
  return readTarget(&reader, partParseYaml(target->torch, title, text));
}

bool partReadTargetFile(PartDeclared *target, const char *path,
                        MlirOperation module) {
  PartFile *file = partFileOpen(path);
  if (!file)
    return partError(mlirOperationGetLocation(module),
                     "cannot read the target file '%s': %s", path,
                     strerror(errno));
  // Refusals are stored, and should not depend on where the file lay.
  target->title = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
  PartCatalogue catalogue = partCatalogueCreate(target->torch, module);
  Reader reader = {target, &target->torch->arena, &catalogue};
  bool isValid = readTarget(
      &reader, partParseYaml(target->torch, path, partFileContents(file)));
  partFileRelease(file);
  return isValid;
}

bool partReadDeclared(PartDeclared *target, MlirOperation module,
                      const PartOptions *options) {
  PartTorch *torch = target->torch;
  MlirLocation location = mlirOperationGetLocation(module);
  const char *file = partOptionText(options, "target-file");
  const char *list = partOptionText(options, "ops-file");
  PartDeclaredRow *row = PART_NEW(&torch->arena, PartDeclaredRow, 1);
  for (size_t i = 0; partOptionItem(options, "ops", i); ++i)
    partOpSetAddWritten(torch, &row->ops,
                        partRef(partOptionItem(options, "ops", i)), location);
  bool hasList = list || row->ops.written.count;
  if (file && hasList)
    return partError(location, "target-file= lists the ops, so %s= cannot too",
                     list ? "ops-file" : "ops");
  if (file)
    return partReadTargetFile(target, file, module);
  if (!hasList)
    return partError(location, "--custom-partition needs ops= or ops-file=, "
                               "or else target-file=");
  if (list && !partOpSetAddFile(torch, &row->ops, list, location))
    return false;
  partOpSetWarnOfMistakes(torch, &row->ops, module);
  target->title = "the op list";
  PART_PUSH(&torch->arena, &target->rows, row);
  return true;
}
