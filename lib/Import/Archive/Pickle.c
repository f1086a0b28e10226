#include "Import/Archive/Pickle.h"

typedef enum Kind {
  Other, // a value that does not matter, such as None or a float
  Integer,
  String,
  Tuple,
  List,
  Dict, // keys and values take turns
  Storage,
  Tensor,
  Subclass, // a tensor that stands for others: its item is its attributes
  Inert,    // a name that only describes one, or what calling it would give
  // What a pickle may name.
  DictClass,
  StorageClass,
  DtypeName,
  RebuildTensor,
  RebuildTypedTensor,
  RebuildParameter,
  RebuildSubclass,
} Kind;

typedef struct PartPickleValue Value;
struct PartPickleValue {
  Kind kind;
  PartDtype dtype;
  int64_t integer;
  MlirStringRef text;
  PART_VECTOR(Value *) items;
};

static const struct {
  const char *module, *name;
  Kind kind;
  PartDtype dtype;
} Allowed[] = {
    {"collections", "OrderedDict", .kind = DictClass},
    {"torch._utils", "_rebuild_tensor_v2", .kind = RebuildTensor},
    {"torch._utils", "_rebuild_tensor_v3", .kind = RebuildTypedTensor},
    {"torch._utils", "_rebuild_parameter", .kind = RebuildParameter},
    {"torch._utils", "_rebuild_parameter_with_state", .kind = RebuildParameter},
    {"torch._tensor", "_rebuild_from_type_v2", .kind = RebuildSubclass},
    {"torch.storage", "UntypedStorage", StorageClass, PartUInt8},
    {"torch", "BoolStorage", StorageClass, PartBool},
    {"torch", "ByteStorage", StorageClass, PartUInt8},
    {"torch", "CharStorage", StorageClass, PartInt8},
    {"torch", "ShortStorage", StorageClass, PartInt16},
    {"torch", "IntStorage", StorageClass, PartInt32},
    {"torch", "LongStorage", StorageClass, PartInt64},
    {"torch", "HalfStorage", StorageClass, PartFloat16},
    {"torch", "BFloat16Storage", StorageClass, PartBFloat16},
    {"torch", "FloatStorage", StorageClass, PartFloat32},
    {"torch", "DoubleStorage", StorageClass, PartFloat64},
    {"torch", "ComplexFloatStorage", StorageClass, PartComplex64},
    {"torch", "ComplexDoubleStorage", StorageClass, PartComplex128},
    {"torch", "uint16", DtypeName, PartUInt16},
    {"torch", "uint32", DtypeName, PartUInt32},
    {"torch", "uint64", DtypeName, PartUInt64},
    {"torch", "complex32", DtypeName, PartComplex32},
    {"torch", "float8_e4m3fn", DtypeName, PartFloat8E4M3FN},
    {"torch", "float8_e5m2", DtypeName, PartFloat8E5M2},
    {"torch", "float8_e4m3fnuz", DtypeName, PartFloat8E4M3FNUZ},
    {"torch", "float8_e5m2fnuz", DtypeName, PartFloat8E5M2FNUZ},
    {"torch", "float8_e8m0fnu", DtypeName, PartFloat8E8M0FNU},
};

// The arguments of _rebuild_tensor_v2, to which v3 adds a dtype.
enum { StorageAt, OffsetAt, SizesAt, StridesAt, TensorArguments = 6 };

// A tensor takes about 30 steps.
enum { MostSteps = 4 << 20, DeepestSubclass = 4, LongestName = 1024 };

typedef struct Machine {
  PartArena *arena;
  MlirStringRef rest;
  PART_VECTOR(Value *) stack;
  PART_VECTOR(size_t) marks;
  PartStringMap memo;
  Value nothing; // what a failed step gives, so that its caller can go on
  const char *problem;
  bool hasSubclass;
} Machine;

static Value *malformed(Machine *machine) {
  if (!machine->problem)
    machine->problem = "is malformed";
  return &machine->nothing;
}

static MlirStringRef take(Machine *machine, uint64_t count) {
  if (count > machine->rest.length) {
    malformed(machine);
    count = 0;
  }
  MlirStringRef taken = mlirStringRefCreate(machine->rest.data, count);
  machine->rest.data += count;
  machine->rest.length -= count;
  return taken;
}

static uint64_t takeUnsigned(Machine *machine, uint64_t count) {
  MlirStringRef bytes = take(machine, count);
  uint64_t value = 0;
  for (size_t i = bytes.length; i--;)
    value = (value << 8) | (unsigned char)bytes.data[i];
  return value;
}

static Value *push(Machine *machine, Value value) {
  Value *copy = PART_NEW(machine->arena, Value, 1);
  *copy = value;
  PART_PUSH(machine->arena, &machine->stack, copy);
  return copy;
}

static Value *top(Machine *machine) {
  return machine->stack.count ? PART_LAST(&machine->stack) : malformed(machine);
}

static Value *pop(Machine *machine) {
  return machine->stack.count ? PART_POP(&machine->stack) : malformed(machine);
}

static void pushInteger(Machine *machine, uint64_t bytes, bool isSigned) {
  uint64_t value = takeUnsigned(machine, bytes);
  if (isSigned && bytes && bytes < 8 && (value >> ((bytes * 8) - 1)))
    value |= UINT64_MAX << (bytes * 8);
  push(machine,
       (Value){bytes > 8 ? Other : Integer, .integer = (int64_t)value});
}

static void pushString(Machine *machine, uint64_t lengthBytes) {
  push(machine,
       (Value){String,
               .text = take(machine, takeUnsigned(machine, lengthBytes))});
}

static void pushGlobal(Machine *machine, MlirStringRef module,
                       MlirStringRef name) {
  for (size_t i = 0; i < PART_COUNT(Allowed); ++i) {
    if (partEquals(module, Allowed[i].module) &&
        partEquals(name, Allowed[i].name)) {
      push(machine, (Value){Allowed[i].kind, .dtype = Allowed[i].dtype});
      machine->hasSubclass |= Allowed[i].kind == RebuildSubclass;
      return;
    }
  }
  // The graph says all that a subclass does with its tensors.
  if (machine->hasSubclass)
    push(machine, (Value){.kind = Inert});
  else if (!machine->problem)
    machine->problem = partFormat(
        machine->arena, "needs the Python code of %.100s.%.100s",
        partCopy(machine->arena, module), partCopy(machine->arena, name));
}

static size_t countSinceMark(Machine *machine) {
  if (machine->marks.count &&
      PART_LAST(&machine->marks) <= machine->stack.count)
    return machine->stack.count - PART_POP(&machine->marks);
  malformed(machine);
  return 0;
}

// Moves `count` values into a new tuple, or into the container below them.
static void collect(Machine *machine, Kind kind, size_t count) {
  if (count + (kind != Tuple) > machine->stack.count) {
    malformed(machine);
    return;
  }
  machine->stack.count -= count;
  Value tuple = {.kind = Tuple};
  Value *into = kind == Tuple ? &tuple : top(machine);
  if (into->kind != kind || (kind == Dict && count % 2))
    malformed(machine);
  for (size_t i = 0; i < count; ++i)
    PART_PUSH(machine->arena, &into->items,
              machine->stack.items[machine->stack.count + i]);
  if (kind == Tuple)
    push(machine, tuple);
}

// Null unless the item is there and of that kind.
static Value *itemOf(const Value *tuple, size_t index, Kind kind) {
  bool isThere = tuple->kind == Tuple && index < tuple->items.count &&
                 tuple->items.items[index]->kind == kind;
  return isThere ? tuple->items.items[index] : NULL;
}

// The id is ("storage", class, key, device, count).
static void loadStorage(Machine *machine) {
  const Value *id = pop(machine);
  const Value *type = itemOf(id, 1, StorageClass), *key = itemOf(id, 2, String);
  if (type && key)
    push(machine, (Value){Storage, type->dtype, .text = key->text});
  else
    malformed(machine);
}

static void rebuildTensor(Machine *machine, Value *arguments, bool isTyped) {
  const Value *storage = itemOf(arguments, StorageAt, Storage);
  const Value *typed =
      isTyped ? itemOf(arguments, TensorArguments, DtypeName) : storage;
  if (!storage || !typed) {
    malformed(machine);
    return;
  }
  if (arguments->items.count > (size_t)TensorArguments + isTyped)
    machine->problem = "holds a tensor that is a negated or conjugated view";
  Value *tensor =
      push(machine, (Value){Tensor, typed->dtype, .text = storage->text});
  PART_PUSH(machine->arena, &tensor->items, arguments);
}

// The arguments are a function, a class, its arguments, and the attributes.
static void rebuildSubclass(Machine *machine, const Value *arguments) {
  enum { AttributesAt = 3 };
  Value *attributes = itemOf(arguments, AttributesAt, Dict);
  Value *subclass = push(machine, (Value){.kind = Subclass});
  if (attributes)
    PART_PUSH(machine->arena, &subclass->items, attributes);
}

static void reduce(Machine *machine) {
  Value *arguments = pop(machine);
  Kind callee = pop(machine)->kind;
  if (callee == DictClass && !arguments->items.count)
    push(machine, (Value){.kind = Dict});
  else if (callee == RebuildTensor || callee == RebuildTypedTensor)
    rebuildTensor(machine, arguments, callee == RebuildTypedTensor);
  else if (callee == RebuildParameter && itemOf(arguments, 0, Tensor))
    PART_PUSH(machine->arena, &machine->stack, itemOf(arguments, 0, Tensor));
  else if (callee == RebuildSubclass)
    rebuildSubclass(machine, arguments);
  else if (callee == Inert)
    push(machine, (Value){.kind = Inert});
  else
    malformed(machine);
}

static PartMapValue *memoAt(Machine *machine, uint64_t index) {
  return partStringMapAt(machine->arena, &machine->memo, PART_KEY(index));
}

static void recall(Machine *machine, uint64_t index) {
  Value *value = memoAt(machine, index)->pointer;
  PART_PUSH(machine->arena, &machine->stack,
            value ? value : malformed(machine));
}

// Python's pickletools module documents these.
enum Opcode {
  Mark = '(',
  EmptyTuple = ')',
  Stop = '.',
  BinFloat = 'G',
  BinInt = 'J',
  BinInt1 = 'K',
  BinInt2 = 'M',
  None = 'N',
  BinPersId = 'Q',
  Reduce = 'R',
  BinUnicode = 'X',
  EmptyList = ']',
  Append = 'a',
  Build = 'b',
  Global = 'c',
  Appends = 'e',
  BinGet = 'h',
  LongBinGet = 'j',
  BinPut = 'q',
  LongBinPut = 'r',
  SetItem = 's',
  MarkedTuple = 't',
  SetItems = 'u',
  EmptyDict = '}',
  Proto = 0x80,
  NewObject,
  Tuple1 = 0x85,
  Tuple2,
  Tuple3,
  NewTrue,
  NewFalse,
  Long1,
  ShortBinUnicode = 0x8C,
  StackGlobal = 0x93,
  Memoize,
  Frame,
};

static bool pushConstant(Machine *machine, uint64_t opcode) {
  if (opcode == BinInt1 || opcode == BinInt2)
    pushInteger(machine, opcode == BinInt1 ? 1 : 2, false);
  else if (opcode == BinInt || opcode == Long1)
    pushInteger(machine, opcode == BinInt ? 4 : takeUnsigned(machine, 1), true);
  else if (opcode == BinUnicode || opcode == ShortBinUnicode)
    pushString(machine, opcode == BinUnicode ? 4 : 1);
  else if (opcode == EmptyDict || opcode == EmptyList)
    push(machine, (Value){.kind = opcode == EmptyDict ? Dict : List});
  else if (opcode == None || opcode == NewTrue || opcode == NewFalse)
    push(machine, (Value){.kind = Other});
  else if (opcode == BinFloat)
    push(machine, (Value){Other, .text = take(machine, sizeof(double))});
  else
    return false;
  return true;
}

static bool fillContainer(Machine *machine, uint64_t opcode) {
  if (opcode == Mark)
    PART_PUSH(machine->arena, &machine->marks, machine->stack.count);
  else if (opcode == EmptyTuple || opcode == MarkedTuple)
    collect(machine, Tuple, opcode == EmptyTuple ? 0 : countSinceMark(machine));
  else if (opcode >= Tuple1 && opcode <= Tuple3)
    collect(machine, Tuple, opcode - Tuple1 + 1);
  else if (opcode == Append || opcode == Appends)
    collect(machine, List, opcode == Append ? 1 : countSinceMark(machine));
  else if (opcode == SetItem || opcode == SetItems)
    collect(machine, Dict, opcode == SetItem ? 2 : countSinceMark(machine));
  else
    return false;
  return true;
}

static void execute(Machine *machine, uint64_t opcode) {
  if (opcode == Proto || opcode == Frame) {
    take(machine, opcode == Proto ? 1 : 8);
  } else if (opcode == BinPut || opcode == LongBinPut || opcode == Memoize) {
    uint64_t index = opcode == Memoize
                         ? machine->memo.count
                         : takeUnsigned(machine, opcode == BinPut ? 1 : 4);
    memoAt(machine, index)->pointer = top(machine);
  } else if (opcode == BinGet || opcode == LongBinGet) {
    recall(machine, takeUnsigned(machine, opcode == BinGet ? 1 : 4));
  } else if (opcode == Global) {
    MlirStringRef module = partSplit(&machine->rest, '\n');
    pushGlobal(machine, module, partSplit(&machine->rest, '\n'));
  } else if (opcode == StackGlobal) {
    MlirStringRef name = pop(machine)->text;
    pushGlobal(machine, pop(machine)->text, name);
  } else if (opcode == BinPersId) {
    loadStorage(machine);
  } else if (opcode == Reduce || opcode == NewObject) {
    reduce(machine);
  } else if (opcode == Build) { // sets the `_metadata` of a state dict
    pop(machine);
    if (top(machine)->kind != Dict && top(machine)->kind != Inert)
      malformed(machine);
  } else if (!pushConstant(machine, opcode) &&
             !fillContainer(machine, opcode)) {
    malformed(machine);
  }
}

// What is in a dictionary or a subclass is named after it, with a dot.
// NOLINTNEXTLINE(misc-no-recursion): at most `depth` deep.
static void addTensors(Machine *machine, MlirStringRef name, const Value *value,
                       int depth, size_t *budget, PartPickledTensors *out) {
  if (value->kind == Tensor)
    PART_PUSH(machine->arena, out,
              (PartPickledTensor){name, value->text, value->dtype,
                                  value->items.items[0]});
  if (value->kind == Subclass && value->items.count)
    value = value->items.items[0];
  else if (name.length)
    return;
  for (size_t i = 0;
       value->kind == Dict && depth && *budget && i < value->items.count;
       i += 2) {
    MlirStringRef key = value->items.items[i]->text;
    --*budget;
    if (value->items.items[i]->kind != String || !key.length)
      continue;
    if (name.length + key.length > LongestName)
      continue;
    if (name.length)
      key = partRef(partFormat(machine->arena, "%.*s.%.*s", PART_SLICE(name),
                               PART_SLICE(key)));
    addTensors(machine, key, value->items.items[i + 1], depth - 1, budget, out);
  }
}

const char *partPickleRead(PartArena *arena, MlirStringRef bytes,
                           PartPickledTensors *out) {
  Machine machine = {.arena = arena, .rest = bytes};
  for (size_t steps = 0; !machine.problem; ++steps) {
    uint64_t opcode = takeUnsigned(&machine, 1);
    if (opcode == Stop)
      break;
    if (steps == MostSteps)
      return "has more than four million steps";
    execute(&machine, opcode);
  }
  const Value *root = top(&machine);
  if (machine.problem)
    return machine.problem;
  // A pickle may hold one dictionary many times over.
  size_t budget = bytes.length;
  addTensors(&machine, partRef(""), root, DeepestSubclass, &budget, out);
  return NULL;
}

static bool readExtent(const Value *tuple, size_t index, int64_t *out) {
  const Value *item = itemOf(tuple, index, Integer);
  *out = item ? item->integer : -1;
  return *out >= 0;
}

bool partPickledLayout(const PartPickledTensor *tensor, PartLayout *out) {
  const Value *sizes = itemOf(tensor->arguments, SizesAt, Tuple);
  const Value *strides = itemOf(tensor->arguments, StridesAt, Tuple);
  if (!sizes || !strides || sizes->items.count > PartMaxRank ||
      sizes->items.count != strides->items.count)
    return false;
  out->dtype = tensor->dtype;
  out->rank = (int)sizes->items.count;
  for (size_t i = 0; i < sizes->items.count; ++i)
    if (!readExtent(sizes, i, &out->sizes[i]) ||
        !readExtent(strides, i, &out->strides[i]))
      return false;
  return readExtent(tensor->arguments, OffsetAt, &out->offset);
}
