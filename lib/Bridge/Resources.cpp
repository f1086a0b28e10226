#include "Bridge/Resources.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;

static DenseResourceElementsHandle handleOf(MlirAttribute resource) {
  return cast<DenseResourceElementsAttr>(unwrap(resource)).getRawHandle();
}

MlirStringRef partResourceBytes(MlirAttribute resource) {
  AsmResourceBlob *blob = handleOf(resource).getBlob();
  if (!blob)
    return mlirStringRefCreate(nullptr, 0);
  return mlirStringRefCreate(blob->getData().data(), blob->getData().size());
}

MlirStringRef partResourceName(MlirAttribute resource) {
  return wrap(handleOf(resource).getKey());
}

MlirAttribute partResourceWithType(MlirAttribute resource, MlirType type) {
  return wrap(DenseResourceElementsAttr::get(cast<ShapedType>(unwrap(type)),
                                             handleOf(resource)));
}
