#include "Import/Archive/Archive.h"

#include "Support/Map.h"
#include "Support/Text.h"

#include <libdeflate.h>
#include <stdatomic.h>
#include <zip.h>

// Checking a stored entry's checksum means reading all of it, which mapping a
// large model is meant to avoid.
enum { MostBytesChecked = 64 << 20 };

typedef struct Entry {
  MlirStringRef name, contents;
  uint32_t checksum;
  atomic_bool isDamaged;
} Entry;

struct PartArchive {
  PartArena *arena;
  PartStore *store;
  zip_t *zip;
  MlirStringRef bytes, folder;
  // libzip does not tell where an entry lies, but its reads do.
  size_t position, lastRead;
  zip_error_t error;
  uint64_t bytesToCheck;
  size_t count;
  Entry *entries;
  PartStringMap byName;
};

static zip_int64_t readBytes(PartArchive *archive, void *to, size_t length) {
  size_t left = archive->bytes.length - archive->position;
  length = length < left ? length : left;
  memcpy(to, archive->bytes.data + archive->position, length);
  archive->lastRead = archive->position;
  archive->position += length;
  return (zip_int64_t)length;
}

static zip_int64_t serve(void *state, void *data, zip_uint64_t length,
                         zip_source_cmd_t command) {
  PartArchive *archive = state;
  switch (command) {
  case ZIP_SOURCE_READ:
    return readBytes(archive, data, length);
  case ZIP_SOURCE_SEEK: {
    zip_int64_t offset =
        zip_source_seek_compute_offset(archive->position, archive->bytes.length,
                                       data, length, &archive->error);
    if (offset < 0)
      return -1;
    archive->position = (size_t)offset;
    return 0;
  }
  case ZIP_SOURCE_TELL:
    return (zip_int64_t)archive->position;
  case ZIP_SOURCE_STAT:
    ((zip_stat_t *)data)->size = archive->bytes.length;
    ((zip_stat_t *)data)->valid |= ZIP_STAT_SIZE;
    return sizeof(zip_stat_t);
  case ZIP_SOURCE_ERROR:
    return zip_error_to_data(&archive->error, data, length);
  case ZIP_SOURCE_SUPPORTS:
    return ZIP_SOURCE_SUPPORTS_SEEKABLE;
  default:
    return 0;
  }
}

static void listEntries(PartArchive *archive) {
  archive->count = (size_t)zip_get_num_entries(archive->zip, 0);
  archive->entries = PART_NEW(archive->arena, Entry, archive->count);
  for (size_t i = 0; i < archive->count; ++i) {
    const char *given = zip_get_name(archive->zip, i, ZIP_FL_ENC_RAW);
    char *name = (char *)partCopy(archive->arena, partRef(given ? given : ""));
    // Some Windows tools write backslashes.
    for (char *slash = name; (slash = strchr(slash, '\\'));)
      *slash = '/';
    archive->entries[i].name = partRef(name);
    partStringMapAt(archive->arena, &archive->byName, partRef(name))->pointer =
        &archive->entries[i];
  }
}

const char *partArchiveOpen(PartArena *arena, PartStore *store,
                            MlirStringRef bytes, bool checksAll,
                            PartArchive **out) {
  PartArchive *archive = PART_NEW(arena, PartArchive, 1);
  *archive =
      (PartArchive){.arena = arena,
                    .store = store,
                    .bytes = bytes,
                    .folder = partRef(""),
                    .bytesToCheck = checksAll ? UINT64_MAX : MostBytesChecked};
  zip_error_t error;
  zip_error_init(&error);
  zip_source_t *source = zip_source_function_create(serve, archive, &error);
  if (source)
    archive->zip = zip_open_from_source(source, ZIP_RDONLY, &error);
  const char *problem = NULL;
  if (archive->zip) {
    listEntries(archive);
    *out = archive;
  } else {
    zip_source_free(source);
    problem = zip_error_code_zip(&error) == ZIP_ER_NOZIP
                  ? "its table of contents is missing"
                  : partCopy(arena, partRef(zip_error_strerror(&error)));
  }
  zip_error_fini(&error);
  return problem;
}

void partArchiveClose(PartArchive *archive) { zip_discard(archive->zip); }

bool partArchiveEnter(PartArchive *archive, const char *landmark) {
  bool isFound = false;
  for (size_t i = 0; i < archive->count; ++i) {
    MlirStringRef folder = archive->entries[i].name;
    if (!partEndsWith(folder, landmark))
      continue;
    folder.length -= strlen(landmark);
    if ((!folder.length || partEndsWith(folder, "/")) &&
        (!isFound || folder.length < archive->folder.length)) {
      archive->folder = folder;
      isFound = true;
    }
  }
  return isFound;
}

size_t partArchiveCount(const PartArchive *archive) { return archive->count; }

MlirStringRef partArchiveName(const PartArchive *archive, size_t index) {
  MlirStringRef name = archive->entries[index].name;
  size_t skipped = archive->folder.length;
  if (name.length < skipped ||
      memcmp(name.data, archive->folder.data, skipped) != 0)
    return partRef("");
  return mlirStringRefCreate(name.data + skipped, name.length - skipped);
}

static Entry *find(PartArchive *archive, const char *name) {
  const char *path =
      partFormat(archive->arena, "%.*s%s", PART_SLICE(archive->folder), name);
  return partStringMapGet(&archive->byName, partRef(path)).pointer;
}

bool partArchiveHas(PartArchive *archive, const char *name) {
  return find(archive, name);
}

static const char *damaged(PartArchive *archive, zip_file_t *file) {
  bool hasError = zip_error_code_zip(zip_file_get_error(file)) != ZIP_ER_OK;
  return partFormat(archive->arena, "is damaged (%s)",
                    hasError ? zip_file_strerror(file) : "wrong size");
}

static void addToChecksum(MlirStringRef bytes, void *sum) {
  *(uint32_t *)sum =
      libdeflate_crc32(*(uint32_t *)sum, bytes.data, bytes.length);
}

static void verify(void *userData) {
  Entry *entry = userData;
  uint32_t sum = 0;
  partReadOnce(entry->contents, addToChecksum, &sum);
  entry->isDamaged = sum != entry->checksum;
}

static const char *mapEntry(PartArchive *archive, zip_file_t *file,
                            const zip_stat_t *status, PartTasks *tasks,
                            Entry *entry) {
  char first = 0;
  if (status->size != status->comp_size || zip_fread(file, &first, 1) != 1 ||
      status->size > archive->bytes.length - archive->lastRead)
    return damaged(archive, file);
  entry->contents = mlirStringRefCreate(archive->bytes.data + archive->lastRead,
                                        status->size);
  // PyTorch writes zero when it is told not to compute checksums.
  if (!status->crc || status->size > archive->bytesToCheck)
    return NULL;
  archive->bytesToCheck -= status->size;
  entry->checksum = status->crc;
  if (tasks)
    partTasksAdd(tasks, status->size, verify, entry);
  else
    verify(entry);
  return NULL;
}

static const char *inflateEntry(PartArchive *archive, zip_file_t *file,
                                uint64_t size, MlirStringRef *out) {
  enum { Step = 1 << 30 }; // zlib counts in 32 bits
  char *data = NULL;
  const char *problem =
      partStoreAllocate(archive->arena, archive->store, size, &data);
  if (problem)
    return problem;
  for (uint64_t done = 0; done < size;) {
    zip_int64_t count =
        zip_fread(file, data + done, size - done < Step ? size - done : Step);
    if (count <= 0)
      return damaged(archive, file);
    done += (uint64_t)count;
  }
  char extra = 0;
  if (zip_fread(file, &extra, 1) != 0)
    return damaged(archive, file);
  *out = mlirStringRefCreate(data, size);
  return NULL;
}

static const char *readEntry(PartArchive *archive, Entry *entry,
                             PartTasks *tasks) {
  size_t index = (size_t)(entry - archive->entries);
  zip_stat_t status;
  zip_file_t *file = zip_stat_index(archive->zip, index, 0, &status) == 0
                         ? zip_fopen_index(archive->zip, index, 0)
                         : NULL;
  if (!file)
    return partFormat(archive->arena, "cannot be read (%s)",
                      zip_strerror(archive->zip));
  const char *problem =
      status.comp_method == ZIP_CM_STORE && status.size
          ? mapEntry(archive, file, &status, tasks, entry)
          : inflateEntry(archive, file, status.size, &entry->contents);
  zip_fclose(file);
  return problem;
}

const char *partArchiveReadAhead(PartArchive *archive, const char *name,
                                 PartTasks *tasks, MlirStringRef *out) {
  Entry *entry = find(archive, name);
  if (!entry)
    return partFormat(archive->arena, "the archive has no entry '%s'", name);
  const char *problem =
      entry->contents.data ? NULL : readEntry(archive, entry, tasks);
  *out = entry->contents;
  if (!tasks && entry->isDamaged)
    problem = "is damaged (CRC error)";
  return problem
             ? partFormat(archive->arena, "the entry '%s' %s", name, problem)
             : NULL;
}

const char *partArchiveRead(PartArchive *archive, const char *name,
                            MlirStringRef *out) {
  return partArchiveReadAhead(archive, name, NULL, out);
}
