// The job's own rewrites do most of it. They are run for a stand-in backend,
// which takes a float op if the real one would take it quantized.
#include "Quantize/Forms/Prepare.h"

#include "Attributes/Attributes.h"
#include "Bridge/Bridge.h"
#include "Torch/Semantics/Erase.h"

static bool accepts(MlirOperation op, PartRefusal *refusal, void *userData) {
  PartQuantizer *q = userData;
  const PartBackend *real = &q->job->backend;
  PartScheme scheme = q->request->scheme;
  // The pieces of a softmax would not survive being rounded.
  return partQuantRow(q->torch, op)->kind == PartQuantSoftmax ||
         real->accepts(op, refusal, real->userData) ||
         (partMayQuantize(q, op) &&
          partBackendTakes(
              q, op, scheme < PartSchemeDynamic ? PartSchemeInt8 : scheme));
}

static bool acceptsUnit(MlirOperation op, intptr_t count,
                        const MlirOperation *members, PartRefusal *refusal,
                        void *userData) {
  const PartBackend *real = &((PartQuantizer *)userData)->job->backend;
  return real->acceptsUnit(op, count, members, refusal, real->userData);
}

static bool isUntagged(MlirOperation op, void *unused) {
  (void)unused;
  return !partGetAttribute(op, PART_ATTR_TAG).ptr;
}

static void forEachMethod(PartQuantizer *q,
                          void (*step)(PartQuantizer *, MlirOperation)) {
  for (size_t i = 0; i < q->methods.count; ++i) {
    step(q, q->methods.items[i]->function);
    partEraseDeadOps(q->torch, q->methods.items[i]->function, isUntagged, NULL);
  }
}

// Each layer of a transformer works out the same mask.
static void mergeEqualOps(PartQuantizer *q, MlirOperation function) {
  (void)q;
  partMergeEqualOps(function);
}

bool partPrepareForQuantizing(PartQuantizer *q) {
  PartJob job = *q->job;
  job.backend = (PartBackend){sizeof(PartBackend), job.backend.name, q, accepts,
                              .acceptsUnit = acceptsUnit};
  job.explainsDecisions = false;
  forEachMethod(q, partWidenHalves);
  forEachMethod(q, partTidy);
  if (!partPrepareJob(q->torch, q->module, &job))
    return false;
  forEachMethod(q, partTidy);
  forEachMethod(q, partGuardMaskedRows);
  forEachMethod(q, mergeEqualOps);
  return true;
}
