// Upstream's checks of TOSA, and its inference of shapes.
#include "Bridge/Bridge.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Tosa/IR/TosaProfileCompliance.h"
#include "mlir/Dialect/Tosa/Transforms/Passes.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;

struct PartTosaRules {
  tosa::TargetEnv target;
  TosaProfileCompliance compliance;
  tosa::TargetEnvAttr attribute;
  std::unique_ptr<PassManager> validator; // made when it is first needed
};

PartTosaRules *partTosaRulesCreate(MlirLocation location,
                                   const char *targetEnv) {
  Location where = unwrap(location);
  auto attribute = dyn_cast_if_present<tosa::TargetEnvAttr>(
      parseAttribute(targetEnv, where.getContext()));
  if (!attribute)
    return nullptr;
  std::optional<tosa::TargetEnv> target =
      tosa::TargetEnv::createTargetEnvFromAttr(attribute, where);
  if (!target)
    return nullptr;
  return new PartTosaRules{*target, TosaProfileCompliance(), attribute,
                           nullptr};
}

void partTosaRulesDestroy(PartTosaRules *rules) { delete rules; }

bool partTosaRulesAllow(PartTosaRules *rules, MlirOperation handle,
                        MlirStringCallback explain, void *userData) {
  Operation *op = unwrap(handle);
  ScopedDiagnosticHandler capture(op->getContext(), [&](Diagnostic &message) {
    explain(wrap(message.str()), userData);
  });
  return succeeded(rules->compliance.checkProfile(op, rules->target)) &&
         succeeded(rules->compliance.checkExtension(op, rules->target)) &&
         succeeded(rules->compliance.checkInvalid(op));
}

// Validation is a pass on a module. This one holds a copy of `op` and of the
// constants that it reads. Its other operands are arguments.
static OwningOpRef<ModuleOp> isolate(Operation *op) {
  OwningOpRef<ModuleOp> module = ModuleOp::create(op->getLoc());
  OpBuilder builder = OpBuilder::atBlockEnd(module->getBody());
  auto function = func::FuncOp::create(builder, op->getLoc(), "trial",
                                       builder.getFunctionType({}, {}));
  Block *body = function.addEntryBlock();
  builder.setInsertionPointToEnd(body);
  SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  IRMapping copies;
  for (Value input : inputs) {
    Operation *source = input.getDefiningOp();
    if (source && source->hasTrait<OpTrait::ConstantLike>())
      builder.clone(*source, copies);
    else
      copies.map(input, body->addArgument(input.getType(), op->getLoc()));
  }
  builder.clone(*op, copies);
  func::ReturnOp::create(builder, op->getLoc());
  function.setType(builder.getFunctionType(body->getArgumentTypes(), {}));
  return module;
}

bool partTosaRulesValidate(PartTosaRules *rules, MlirOperation handle,
                           MlirStringCallback explain, void *userData) {
  MLIRContext *context = unwrap(handle)->getContext();
  if (!rules->validator) {
    rules->validator = std::make_unique<PassManager>(context);
    rules->validator->enableVerifier(false);
    rules->validator->addPass(tosa::createTosaValidation({true, false}));
  }
  OwningOpRef<ModuleOp> module = isolate(unwrap(handle));
  module.get()->setAttr(tosa::TargetEnvAttr::name, rules->attribute);
  bool isExplained = false;
  ScopedDiagnosticHandler capture(context, [&](Diagnostic &message) {
    if (!std::exchange(isExplained, true))
      explain(wrap(message.str()), userData);
  });
  return succeeded(rules->validator->run(*module));
}

bool partTosaInferShapes(MlirOperation function) {
  PassManager passes(unwrap(function)->getName());
  passes.enableVerifier(false);
  passes.addPass(tosa::createTosaInferShapesPass());
  return succeeded(passes.run(unwrap(function)));
}
