// What the files that turn an archive into functions share. A function here
// that returns false or null has reported why.
#ifndef PART_IMPORT_IMPORTER_H
#define PART_IMPORT_IMPORTER_H

#include "Import/Archive.h"
#include "Import/Layout.h"
#include "Torch/Dialect/Builder.h"

typedef struct PartImporter {
  PartTorch torch;
  PartArena *arena; // the one of `torch`
  const char *fileName;
  PartStore *store;
  PartArchive *archive;
  PartOps functions; // detached until all is well
  size_t loopCount;
  MlirStringRef nodeName; // of the node being imported, for errors
  bool hasFailed;
  PartStringMap attributes; // of weights, by where their elements lie
  size_t absentWeights;
  MlirStringRef firstAbsent;
  const char *refusedPickle; // why, if one was
  PartPointerMap viewRows;   // by schema, for Views.c

  // Of the program being imported.
  PartStringMap weights;
  bool isFunctional; // it went through run_decompositions()
  size_t viewSteps;  // how many more ops may be added for views
  bool hasWrites;
  PartPointerMap viewRoots; // from each op of a view to the slot of its root
} PartImporter;

// A parameter, buffer or constant of the archive.
typedef struct PartWeight {
  MlirStringRef name;
  const PartJson *config; // null in an older archive
  const char *entry;      // what `config` points to
  const struct PartPickledTensor *pickled;
  MlirStringRef storage; // once it is found; empty if the weight is absent
} PartWeight;

// A value of the graph. Names that stand for one tensor share a slot.
typedef struct PartSlot {
  MlirValue value; // may be stale or not built yet: use partSlotRead
  MlirType type;
  const PartJson *meta; // null unless it is a tensor
  PartWeight *weight;
  MlirValue first; // of an input or weight: its value before any write
  bool isInput;
  struct PartAlias *alias; // null until it is viewed or written
} PartSlot;

typedef PART_VECTOR(PartSlot *) PartSlots;

// A graph, which has names of its own.
typedef struct PartScope {
  PartImporter *importer;
  const PartJson *graph;
  PartBuilder *builder;
  PartStringMap names;
  PartDtype autocast; // PartDtypeUnknown if it is off
} PartScope;

// Only the first failure is reported. Returns false.
PART_PRINTF(2)
bool partImportFail(PartImporter *importer, const char *format, ...);
// The same for what a functional program would not hold, and says so.
PART_PRINTF(2)
bool partImportFailToFunctionalize(PartImporter *importer, const char *format,
                                   ...);
MlirLocation partImportLocation(PartImporter *importer);
const PartJson *partImportJson(PartImporter *importer, const char *entry);

// Program.c

bool partImportProgram(PartImporter *importer, const PartJson *program,
                       MlirStringRef functionName);

// Catalog.c

bool partCheckByteOrder(PartImporter *importer, PartArchive *archive);
// Lists the weights of the program `model`; null for the flat, older layout.
bool partCatalogList(PartImporter *importer, const char *model);
// Sets the weight's storage and, if the archive has one, its layout. Returns
// null, or what is wrong as the end of a sentence.
const char *partCatalogFind(PartImporter *importer, PartWeight *weight,
                            PartLayout *layout);

// Weights.c

// The contents of a weight, which must have the type of `meta`.
MlirAttribute partWeightLoad(PartImporter *importer, PartWeight *weight,
                             const PartJson *meta);

// Scope.c

PartScope partScopeCreate(PartImporter *importer, const PartJson *graph,
                          PartBuilder *builder);
// A reference names a value: it is a member such as `"as_tensor": {...}`. This
// is empty for a member that is a constant or a list.
MlirStringRef partReferenceName(const PartJson *reference);
// A slot with no value yet, of the type that the graph gives `reference`.
PartSlot *partScopeDefine(PartScope *scope, const PartJson *reference);
// Makes `reference` another name for `slot`.
bool partScopeBind(PartScope *scope, const PartJson *reference, PartSlot *slot);
PartSlot *partScopeFind(PartScope *scope, const PartJson *reference);

typedef PART_VECTOR(const PartJson *) PartReferences;
// Appends what the union `argument` holds: its choice, or one for each item if
// that is a list.
bool partFlattenArgument(PartImporter *importer, const PartJson *argument,
                         PartReferences *out);
// Appends a slot for each of those, also for constants.
bool partScopeSlots(PartScope *scope, const PartJson *argument, PartSlots *out);

// Arguments.c

// The value of the union `argument`. `type` is the schema's, or empty.
MlirValue partImportArgument(PartScope *scope, const PartJson *argument,
                             MlirStringRef type);
MlirValue partImportItem(PartScope *scope, const PartJson *choice);

// Node.c

// A node whose operands are built, on its way to becoming an op.
typedef struct PartNode {
  const PartJson *json;
  const char *name;         // such as aten.relu.default
  const PartSchema *schema; // null for a custom op
  size_t count;
  const PartJson **arguments; // in the schema's order; null where left out
  MlirValue *operands;
  PartSlot *base;    // if not null, read in place of the first argument
  PartSlots results; // with the items of lists flattened
} PartNode;

bool partImportNodes(PartScope *scope);
// The slot of the argument at `index` if that is one tensor; otherwise null.
PartSlot *partNodeTensor(PartScope *scope, const PartNode *node, size_t index);
// Builds the op, and defines the node's outputs as its results.
MlirOperation partBuildNode(PartScope *scope, PartNode *node);

// Spelling.c

// Builds the op and defines nothing. It may change the node's name and
// operands.
MlirOperation partBuildNodeOp(PartScope *scope, PartNode *node,
                              size_t resultCount, const MlirType *results);

// Origin.c

MlirStringRef partImportedNodeName(const PartJson *node);
MlirLocation partNodeLocation(PartImporter *importer, const PartJson *node);

// Symbols.c

// The ATen op that does what the Python function `target` does to `operands`,
// or null.
const char *partScalarOpName(PartImporter *importer, MlirStringRef target,
                             size_t count, const MlirValue *operands);
// Says how the dynamic sizes of `inputs` are related and bounded.
void partBindShapes(PartScope *scope, const PartSlots *inputs,
                    const PartJson *ranges);

// HigherOrder.c

bool partImportHigherOrder(PartScope *scope, const PartJson *node,
                           MlirStringRef name);

// Mutation.c

// Whether the node writes to an argument, or may.
bool partNodeWrites(PartScope *scope, const PartNode *node);
// Builds what such a node computes, and stores it in what the node writes.
bool partImportWrite(PartScope *scope, PartNode *node);

// CustomOps.c

// Records the names of the operands if their order does not tell them.
void partNameKeywordOperands(PartImporter *importer, const PartJson *node,
                             MlirOperation op);
// Whether partImportAutoFunctionalized can take the node.
bool partWritesWholeTensors(const PartJson *node);
bool partImportAutoFunctionalized(PartScope *scope, const PartJson *node);

// Autocast.c

// Casts the operands as autocast did for a result of the dtype `result`.
void partApplyAutocast(PartScope *scope, PartNode *node, PartDtype result);

// Alias.c

// The value that `slot` has now, after every write to any of its aliases.
MlirValue partSlotRead(PartScope *scope, PartSlot *slot);
bool partSlotWrite(PartScope *scope, PartSlot *slot, MlirValue value);
// The tensor that owns the memory of `slot`.
PartSlot *partSlotRoot(PartSlot *slot);
// Erases the views, and their constants, that writes have left unused.
void partEraseSpareViews(PartImporter *importer, MlirOperation function);

// Views.c

// Notes which results of `op` share memory with its arguments.
void partRecordViews(PartScope *scope, const PartNode *node, MlirOperation op);

// Strided.c

// Rewrites an op that indexes a tensor's storage to read a contiguous tensor.
bool partRebaseStridedOp(PartScope *scope, PartNode *node);

#endif
