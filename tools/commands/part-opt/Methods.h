// The options --method and --constant-method.
#ifndef PART_OPT_METHODS_H
#define PART_OPT_METHODS_H

#include "Bridge/Bridge.h"
#include "Import/Input.h"

typedef struct Method {
  const char *text; // NAME=FILE or NAME=VALUE
  bool isConstant;
  PartInput input; // once the file is open
} Method;

// A zeroed one has no methods.
typedef struct Methods {
  PartArena arena;
  PART_VECTOR(Method) given;
  bool hasFiles;
} Methods;

// Their `userData` is the Methods that they fill.
extern const PartDriverOption methodOptions[];

// Opens the files. Returns null, or a whole line of error.
const char *openMethods(Methods *methods);
// On failure emits an error.
bool addMethods(Methods *methods, MlirOperation module, const PartInput *like);
void closeMethods(Methods *methods);

#endif
