#include "Bridge/Resources.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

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

MlirAttribute partCreateBytes(MlirContext context, MlirStringRef name,
                              size_t count, char **outBytes) {
  AsmResourceBlob blob = HeapAsmResourceBlob::allocate(count, alignof(double));
  *outBytes = blob.getMutableData().data();
  auto type = RankedTensorType::get({static_cast<int64_t>(count)},
                                    IntegerType::get(unwrap(context), 8));
  return wrap(
      DenseResourceElementsAttr::get(type, unwrap(name), std::move(blob)));
}

void partHashBytes(MlirStringRef bytes, uint64_t outHash[2]) {
  llvm::XXH128_hash_t hash =
      llvm::xxh3_128bits(llvm::arrayRefFromStringRef(unwrap(bytes)));
  outHash[0] = hash.low64;
  outHash[1] = hash.high64;
}
