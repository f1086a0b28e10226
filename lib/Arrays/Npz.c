#include "Arrays/Npz.h"

#include <errno.h>
#include <inttypes.h>
#include <time.h>
#include <zip.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
               "arrays are kept as a little-endian .npy stores them");

static const char Magic[] = "\x93NUMPY";
static const char BrainSuffix[] = "_bf16", Damaged[] = "is damaged";
static const char *const Descriptors[PartDtypeCount] = {
    [PartBool] = "b1",    [PartUInt8] = "u1",   [PartInt8] = "i1",
    [PartInt16] = "i2",   [PartInt32] = "i4",   [PartInt64] = "i8",
    [PartUInt16] = "u2",  [PartUInt32] = "u4",  [PartUInt64] = "u8",
    [PartFloat16] = "f2", [PartFloat32] = "f4", [PartFloat64] = "f8",
};
// Deflate cannot shrink data by more than this.
enum { MostCompression = 1032, HeaderAlignment = 64 };

// Reading

// What follows `'key':` in the header, which is a Python dictionary.
static MlirStringRef headerValue(PartArena *arena, const char *header,
                                 const char *key) {
  const char *quoted = partFormat(arena, "'%s':", key);
  const char *found = strstr(header, quoted);
  return partTrim(partRef(found ? found + strlen(quoted) : ""));
}

static bool readShape(PartArena *arena, MlirStringRef text, PartArray *array) {
  int64_t *sizes = PART_NEW(arena, int64_t, PartMaxRank);
  array->sizes = sizes;
  if (!partConsume(&text, "(") || !partContains(text, partRef(")")))
    return false;
  for (text = partSplit(&text, ')'); partTrim(text).length; ++array->rank)
    if (array->rank == PartMaxRank ||
        !partParseInt(partTrim(partSplit(&text, ',')), &sizes[array->rank]))
      return false;
  return true;
}

// Reads the header of a member, and leaves `file` at its first element.
static const char *readHeader(PartArena *arena, zip_file_t *file, size_t size,
                              PartNpy *npy) {
  PartArray *array = &npy->array;
  char lead[sizeof Magic + 1];
  size_t length = 0;
  if (zip_fread(file, lead, sizeof lead) != sizeof lead)
    return size < sizeof lead ? "is not in the .npy format" : Damaged;
  MlirStringRef version = {lead, sizeof lead};
  if (!partConsume(&version, Magic) || *version.data < 1 || *version.data > 3)
    return "is not in the .npy format";
  size_t width = *version.data == 1 ? 2 : 4;
  bool hasLength = zip_fread(file, &length, width) == (zip_int64_t)width;
  npy->start = sizeof lead + width + length;
  if (!hasLength || npy->start > size)
    return "has a header that is cut short";
  char *header = PART_NEW(arena, char, length + 1);
  if (zip_fread(file, header, length) != (zip_int64_t)length)
    return Damaged;

  MlirStringRef descriptor = headerValue(arena, header, "descr");
  bool isPlain = partConsume(&descriptor, "'");
  descriptor = partSplit(&descriptor, '\'');
  npy->isBigEndian = isPlain && partConsume(&descriptor, ">");
  if (!partConsume(&descriptor, "<"))
    partConsume(&descriptor, "|");
  for (PartDtype dtype = PartBool; isPlain && dtype < PartDtypeCount; ++dtype)
    if (Descriptors[dtype] && partEquals(descriptor, Descriptors[dtype]))
      array->dtype = dtype;
  if (!array->dtype) {
    array->dtype = PartUInt8;
    array->count = size - npy->start;
    array->problem = isPlain
                         ? partFormat(arena, "has the unsupported dtype '%.*s'",
                                      PART_SLICE(descriptor))
                         : "does not have a plain dtype";
    return NULL;
  }
  MlirStringRef order = headerValue(arena, header, "fortran_order");
  npy->isColumnMajor = partStartsWith(order, "True");
  if ((!npy->isColumnMajor && !partStartsWith(order, "False")) ||
      !readShape(arena, headerValue(arena, header, "shape"), array))
    return "has a malformed header";
  if (!partArrayCount(array) || partArrayBytes(array) != size - npy->start)
    return partFormat(arena, "is %s, but holds %zu bytes",
                      partArrayShapeText(arena, array), size - npy->start);
  return NULL;
}

const char *partNpyRewind(PartNpz *npz, PartNpy *npy) {
  if (npy->file)
    zip_fclose(npy->file);
  npy->file = zip_fopen_index(npz->archive, npy->index, 0);
  char skipped[BUFSIZ];
  for (size_t left = npy->start, step = 0; npy->file && left; left -= step) {
    step = left < sizeof skipped ? left : sizeof skipped;
    if (zip_fread(npy->file, skipped, step) != (zip_int64_t)step)
      return Damaged;
  }
  npy->left = partArrayBytes(&npy->array);
  return npy->file ? NULL : Damaged;
}

// Asking for one byte more reaches the end, where the checksum is compared.
const char *partNpyReadBytes(PartNpy *npy, char *to, size_t size) {
  char spare = 0;
  npy->left -= size;
  return zip_fread(npy->file, to, size) == (zip_int64_t)size &&
                 (npy->left || zip_fread(npy->file, &spare, 1) == 0)
             ? NULL
             : Damaged;
}

void partNpyArrange(PartArena *arena, const PartNpy *npy, PartArray *array) {
  if (!npy->isBigEndian && !npy->isColumnMajor && array->dtype != PartBool)
    return;
  size_t bytes = partDtypeInfo(array->dtype)->bytes;
  const char *from = array->data;
  array->data = partArenaAlloc(arena, array->count + 1, bytes);
  for (size_t i = 0; i < array->count; ++i) {
    size_t source = npy->isColumnMajor ? 0 : i, rest = i;
    for (int d = array->rank - 1; npy->isColumnMajor && d >= 0; --d) {
      size_t size = (size_t)array->sizes[d];
      source = source * size + rest % size;
      rest /= size;
    }
    for (size_t b = 0; b < bytes; ++b)
      array->data[i * bytes + b] =
          from[source * bytes + (npy->isBigEndian ? bytes - 1 - b : b)];
    if (array->dtype == PartBool)
      array->data[i] = (char)(array->data[i] != 0);
  }
}

static const char *readMember(PartArena *arena, zip_t *archive,
                              const zip_stat_t *member, PartNpy *npy) {
  zip_file_t *file = zip_fopen_index(archive, member->index, 0);
  if (!file)
    return partFormat(arena, "cannot be read: %s", zip_strerror(archive));
  const char *error = readHeader(arena, file, member->size, npy);
  zip_fclose(file);
  return error;
}

static const char *listMembers(PartArena *arena, size_t archiveBytes,
                               PartNpz *npz) {
  PartStringMap names = {0};
  size_t total = 0;
  for (zip_int64_t i = 0; i < zip_get_num_entries(npz->archive, 0); ++i) {
    zip_stat_t member;
    if (zip_stat_index(npz->archive, (zip_uint64_t)i, 0, &member) != 0)
      return partCopy(arena, partRef(zip_strerror(npz->archive)));
    MlirStringRef name = partRef(member.name);
    if (!partEndsWith(name, ".npy"))
      return partFormat(arena, "not an .npz file: it holds '%s'", member.name);
    name.length -= strlen(".npy");
    total += member.size;
    PartNpy npy = {.index = member.index};
    const char *error = member.size > PART_MAX_ARRAY_BYTES ||
                                total / MostCompression > archiveBytes
                            ? "is too large"
                            : readMember(arena, npz->archive, &member, &npy);
    if (npy.array.dtype == PartUInt16 && partEndsWith(name, BrainSuffix)) {
      npy.array.dtype = PartBFloat16;
      name.length -= strlen(BrainSuffix);
    }
    if (!error && partStringMapAt(arena, &names, name)->index++)
      error = "is there twice";
    if (error)
      return partFormat(arena, "array '%.*s' %s", PART_SLICE(name), error);
    npy.array.name = partCopy(arena, name);
    PART_PUSH(arena, &npz->members, npy);
  }
  return NULL;
}

const char *partNpzOpen(PartArena *arena, const char *path, PartNpz *out) {
  *out = (PartNpz){.file = partFileOpen(path)};
  if (!out->file)
    return strerror(errno);
  MlirStringRef bytes = partFileContents(out->file);
  if (partStartsWith(bytes, Magic))
    return "this is one .npy array; save named arrays with numpy.savez";
  zip_source_t *source =
      bytes.length ? zip_source_buffer_create(bytes.data, bytes.length, 0, NULL)
                   : NULL;
  out->archive = source ? zip_open_from_source(source, ZIP_RDONLY, NULL) : NULL;
  if (out->archive)
    return listMembers(arena, bytes.length, out);
  zip_source_free(source);
  return "not an .npz file";
}

void partNpzClose(PartNpz *npz) {
  for (size_t i = 0; i < npz->members.count; ++i)
    if (npz->members.items[i].file)
      zip_fclose(npz->members.items[i].file);
  if (npz->archive)
    zip_discard(npz->archive);
  if (npz->file)
    partFileRelease(npz->file);
  *npz = (PartNpz){0};
}

const char *partNpzRead(PartArena *arena, const char *path, PartArrays *out) {
  PartNpz npz;
  const char *error = partNpzOpen(arena, path, &npz);
  for (size_t i = 0; !error && i < npz.members.count; ++i) {
    PartNpy *npy = &npz.members.items[i];
    PartArray array = npy->array;
    array.data = partArenaAlloc(arena, partArrayBytes(&array) + 1, 1);
    if (partNpyRewind(&npz, npy) ||
        partNpyReadBytes(npy, array.data, partArrayBytes(&array)))
      error = partFormat(arena, "array '%s' %s", array.name, Damaged);
    if (!array.problem)
      partNpyArrange(arena, npy, &array);
    PART_PUSH(arena, out, array);
  }
  partNpzClose(&npz);
  return error;
}

// Writing

static MlirStringRef npyBytes(PartArena *arena, const PartArray *array) {
  PartDtype dtype = array->dtype == PartBFloat16 ? PartUInt16 : array->dtype;
  PartText text = {.arena = arena};
  partTextAppend(&text, partRef(Magic));
  partTextAppend(&text, mlirStringRefCreate("\1\0\0\0", 4));
  size_t start = text.length;
  partTextPrintf(&text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                 partDtypeInfo(dtype)->bytes == 1 ? '|' : '<',
                 Descriptors[dtype]);
  for (int i = 0; i < array->rank; ++i)
    partTextPrintf(&text, "%" PRId64 ", ", array->sizes[i]);
  partTextAppend(&text, partRef("), }"));
  partTextPrintf(&text, "%*s",
                 (int)(HeaderAlignment - text.length % HeaderAlignment), "\n");
  uint16_t length = (uint16_t)(text.length - start);
  memcpy(text.data + start - sizeof length, &length, sizeof length);
  partTextAppend(&text,
                 mlirStringRefCreate(array->data, partArrayBytes(array)));
  return partTextRef(&text);
}

static bool addMember(PartArena *arena, zip_t *archive,
                      const PartArray *array) {
  MlirStringRef bytes = npyBytes(arena, array);
  const char *name =
      partFormat(arena, "%s%s.npy", array->name,
                 array->dtype == PartBFloat16 ? BrainSuffix : "");
  zip_source_t *source =
      zip_source_buffer(archive, bytes.data, bytes.length, 0);
  zip_int64_t index =
      source ? zip_file_add(archive, name, source, ZIP_FL_ENC_UTF_8) : -1;
  if (index < 0) {
    zip_source_free(source);
    return false;
  }
  // Zip keeps local time, so this is the same date in every time zone.
  struct tm date = {.tm_year = 80, .tm_mday = 2, .tm_isdst = -1};
  return zip_set_file_compression(archive, (zip_uint64_t)index, ZIP_CM_STORE,
                                  0) == 0 &&
         zip_file_set_mtime(archive, (zip_uint64_t)index, mktime(&date), 0) ==
             0;
}

static bool fillArchive(PartArena *arena, zip_source_t *memory,
                        const PartArrays *arrays) {
  zip_t *archive = zip_open_from_source(memory, ZIP_TRUNCATE, NULL);
  if (!archive)
    return false;
  zip_source_keep(memory);
  bool isFilled = true;
  for (size_t i = 0; isFilled && i < arrays->count; ++i)
    isFilled = addMember(arena, archive, &arrays->items[i]);
  if (isFilled && zip_close(archive) == 0)
    return true;
  zip_discard(archive);
  return false;
}

static bool writeArchive(PartArena *arena, const PartArrays *arrays,
                         FILE *stream) {
  // libzip writes nothing for an archive with no members.
  static const char Empty[22] = "PK\5\6";
  if (!arrays->count)
    return fwrite(Empty, sizeof Empty, 1, stream) == 1;
  zip_source_t *memory = zip_source_buffer_create(NULL, 0, 0, NULL);
  errno = ENOMEM;
  bool isWritten = memory && fillArchive(arena, memory, arrays) &&
                   zip_source_open(memory) == 0;
  char chunk[BUFSIZ];
  for (zip_int64_t count = 1; isWritten && count;) {
    count = zip_source_read(memory, chunk, sizeof chunk);
    isWritten =
        count >= 0 && fwrite(chunk, 1, (size_t)count, stream) == (size_t)count;
  }
  zip_source_free(memory);
  return isWritten;
}

const char *partNpzWrite(PartArena *arena, const char *path,
                         const PartArrays *arrays) {
  PartOutput output;
  if (!partOutputOpen(&output, path))
    return partFormat(arena, "cannot write: %s", partOutputProblem(errno));
  bool isWritten = writeArchive(arena, arrays, output.stream);
  if (isWritten && partOutputCommit(&output))
    return NULL;
  const char *error =
      partFormat(arena, "cannot write: %s", partOutputProblem(errno));
  if (!isWritten)
    partOutputDiscard(&output);
  return error;
}
