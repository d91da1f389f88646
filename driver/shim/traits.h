// Traits, as every part of the process knows them. The shim asks for a trait only through these.
//
// MLIR derives a trait's id from its name, which GCC and Clang spell differently, and keeps it in a variable that a process
// normally shares. But a library that rustc links has a hidden copy, so the host's variable is looked up too.

#pragma once

#include "mlir/IR/OpDefinition.h"
#include "mlir/IR/SymbolTable.h"

#include <dlfcn.h>

template <template <typename> class Trait> struct SharedTrait {
  explicit SharedTrait(const std::string &name) {
    std::string variable = "_ZZN4mlir6detail14TypeIDResolverINS_7OpTrait" + std::to_string(name.size()) + name +
                           "IZNS_6TypeID3getIS3_EES4_vE5EmptyEEvE13resolveTypeIDEvE2id";
    hosts = static_cast<const mlir::TypeID *>(dlsym(RTLD_DEFAULT, variable.c_str()));
  }

  bool is(mlir::TypeID id) const { return id == mlir::TypeID::get<Trait>() || (hosts && id == *hosts); }

  // If the op has the trait, the first question makes the host fill its variable.
  bool on(mlir::Operation *op) const { return op->hasTrait<Trait>() || (hosts && op->getName().hasTrait(*hosts)); }

  const mlir::TypeID *hosts;
};

inline const SharedTrait<mlir::OpTrait::ConstantLike> constantTrait("ConstantLike");
inline const SharedTrait<mlir::OpTrait::IsIsolatedFromAbove> isolatedTrait("IsIsolatedFromAbove");
inline const SharedTrait<mlir::OpTrait::IsTerminator> terminatorTrait("IsTerminator");
inline const SharedTrait<mlir::OpTrait::SymbolTable> symbolTableTrait("SymbolTable");
