#include "Bridge/Syntax.h"

#include "mlir/CAPI/IR.h"
#include "mlir/IR/Builders.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;

namespace {
// One directive, word, punctuation mark or space of a description.
struct Piece {
  StringRef text;
  StringRef detail; // of a directive: what follows its colon
  bool isDirective = false;
};

Piece takePiece(StringRef &syntax) {
  if (syntax.consume_front("<")) {
    auto [body, rest] = syntax.split('>');
    syntax = rest;
    size_t colon = std::min(body.find(':', 1), body.size());
    return {body.take_front(colon), body.substr(colon + 1), true};
  }
  size_t length = syntax.starts_with("->") ? 2 : 1;
  while (llvm::isAlpha(syntax[0]) && length < syntax.size() &&
         (llvm::isAlpha(syntax[length]) || syntax[length] == '_'))
    ++length;
  Piece piece{syntax.take_front(length), {}, false};
  syntax = syntax.drop_front(length);
  return piece;
}

class Reader {
public:
  Reader(const PartDialectSpec &dialect, OpAsmParser &parser,
         OperationState &state)
      : dialect(dialect), parser(parser), state(state) {}

  ParseResult read(StringRef syntax) {
    while (!syntax.empty()) {
      Piece piece = takePiece(syntax);
      if (piece.isDirective ? readDirective(piece) : readLiteral(piece.text))
        return failure();
    }
    if (hasImpliedOperand && !state.types.empty())
      types[0] = unwrap(dialect.impliedOperandType(wrap(state.types[0])));
    if (llvm::is_contained(types, Type()))
      return parser.emitError(parser.getNameLoc(), "has a wrong result type");
    return parser.resolveOperands(operands, types, parser.getNameLoc(),
                                  state.operands);
  }

private:
  ParseResult readLiteral(StringRef text) {
    using Take = ParseResult (AsmParser::*)();
    static constexpr std::pair<char, Take> Marks[] = {
        {',', &AsmParser::parseComma},   {':', &AsmParser::parseColon},
        {'=', &AsmParser::parseEqual},   {'-', &AsmParser::parseArrow},
        {'(', &AsmParser::parseLParen},  {')', &AsmParser::parseRParen},
        {'[', &AsmParser::parseLSquare}, {']', &AsmParser::parseRSquare},
        {'{', &AsmParser::parseLBrace},  {'}', &AsmParser::parseRBrace}};
    for (auto [mark, take] : Marks)
      if (text[0] == mark)
        return (parser.*take)();
    return text == " " ? ParseResult(success()) : parser.parseKeyword(text);
  }

  ParseResult readDirective(const Piece &piece) {
    StringRef name = piece.text;
    if (name.starts_with("operand"))
      return readOperands(name == "operand", piece.detail);
    if (name == "attrs")
      return parser.parseOptionalAttrDict(state.attributes);
    if (name == "signature") {
      if (!operands.empty() && readOperandTypes())
        return failure();
      bool hasResults =
          operands.empty() || succeeded(parser.parseOptionalArrow());
      return hasResults ? readResults() : ParseResult(success());
    }
    if (name.consume_front("$"))
      return readAttribute(name, piece.detail);
    if (name == "result")
      return parser.addTypeToList(unwrittenType(piece.detail), state.types);
    if (name == "results")
      return readResults();
    if (name == "arrow")
      return parser.parseArrowTypeList(state.types);
    if (name == "function")
      return readFunctionType();
    if (name == "types")
      return readOperandTypes();
    if (name == ":types")
      return failure(!untyped.empty() &&
                     (parser.parseColon() || readOperandTypes()));
    return name == "region" ? parser.parseRegion(*state.addRegion())
                            : readRegions();
  }

  // `!dialect.name` is opaque in a stand-in dialect; `iN` and `f64` are not.
  Type unwrittenType(StringRef text) {
    Builder &builder = parser.getBuilder();
    if (text.consume_front("!")) {
      auto [owner, name] = text.split('.');
      parser.getContext()->getOrLoadDialect(owner);
      return OpaqueType::get(builder.getStringAttr(owner), name);
    }
    if (text == "f64")
      return builder.getF64Type();
    return builder.getIntegerType(text == "i1" ? 1 : 64);
  }

  ParseResult readOperands(bool justOne, StringRef type) {
    SmallVector<OpAsmParser::UnresolvedOperand> read(justOne);
    if (justOne ? parser.parseOperand(read[0]) : parser.parseOperandList(read))
      return failure();
    hasImpliedOperand |= type == "implied";
    for (const OpAsmParser::UnresolvedOperand &operand : read) {
      if (type.empty())
        untyped.push_back(operands.size());
      operands.push_back(operand);
      types.push_back(type.empty() || type == "implied" ? Type()
                                                        : unwrittenType(type));
    }
    return success();
  }

  ParseResult assignTypes(ArrayRef<Type> written) {
    if (written.size() != untyped.size())
      return parser.emitError(parser.getNameLoc())
             << "has " << untyped.size() << " operands but " << written.size()
             << " operand types";
    for (auto [index, type] : llvm::zip(untyped, written))
      types[index] = type;
    untyped.clear();
    return success();
  }

  ParseResult readOperandTypes() {
    SmallVector<Type, 8> written;
    return failure((!untyped.empty() && parser.parseTypeList(written)) ||
                   assignTypes(written));
  }

  ParseResult readResults() {
    return parser.getNumResults() ? parser.parseTypeList(state.types)
                                  : ParseResult(success());
  }

  ParseResult readFunctionType() {
    FunctionType type;
    if (parser.parseType(type))
      return failure();
    state.addTypes(type.getResults());
    return assignTypes(type.getInputs());
  }

  ParseResult readAttribute(StringRef name, StringRef kind) {
    Type type;
    if (kind.empty())
      type = parser.getBuilder().getNoneType();
    else if (kind == "i1" || kind == "i64" || kind == "f64")
      type = unwrittenType(kind);
    Attribute value;
    return parser.parseAttribute(value, type, name, state.attributes);
  }

  ParseResult readRegions() {
    std::unique_ptr<Region> region;
    OptionalParseResult first = parser.parseOptionalRegion(region);
    if (!first.has_value() || failed(*first))
      return failure(first.has_value());
    state.addRegion(std::move(region));
    while (succeeded(parser.parseOptionalComma()))
      if (parser.parseRegion(*state.addRegion()))
        return failure();
    return success();
  }

  const PartDialectSpec &dialect;
  OpAsmParser &parser;
  OperationState &state;
  SmallVector<OpAsmParser::UnresolvedOperand, 8> operands;
  SmallVector<Type, 8> types;
  SmallVector<size_t, 8> untyped;
  bool hasImpliedOperand = false;
};

class Writer {
public:
  Writer(Operation *op, OpAsmPrinter &printer) : op(op), printer(printer) {}

  void write(StringRef syntax) {
    while (!syntax.empty()) {
      Piece piece = takePiece(syntax);
      if (piece.isDirective) {
        writeDirective(piece);
        owesSpace = false;
      } else if (piece.text == " ") {
        owesSpace = true;
      } else {
        out() << piece.text;
      }
    }
  }

private:
  OpAsmPrinter &out() {
    if (std::exchange(owesSpace, false))
      printer << ' ';
    return printer;
  }

  template <typename Range> void writeList(const Range &range) {
    if (!range.empty())
      llvm::interleaveComma(range, out());
  }

  void writeDirective(const Piece &piece) {
    StringRef name = piece.text;
    if (name.starts_with("operand"))
      return writeOperands(name, piece.detail.empty());
    if (name == "attrs")
      return printer.printOptionalAttrDict(
          op->getRawDictionaryAttrs().getValue());
    if (name.consume_front("$"))
      return writeAttribute(op->getAttr(name), piece.detail);
    if (name == "results")
      return writeList(op->getResultTypes());
    if (name == "function")
      return out().printFunctionalType(untyped, op->getResultTypes());
    if (name.starts_with("region"))
      return writeRegions(name == "region" ? nextRegion + 1
                                           : op->getNumRegions());
    if (name == "arrow")
      out() << "-> (" << op->getResultTypes() << ")";
    if (name == "arrow" || name == "result")
      return;
    if (name == ":types" && !untyped.empty())
      out() << ": ";
    writeList(untyped);
    if (name == "signature") {
      if (!untyped.empty() && op->getNumResults())
        printer << " -> ";
      writeList(op->getResultTypes());
    }
    untyped.clear();
  }

  void writeOperands(StringRef how, bool needTypes) {
    OperandRange range = op->getOperands().drop_front(nextOperand);
    if (how != "operands")
      range = range.take_front(how == "operand" ? 1 : op->getNumOperands() / 2);
    nextOperand += range.size();
    writeList(range);
    if (needTypes)
      llvm::append_range(untyped, range.getTypes());
  }

  void writeAttribute(Attribute value, StringRef kind) {
    if (kind == "map")
      out() << "affine_map<" << cast<AffineMapAttr>(value).getValue() << ">";
    else if (kind == "typed")
      out().printAttribute(value);
    else
      out().printAttributeWithoutType(value);
  }

  void writeRegions(unsigned end) {
    for (unsigned first = nextRegion; nextRegion < end; ++nextRegion) {
      out() << (nextRegion == first ? "" : ", ");
      printer.printRegion(op->getRegion(nextRegion));
    }
  }

  Operation *op;
  OpAsmPrinter &printer;
  SmallVector<Type, 8> untyped;
  size_t nextOperand = 0;
  unsigned nextRegion = 0;
  bool owesSpace = false;
};
} // namespace

ParseResult part::parseWithSyntax(StringRef syntax,
                                  const PartDialectSpec &dialect,
                                  OpAsmParser &parser, OperationState &state) {
  return Reader(dialect, parser, state).read(syntax);
}

void part::printWithSyntax(StringRef syntax, Operation *op,
                           OpAsmPrinter &printer) {
  Writer(op, printer).write(syntax);
}
