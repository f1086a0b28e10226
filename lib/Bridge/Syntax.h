// Parses and prints an op from a one-line description of its syntax.
//
// Words, punctuation and spaces stand for themselves. A space is dropped if the
// directive after it prints nothing. These are the directives:
//
//   <operand> <operands>   one operand; all that are left
//   <operands/2>           half of all operands
//   <operand:!t>           likewise, of a type that is not written
//   <operand:implied>      one whose type the dialect derives from the result
//   <types>                the types of the other operands since the last
//                          <types>; <:types> leads with `:` if there are any
//   <results>              the result types; <result:!t> is one not written
//   <signature>            `types -> results`, less the part that is empty
//   <arrow>                `-> (results)`
//   <function>             `(types) -> results`
//   <$name>                an attribute; :i1, :i64 and :f64 leave out its type,
//                          :typed keeps it, and :map is an affine map
//   <attrs>                the other attributes
//   <region> <regions>     one region; all of them
#ifndef PART_BRIDGE_SYNTAX_H
#define PART_BRIDGE_SYNTAX_H

#include "Bridge/Bridge.h"

#include "mlir/IR/OpImplementation.h"

namespace part {
mlir::ParseResult parseWithSyntax(llvm::StringRef syntax,
                                  const PartDialectSpec &dialect,
                                  mlir::OpAsmParser &parser,
                                  mlir::OperationState &state);
void printWithSyntax(llvm::StringRef syntax, mlir::Operation *op,
                     mlir::OpAsmPrinter &printer);
} // namespace part

#endif
