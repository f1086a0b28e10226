#include "Import/Archive/Catalog.h"

#include "Import/Archive/Pickle.h"

static PartWeight *addWeight(PartImporter *importer, MlirStringRef name) {
  PartWeight *weight = PART_NEW(importer->arena, PartWeight, 1);
  weight->name = name;
  partStringMapAt(importer->arena, &importer->weights, name)->pointer = weight;
  return weight;
}

static MlirStringRef innerName(PartImporter *importer, const PartWeight *weight,
                               MlirStringRef attribute) {
  return partRef(partFormat(importer->arena, "%.*s.%.*s",
                            PART_SLICE(weight->name), PART_SLICE(attribute)));
}

bool partCheckByteOrder(PartImporter *importer, PartArchive *archive) {
  MlirStringRef order = partRef("little");
  const char *problem = partArchiveHas(archive, "byteorder")
                            ? partArchiveRead(archive, "byteorder", &order)
                            : NULL;
  if (problem)
    return partImportFail(importer, "%s", problem);
  return partEquals(partTrim(order), "little") ||
         partImportFail(importer, "the weights are not little-endian; call "
                                  "torch.export.save on a machine that is");
}

// `single` is the weight that the pickle holds, if it is not a dictionary.
static const char *readTensors(PartImporter *importer, PartArchive *saved,
                               const char *entry, PartWeight *single) {
  PartArena *arena = importer->arena;
  MlirStringRef bytes;
  partArchiveEnter(saved, "data.pkl");
  const char *problem = partArchiveRead(saved, "data.pkl", &bytes);
  if (problem || !partCheckByteOrder(importer, saved))
    return problem;
  PartPickledTensors tensors = {0};
  problem = partPickleRead(arena, bytes, &tensors);
  if (problem)
    importer->refusedPickle =
        partFormat(arena, "the pickle in '%s' %s", entry, problem);
  for (size_t i = 0; i < tensors.count; ++i) {
    const PartPickledTensor *tensor = &tensors.items[i];
    PartWeight *weight = single;
    if (tensor->name.length)
      weight =
          addWeight(importer, single ? innerName(importer, single, tensor->name)
                                     : tensor->name);
    if (!weight)
      continue;
    weight->pickled = tensor;
    problem = partArchiveRead(
        saved, partFormat(arena, "data/%.*s", PART_SLICE(tensor->storageKey)),
        &weight->storage);
    if (problem)
      return problem;
  }
  return NULL;
}

// The entry is itself an archive, which torch.save wrote.
static bool listPickled(PartImporter *importer, const char *entry,
                        PartWeight *single) {
  MlirStringRef bytes;
  const char *problem = partArchiveRead(importer->archive, entry, &bytes);
  if (problem)
    return partImportFail(importer, "%s", problem);
  if (!bytes.length)
    return true;
  PartArchive *saved = NULL;
  problem =
      partArchiveOpen(importer->arena, importer->store, bytes, false, &saved);
  if (!problem) {
    problem = readTensors(importer, saved, entry, single);
    partArchiveClose(saved);
  }
  if (problem)
    partImportFail(importer, "cannot read '%s': %s", entry, problem);
  return !importer->hasFailed;
}

static bool listFolder(PartImporter *importer, const char *model,
                       const char *kind) {
  PartArena *arena = importer->arena;
  const char *entry =
      partFormat(arena, "data/%s/%s_%s_config.json", kind, model, kind);
  if (!partArchiveHas(importer->archive, entry)) {
    entry = partFormat(arena, "data/%s/%s.pt", kind, model); // PyTorch 2.8
    return !partArchiveHas(importer->archive, entry) ||
           listPickled(importer, entry, NULL);
  }
  PART_FOR_JSON(config,
                partJsonGet(partImportJson(importer, entry), "config")) {
    PartWeight *weight = addWeight(importer, partJsonKey(config));
    MlirStringRef path = partJsonText(partJsonGet(config, "path_name"));
    weight->config = config;
    weight->entry = partFormat(arena, "data/%s/%.*s", kind, PART_SLICE(path));
  }
  return !importer->hasFailed;
}

bool partCatalogList(PartImporter *importer, const char *model) {
  importer->weights = (PartStringMap){0};
  if (model)
    return listFolder(importer, model, "weights") &&
           listFolder(importer, model, "constants");
  return listPickled(importer, "serialized_state_dict.pt", NULL) &&
         listPickled(importer, "serialized_constants.pt", NULL);
}

// Reads the weight's own pickle, if it has one and that is yet to be done.
static bool unpickle(PartImporter *importer, PartWeight *weight) {
  bool isDue = partJsonIsTrue(partJsonGet(weight->config, "use_pickle")) &&
               !weight->isUnpickled;
  weight->isUnpickled = true;
  return !isDue || listPickled(importer, weight->entry, weight);
}

PartWeight *partCatalogInner(PartImporter *importer, PartWeight *weight,
                             MlirStringRef attribute) {
  if (!unpickle(importer, weight))
    return NULL;
  MlirStringRef name = innerName(importer, weight, attribute);
  PartWeight *inner = partStringMapGet(&importer->weights, name).pointer;
  return inner ? inner : addWeight(importer, name);
}

const char *partCatalogFind(PartImporter *importer, PartWeight *weight,
                            PartLayout *layout) {
  bool isPickled = partJsonIsTrue(partJsonGet(weight->config, "use_pickle"));
  if (!unpickle(importer, weight))
    return "cannot be read";
  if (weight->pickled)
    return partPickledLayout(weight->pickled, layout)
               ? NULL
               : "has malformed sizes or strides, or a rank over 64";
  if (isPickled && !importer->refusedPickle)
    importer->refusedPickle = partFormat(
        importer->arena,
        "the pickle in '%s' needs the Python code of its tensor subclass",
        weight->entry);
  if (isPickled || !weight->config)
    return importer->refusedPickle ? NULL : "is not in the archive";
  const char *problem =
      partLayoutRead(partJsonGet(weight->config, "tensor_meta"), false, layout);
  if (problem)
    return problem;
  PART_PUSH(importer->arena, &importer->unverified, weight);
  problem = partArchiveReadAhead(importer->archive, weight->entry,
                                 &importer->checksums, &weight->storage);
  return problem ? partFormat(importer->arena, "is lost: %s", problem) : NULL;
}
