// Diagnostics, and what else the C API cannot ask of an op.
extern "C" {
#include "Support/Text.h"
}

#include "Bridge/Bridge.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Transforms/CSE.h"

#include <cstdarg>

using namespace mlir;

// The arguments hold users' names. They may break a line only if `format` does.
static void appendFormatted(InFlightDiagnostic diagnostic, const char *format,
                            va_list args) {
  PartArena arena = {};
  MlirStringRef text = partRef(partFormatList(&arena, format, args));
  diagnostic << Twine(partPrintable(&arena, text, strchr(format, '\n')));
  partArenaRelease(&arena);
}

// NOLINTBEGIN(modernize-avoid-variadic-functions): these are called from C.
bool partError(MlirLocation location, const char *format, ...) {
  va_list args;
  va_start(args, format);
  appendFormatted(emitError(unwrap(location)), format, args);
  va_end(args);
  return false;
}

void partWarning(MlirLocation location, const char *format, ...) {
  va_list args;
  va_start(args, format);
  appendFormatted(emitWarning(unwrap(location)), format, args);
  va_end(args);
}

void partRemark(MlirLocation location, const char *format, ...) {
  va_list args;
  va_start(args, format);
  appendFormatted(emitRemark(unwrap(location)), format, args);
  va_end(args);
}
// NOLINTEND(modernize-avoid-variadic-functions)

PartEffect partBridgeEffect(MlirOperation op) {
  auto interface = dyn_cast<MemoryEffectOpInterface>(unwrap(op));
  if (!interface)
    return unwrap(op)->hasTrait<OpTrait::HasRecursiveMemoryEffects>()
               ? PartEffectNone
               : PartEffectAny;
  SmallVector<MemoryEffects::EffectInstance, 4> effects;
  interface.getEffects(effects);
  PartEffect strongest = PartEffectNone;
  for (const MemoryEffects::EffectInstance &effect : effects) {
    if (isa<SideEffects::AutomaticAllocationScopeResource>(
            effect.getResource()))
      return PartEffectStackAllocation;
    bool reads = isa<MemoryEffects::Read>(effect.getEffect());
    strongest = std::max(strongest, reads ? PartEffectRead : PartEffectAny);
  }
  return strongest;
}

bool partBridgeIsConstant(MlirOperation op) {
  return unwrap(op)->hasTrait<OpTrait::ConstantLike>();
}

bool partBridgeIsSymbolTable(MlirOperation op) {
  return unwrap(op)->hasTrait<OpTrait::SymbolTable>();
}

bool partBridgeMayBeTerminator(MlirOperation op) {
  return unwrap(op)->mightHaveTrait<OpTrait::IsTerminator>();
}

bool partBridgeCanHoldCalls(MlirOperation op) {
  Operation *table = SymbolTable::getNearestSymbolTable(unwrap(op));
  return table && table != unwrap(op);
}

void partBridgeListOps(MlirContext context, MlirStringRef dialect,
                       MlirStringCallback visit, void *userData) {
  if (!unwrap(context)->getOrLoadDialect(unwrap(dialect)))
    return;
  for (RegisteredOperationName name :
       unwrap(context)->getRegisteredOperations())
    if (name.getDialectNamespace() == unwrap(dialect))
      visit(wrap(name.getStringRef()), userData);
}

void partBridgeListAttributes(MlirContext context, MlirStringRef op,
                              MlirStringCallback visit, void *userData) {
  if (auto name = RegisteredOperationName::lookup(unwrap(op), unwrap(context)))
    for (StringAttr attribute : name->getAttributeNames())
      visit(wrap(attribute.getValue()), userData);
}

bool partBridgeNeedsItsParent(MlirOperation handle) {
  Operation *op = unwrap(handle);
  if (!op->isRegistered())
    return false;
  MLIRContext *context = op->getContext();
  ScopedDiagnosticHandler silence(context, [](Diagnostic &) {});
  OwningOpRef<func::FuncOp> trial = func::FuncOp::create(
      op->getLoc(), "trial", FunctionType::get(context, {}, {}));
  Block *home = op->getBlock();
  Block::iterator next = std::next(op->getIterator());
  Block *body = trial->addEntryBlock();
  op->moveBefore(body, body->end());
  bool verifies = succeeded(op->getName().verifyInvariants(op));
  op->moveBefore(home, next);
  return !verifies;
}

void partMergeEqualOps(MlirOperation function) {
  IRRewriter rewriter(unwrap(function)->getContext());
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, unwrap(function));
}

MlirAttribute partBridgeBitcast(MlirAttribute elements, MlirType type) {
  return wrap(cast<DenseElementsAttr>(unwrap(elements))
                  .bitcast(cast<ShapedType>(unwrap(type)).getElementType()));
}
