// This header precedes all C++. MLIR identifies a trait by its name as the
// compiler spells it, and GCC and Clang differ. So each trait that the bridge
// asks about gets the spelling of the compiler that built libMLIR.
#ifndef PART_BRIDGE_TRAITS_H
#define PART_BRIDGE_TRAITS_H

#include "mlir/Support/TypeID.h"

#ifdef PART_MLIR_BUILT_BY_CLANG
#define PART_TRAIT_NAME(Trait) "mlir::OpTrait::" #Trait "<Empty>"
#else
#define PART_TRAIT_NAME(Trait)                                                 \
  "mlir::OpTrait::" #Trait "<mlir::TypeID::get<mlir::OpTrait::" #Trait         \
  ">()::Empty>"
#endif

namespace part {
struct TraitRegistry : mlir::detail::FallbackTypeIDResolver {
  using FallbackTypeIDResolver::registerImplicitTypeID;
};
} // namespace part

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is declared.
#define PART_SHARE_TRAIT(Trait)                                                \
  namespace OpTrait {                                                          \
  template <typename> class Trait;                                             \
  }                                                                            \
  template <> inline TypeID TypeID::get<OpTrait::Trait>() {                    \
    static const TypeID id =                                                   \
        part::TraitRegistry::registerImplicitTypeID(PART_TRAIT_NAME(Trait));   \
    return id;                                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

namespace mlir {
PART_SHARE_TRAIT(ConstantLike)
PART_SHARE_TRAIT(HasRecursiveMemoryEffects)
PART_SHARE_TRAIT(IsIsolatedFromAbove)
PART_SHARE_TRAIT(IsTerminator)
PART_SHARE_TRAIT(NoTerminator)
PART_SHARE_TRAIT(SymbolTable)
} // namespace mlir

#endif
