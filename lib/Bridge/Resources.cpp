#include "Bridge/Resources.h"

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "llvm/Support/xxhash.h"

extern "C" {
#include "Support/File.h"
}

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
  PartFile *file = partFileScratch(count);
  AsmResourceBlob blob =
      file ? UnmanagedAsmResourceBlob::allocateWithAlign(
                 {partFileContents(file).data, count}, alignof(double),
                 [file](void *, size_t, size_t) { partFileRelease(file); },
                 /*dataIsMutable=*/true)
           : HeapAsmResourceBlob::allocate(count, alignof(double));
  *outBytes = blob.getMutableData().data();
  auto type = RankedTensorType::get({static_cast<int64_t>(count)},
                                    IntegerType::get(unwrap(context), 8));
  return wrap(
      DenseResourceElementsAttr::get(type, unwrap(name), std::move(blob)));
}

static PartHash hashOf(const void *bytes, size_t count) {
  llvm::XXH128_hash_t hash =
      llvm::xxh3_128bits({static_cast<const uint8_t *>(bytes), count});
  return {{hash.low64, hash.high64}};
}

void partHashAdd(MlirStringRef bytes, void *hash) {
  auto *running = static_cast<PartHash *>(hash);
  PartHash both[] = {*running, hashOf(bytes.data, bytes.length)};
  *running = hashOf(both, sizeof(both));
}
