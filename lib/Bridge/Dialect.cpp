// A dialect whose ops come from a PartDialectSpec and whose types are opaque.
// Described ops are registered, so that upstream's passes can erase dead ones
// and know the terminators. Their attributes are stored as TableGen would store
// them, which makes the generic form and the bytecode those of the real
// dialect.
#include "Bridge/Syntax.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Transforms/InliningUtils.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace {
using Properties = std::array<Attribute, PartMaxOpAttributes>;
using ErrorFn = function_ref<InFlightDiagnostic()>;

struct Inliner : DialectInlinerInterface {
  using DialectInlinerInterface::DialectInlinerInterface;
  bool isLegalToInline(Region *, Region *, bool, IRMapping &) const final {
    return true;
  }
  bool isLegalToInline(Operation *, Region *, bool, IRMapping &) const final {
    return true;
  }
};

bool skipToken(AsmParser &parser) {
  using Take = ParseResult (AsmParser::*)();
  for (Take take :
       {&AsmParser::parseOptionalLess, &AsmParser::parseOptionalGreater,
        &AsmParser::parseOptionalLSquare, &AsmParser::parseOptionalRSquare,
        &AsmParser::parseOptionalComma, &AsmParser::parseOptionalQuestion,
        &AsmParser::parseOptionalStar})
    if (succeeded((parser.*take)()))
      return true;
  StringRef word;
  APInt number;
  return succeeded(parser.parseOptionalKeyword(&word)) ||
         parser.parseOptionalInteger(number).has_value();
}

// The text of a type with the aliases of attributes spelt out. Only the parser
// knows them, so it is taken to each.
std::optional<std::string> withoutAliases(DialectAsmParser &parser) {
  StringRef rest = parser.getFullSymbolSpec();
  std::string text;
  auto passed = [&] {
    return static_cast<size_t>(parser.getCurrentLocation().getPointer() -
                               rest.data());
  };
  while (rest.contains('#') && !rest.contains("#sparse_tensor.") &&
         passed() < rest.size()) {
    if (rest[passed()] != '#') {
      if (!skipToken(parser))
        break;
      continue;
    }
    text += rest.take_front(passed());
    Attribute value;
    if (parser.parseAttribute(value))
      return std::nullopt;
    llvm::raw_string_ostream stream(text);
    stream << value;
    rest = rest.substr(passed());
  }
  return text + rest.str();
}

class StandInDialect : public Dialect {
public:
  StandInDialect(MLIRContext *context, const PartDialectSpec &spec);

  static const PartDialectSpec &specOf(Operation *op) {
    return static_cast<StandInDialect *>(op->getDialect())->spec;
  }

  Type parseType(DialectAsmParser &parser) const override {
    std::string text;
    auto append = [](MlirStringRef more, void *to) {
      static_cast<std::string *>(to)->append(more.data, more.length);
    };
    std::optional<std::string> written = withoutAliases(parser);
    if (!written)
      return {};
    const char *problem =
        spec.spellType
            ? spec.spellType(wrap(StringRef(*written)), append, &text)
            : "this dialect has no types";
    if (!problem)
      return OpaqueType::get(StringAttr::get(getContext(), spec.name), text);
    parser.emitError(parser.getNameLoc()) << "invalid type: " << problem;
    return {};
  }

  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override {
    return ParseOpHook(parseUnknownOp);
  }

  llvm::unique_function<void(Operation *, OpAsmPrinter &)>
  getOperationPrinter(Operation *op) const override {
    const char *syntax = spec.fallbackSyntax;
    bool needsQuotes = llvm::any_of(op->getName().getStringRef(), [](char c) {
      return !llvm::isAlnum(c) && !StringRef("_.$").contains(c);
    });
    // The real dialect's form of this op may have no place for attributes.
    if (needsQuotes || !op->getAttrs().empty() || op->getNumRegions() ||
        op->getNumSuccessors() || op->getPropertiesAsAttribute())
      return nullptr;
    return [syntax](Operation *op, OpAsmPrinter &printer) {
      part::printWithSyntax(syntax, op, printer);
    };
  }

  const PartDialectSpec &spec;

private:
  static ParseResult parseUnknownOp(OpAsmParser &parser,
                                    OperationState &state) {
    const PartDialectSpec &spec =
        static_cast<StandInDialect *>(state.name.getDialect())->spec;
    return part::parseWithSyntax(spec.fallbackSyntax, spec, parser, state);
  }

  TypeIDAllocator opIds;
};

struct Effects : MemoryEffectOpInterface::FallbackModel<Effects> {
  static void getEffects(Operation *op,
                         SmallVectorImpl<MemoryEffects::EffectInstance> &out) {
    PartEffect effect = StandInDialect::specOf(op).effectOf(wrap(op));
    if (effect != PartEffectNone)
      out.emplace_back(MemoryEffects::Read::get());
    if (effect == PartEffectAny)
      out.emplace_back(MemoryEffects::Write::get());
  }
};

struct ResultNames : OpAsmOpInterface::FallbackModel<ResultNames> {
  static void getAsmResultNames(Operation *op, OpAsmSetValueNameFn setName) {
    std::array<char, 48> name{};
    if (auto nameResult = StandInDialect::specOf(op).nameResult)
      nameResult(wrap(op), name.data(), name.size());
    if (name[0])
      setName(op->getResult(0), name.data());
  }
  static void getAsmBlockArgumentNames(Operation *, Region &,
                                       OpAsmSetValueNameFn) {}
  static void getAsmBlockNames(Operation *, OpAsmSetBlockNameFn) {}
  static StringRef getDefaultDialect() { return ""; }
};

struct Bytecode : BytecodeOpInterface::FallbackModel<Bytecode> {
  static LogicalResult readProperties(DialectBytecodeReader &reader,
                                      OperationState &state) {
    if (state.name.getAttributeNames().empty())
      return reader.emitError()
             << "cannot read the attributes of '" << state.name
             << "' from bytecode; save the module as text";
    for (StringAttr name : state.name.getAttributeNames()) {
      Attribute value;
      if (failed(reader.readAttribute(value)))
        return failure();
      state.addAttribute(name, value);
    }
    return success();
  }
  static void writeProperties(Operation *op, DialectBytecodeWriter &writer) {
    for (StringAttr name : op->getName().getAttributeNames())
      writer.writeAttribute(op->getAttr(name));
  }
};

class DescribedOp : public OperationName::Impl {
public:
  DescribedOp(StandInDialect *owner, TypeID id, const PartOpSpec &spec)
      : Impl(spec.name, owner, id, {}), spec(spec) {
    if (!spec.hasEffectsOfItsRegions)
      interfaceMap.insertModels<Effects>();
    if (spec.operands == 0 && spec.results == 1)
      interfaceMap.insertModels<ResultNames>();
    interfaceMap.insertModels<Bytecode>();
  }

  bool hasTrait(TypeID trait) final {
    if (trait == TypeID::get<OpTrait::IsTerminator>())
      return spec.terminates;
    return spec.hasEffectsOfItsRegions &&
           trait == TypeID::get<OpTrait::HasRecursiveMemoryEffects>();
  }

  OperationName::ParseAssemblyFn getParseAssemblyFn() final {
    return [this](OpAsmParser &parser, OperationState &state) -> ParseResult {
      if (!spec.syntax)
        return parser.emitError(parser.getNameLoc(),
                                spec.refusal ? spec.refusal
                                             : "has no custom form");
      return part::parseWithSyntax(spec.syntax,
                                   static_cast<StandInDialect *>(dialect)->spec,
                                   parser, state);
    };
  }

  void printAssembly(Operation *op, OpAsmPrinter &printer, StringRef) final {
    if (!spec.syntax)
      return printer.printGenericOp(op);
    printer << getName().getValue();
    part::printWithSyntax(spec.syntax, op, printer);
  }

  LogicalResult verifyInvariants(Operation *op) final {
    if (spec.refusal)
      return emitError(op->getLoc())
             << "'" << op->getName() << "' " << spec.refusal;
    auto hasCount = [op](int wanted, unsigned actual, const char *what) {
      if (wanted == PartAnyCount || actual == static_cast<unsigned>(wanted))
        return true;
      emitError(op->getLoc()) << "'" << op->getName() << "' needs " << wanted
                              << " " << what << ", but has " << actual;
      return false;
    };
    if (!hasCount(spec.operands, op->getNumOperands(), "operands") ||
        !hasCount(spec.results, op->getNumResults(), "results") ||
        !hasCount(spec.regions, op->getNumRegions(), "regions") ||
        !hasCount(0, op->getNumSuccessors(), "successors"))
      return failure();
    for (size_t i = 0; i < attributeNames.size(); ++i)
      if (!stored(op->getPropertiesStorage())[i])
        return op->emitOpError("needs the attribute ") << attributeNames[i];
    if (spec.terminates &&
        (op != &op->getBlock()->back() ||
         op->getParentOp()->getName().getStringRef() != spec.terminates))
      return op->emitOpError("must end a region of '")
             << spec.terminates << "'";
    return success();
  }

  LogicalResult verifyRegionInvariants(Operation *op) final {
    return success(!spec.verify || spec.verify(wrap(op)));
  }

  int getOpPropertyByteSize() final {
    return spec.attributes[0] ? sizeof(Properties) : 0;
  }

  std::optional<Attribute> getInherentAttr(Operation *op,
                                           StringRef name) final {
    if (Attribute *slot = find(op->getPropertiesStorage(), name))
      return *slot;
    return std::nullopt;
  }

  void setInherentAttr(Operation *op, StringAttr name, Attribute value) final {
    if (Attribute *slot = find(op->getPropertiesStorage(), name))
      *slot = value;
  }

  void populateInherentAttrs(Operation *op, NamedAttrList &list) final {
    for (size_t i = 0; i < attributeNames.size(); ++i)
      if (Attribute value = stored(op->getPropertiesStorage())[i])
        list.append(attributeNames[i], value);
  }

  LogicalResult setPropertiesFromAttr(OperationName, OpaqueProperties storage,
                                      Attribute given, ErrorFn error) final {
    if (spec.refusal)
      return error() << spec.refusal;
    auto entries = dyn_cast<DictionaryAttr>(given);
    if (!entries)
      return error() << "expected a dictionary";
    for (NamedAttribute entry : entries) {
      Attribute *slot = find(storage, entry.getName());
      if (!slot)
        return error() << "unknown property " << entry.getName();
      *slot = entry.getValue();
    }
    return success();
  }

  Attribute getPropertiesAsAttr(Operation *op) final {
    NamedAttrList list;
    populateInherentAttrs(op, list);
    return list.empty() ? Attribute() : list.getDictionary(op->getContext());
  }

  void initProperties(OperationName, OpaqueProperties storage,
                      OpaqueProperties initial) final {
    if (storage)
      new (&stored(storage))
          Properties(initial ? stored(initial) : Properties());
  }

  void copyProperties(OpaqueProperties to, OpaqueProperties from) final {
    if (to)
      stored(to) = stored(from);
  }

  bool compareProperties(OpaqueProperties a, OpaqueProperties b) final {
    return !a || stored(a) == stored(b);
  }

  llvm::hash_code hashProperties(OpaqueProperties storage) final {
    return storage ? llvm::hash_combine_range(stored(storage))
                   : llvm::hash_code(0);
  }

  LogicalResult foldHook(Operation *, ArrayRef<Attribute>,
                         SmallVectorImpl<OpFoldResult> &) final {
    return failure();
  }
  LogicalResult verifyInherentAttrs(OperationName, NamedAttrList &,
                                    ErrorFn) final {
    return success();
  }
  void getCanonicalizationPatterns(RewritePatternSet &, MLIRContext *) final {}
  void populateDefaultAttrs(const OperationName &, NamedAttrList &) final {}
  void populateDefaultProperties(OperationName, OpaqueProperties) final {}
  void deleteProperties(OpaqueProperties) final {}

private:
  static Properties &stored(OpaqueProperties storage) {
    return *storage.as<Properties *>();
  }

  Attribute *find(OpaqueProperties storage, StringRef name) {
    for (size_t i = 0; i < attributeNames.size(); ++i)
      if (attributeNames[i].getValue() == name)
        return &stored(storage)[i];
    return nullptr;
  }

  PartOpSpec spec;
};

StandInDialect::StandInDialect(MLIRContext *context,
                               const PartDialectSpec &spec)
    : Dialect(spec.name, context, TypeID::getFromOpaquePointer(&spec)),
      spec(spec) {
  allowUnknownOperations();
  allowUnknownTypes();
  addInterfaces<Inliner>();
  PartOpSpec op;
  for (size_t i = 0; spec.describeOp(i, &op); ++i) {
    SmallVector<StringRef, PartMaxOpAttributes> attributes;
    for (const char *name : op.attributes)
      if (name)
        attributes.push_back(name);
    RegisteredOperationName::insert(
        std::make_unique<DescribedOp>(this, opIds.allocate(), op), attributes);
  }
}
} // namespace

void partBridgeInsertDialect(MlirDialectRegistry registry,
                             const PartDialectSpec *spec) {
  if (unwrap(registry)->getDialectAllocator(spec->name))
    return;
  TypeID id = TypeID::getFromOpaquePointer(spec);
  unwrap(registry)->insert(id, spec->name, [=](MLIRContext *context) {
    return context->getOrLoadDialect(spec->name, id, [=] {
      return std::make_unique<StandInDialect>(context, *spec);
    });
  });
}
