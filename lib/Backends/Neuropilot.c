// MediaTek's NeuroPilot. Only its closed converter knows what it supports.
#include "Backends/Common/Backends.h"
#include "Backends/Common/Options.h"
#include "Backends/Declared/Target.h"

static const unsigned char BuiltIn[] = {
#include "Backends/neuropilot.yaml.inc"
};

static bool allows(PartTorch *torch, MlirOperation op, PartRefusal *refusal) {
  return !partOpIsOneOf(torch, op, "aten._to_copy.default") ||
         partRefuse(refusal, PartReasonUnsupportedOp,
                    "NeuroPilot takes no aten._to_copy.default, whatever the "
                    "op list says");
}

static bool run(MlirOperation module, const PartOptions *options) {
  PartTorch torch = partTorchCreate(module);
  PartDeclared target = {&torch, .brackets = PartBracketsTogether,
                         .allows = allows};
  bool succeeded =
      partOptionText(options, "ops-file") ||
              partOptionText(options, "target-file")
          ? partReadDeclared(&target, module, options)
          : partReadTargetText(
                &target,
                "the built-in op list, which is inferred; ops-file= replaces "
                "it",
                mlirStringRefCreate((const char *)BuiltIn, sizeof(BuiltIn)));
  target.name = "neuropilot";
  target.passesOnlyTensors = true;
  succeeded = succeeded && partRunBackend(&torch, module, options,
                                          partDeclaredJob(&target), NULL);
  partTorchDestroy(&torch);
  return succeeded;
}

const PartPassSpec partNeuropilotPass = {
    "neuropilot-partition",
    "Partition for MediaTek NeuroPilot. The built-in op list is inferred, as "
    "the vendor's is closed",
    (const PartOptionSpec[]){{"ops-file", PartOptionText, "FILE",
                              "The true op list, one op on each line"},
                             {"target-file", PartOptionText, "FILE",
                              "The true ops and their limits, in YAML"},
                             {0}},
    partSharedOptions, .run = run};
