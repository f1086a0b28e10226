// Streams sample inputs. They are an .npz whose arrays have a leading axis that
// counts the samples, or a folder with an .npz for each, taken in name order.
#ifndef PART_ARRAYS_SAMPLES_H
#define PART_ARRAYS_SAMPLES_H

#include "Arrays/Npz.h"

typedef struct PartSamples {
  PartArena arena;
  size_t count;
  PART_VECTOR(const char *) files; // of a folder
  PartNpz npz;
  struct PartSampleWindow *windows; // one for each array of `npz`
} PartSamples;

// These two return null, or an error message that lives as long as their arena.

// The caller closes `samples`, even after an error.
const char *partSamplesOpen(PartSamples *samples, const char *path);
// Appends the arrays of one sample that have `input_` in their names. Between
// two reads of sample 0, the samples must be read in order.
const char *partSamplesRead(PartSamples *samples, size_t index,
                            PartArena *arena, PartArrays *out);
// Returns text such as "sample 3", or the name of the sample's file.
const char *partSampleName(const PartSamples *samples, size_t index,
                           PartArena *arena);
void partSamplesClose(PartSamples *samples);

#endif
