#include "Arrays/Samples.h"

#include <dirent.h>

// In Fortran order each sample is spread over the whole array, so one pass
// collects as many as fit in this.
enum { WindowBytes = 64 << 20 };

typedef struct PartSampleWindow {
  size_t first, count;
  char *bytes;
} Window;

static bool isInput(const PartArray *array) {
  return strstr(array->name, "input_");
}

// A shorter name comes first, so that 9.npz precedes 10.npz.
static int compareNames(const void *left, const void *right) {
  const char *a = *(const char *const *)left, *b = *(const char *const *)right;
  return strlen(a) == strlen(b) ? strcmp(a, b) : strlen(a) < strlen(b) ? -1 : 1;
}

static const char *listFolder(PartSamples *s, const char *path, DIR *folder) {
  for (const struct dirent *entry; (entry = readdir(folder));)
    if (*entry->d_name != '.' && partEndsWith(partRef(entry->d_name), ".npz"))
      PART_PUSH(&s->arena, &s->files,
                partFormat(&s->arena, "%s/%s", path, entry->d_name));
  closedir(folder);
  PART_SORT(&s->files, compareNames);
  s->count = s->files.count;
  return s->count ? NULL : "the folder holds no .npz file";
}

const char *partSamplesOpen(PartSamples *s, const char *path) {
  *s = (PartSamples){0};
  DIR *folder = opendir(path);
  if (folder)
    return listFolder(s, path, folder);
  const char *error = partNpzOpen(&s->arena, path, &s->npz);
  s->windows = PART_NEW(&s->arena, Window, s->npz.members.count);
  bool hasInputs = false;
  for (size_t i = 0; !error && i < s->npz.members.count; ++i) {
    const PartArray *array = &s->npz.members.items[i].array;
    if (!isInput(array))
      continue;
    if (array->problem || !array->rank)
      return partFormat(&s->arena, "array '%s' %s", array->name,
                        array->problem ? array->problem
                                       : "has no axis that counts the samples");
    hasInputs = true;
    if ((size_t)array->sizes[0] > s->count)
      s->count = (size_t)array->sizes[0];
  }
  return error || hasInputs
             ? error
             : "there is no array 'input_0'; save with numpy.savez(path, "
               "input_0=samples)";
}

static const char *fillWindow(PartSamples *s, PartNpy *npy, Window *window,
                              size_t first, size_t elements) {
  size_t total = (size_t)npy->array.sizes[0],
         width = partDtypeInfo(npy->array.dtype)->bytes;
  size_t room = (WindowBytes / ((elements * width) + 1)) + 1;
  room = room < total ? room : total;
  if (!window->bytes)
    window->bytes = partArenaAlloc(&s->arena, (room * elements) + total, width);
  window->first = first;
  window->count = room < total - first ? room : total - first;
  char *line = window->bytes + (room * elements * width);
  const char *error = partNpyRewind(&s->npz, npy);
  for (size_t i = 0; !error && i < elements; ++i) {
    error = partNpyReadBytes(npy, line, total * width);
    for (size_t j = 0; j < window->count; ++j)
      memcpy(window->bytes + (((j * elements) + i) * width),
             line + ((first + j) * width), width);
  }
  return error;
}

static const char *readSlice(PartSamples *s, size_t member, size_t index,
                             PartArray *slice) {
  PartNpy *npy = &s->npz.members.items[member];
  Window *window = &s->windows[member];
  size_t size = partArrayBytes(slice);
  const char *error = NULL;
  if (!npy->isColumnMajor) {
    error = index ? NULL : partNpyRewind(&s->npz, npy);
    return error ? error : partNpyReadBytes(npy, slice->data, size);
  }
  if (index < window->first || index >= window->first + window->count)
    error = fillWindow(s, npy, window, index, slice->count);
  memcpy(slice->data, window->bytes + ((index - window->first) * size), size);
  return error;
}

static const char *readFile(const char *path, PartArena *arena,
                            PartArrays *out) {
  PartArrays all = {0};
  const char *error = partNpzRead(arena, path, &all);
  for (size_t i = 0; !error && i < all.count; ++i) {
    if (!isInput(&all.items[i]))
      continue;
    if (all.items[i].problem)
      return partFormat(arena, "array '%s' %s", all.items[i].name,
                        all.items[i].problem);
    PART_PUSH(arena, out, all.items[i]);
  }
  return error;
}

const char *partSamplesRead(PartSamples *s, size_t index, PartArena *arena,
                            PartArrays *out) {
  if (s->files.count)
    return readFile(s->files.items[index], arena, out);
  for (size_t i = 0; i < s->npz.members.count; ++i) {
    PartArray slice = s->npz.members.items[i].array;
    if (!isInput(&slice) || index >= (size_t)slice.sizes[0])
      continue;
    slice.count /= (size_t)*slice.sizes++;
    --slice.rank;
    slice.data = partArenaAlloc(arena, partArrayBytes(&slice) + 1, 1);
    const char *error = readSlice(s, i, index, &slice);
    if (error)
      return partFormat(arena, "array '%s' %s", slice.name, error);
    partNpyArrange(arena, &s->npz.members.items[i], &slice);
    PART_PUSH(arena, out, slice);
  }
  partDropPages(partFileContents(s->npz.file));
  return NULL;
}

const char *partSampleName(const PartSamples *s, size_t index,
                           PartArena *arena) {
  return s->files.count ? strrchr(s->files.items[index], '/') + 1
                        : partFormat(arena, "sample %zu", index);
}

void partSamplesClose(PartSamples *s) {
  partNpzClose(&s->npz);
  partArenaRelease(&s->arena);
}
