// The traits that an op of a declared dialect can have in MLIR's eyes: schema's NATIVE_TRAITS and a few more.

#pragma once

#include "traits.h"

#include "mlir/Dialect/Traits.h"
#include "mlir/IR/RegionKindInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace {

using namespace mlir;

struct NativeTrait {
  StringRef name;
  // Null if MLIR's passes aren't told. They would take most traits as a promise of interfaces that only C++ has.
  bool (*is)(TypeID);
  LogicalResult (*verify)(Operation *);
  // Runs once the ops inside are verified.
  LogicalResult (*verifyRegions)(Operation *);
};

LogicalResult verifySymbol(Operation *op) {
  // Whether the name is optional is for its declaration to say.
  if (!op->getAttr(SymbolTable::getSymbolAttrName()))
    return success();
  if (failed(detail::verifySymbol(op)))
    return failure();
  if (op->getNumResults() != 0)
    return op->emitOpError("symbols must not have results");
  Operation *parent = op->getParentOp();
  if (parent && parent->isRegistered() && !symbolTableTrait.on(parent))
    return op->emitOpError("symbol's parent must have the SymbolTable trait");
  return success();
}

#define SEEN(Name)                                                                                                     \
  #Name, [](TypeID id) {                                                                                               \
    static const SharedTrait<OpTrait::Name> trait(#Name);                                                              \
    return trait.is(id);                                                                                               \
  }
#define VERIFIED(Name) #Name, nullptr, OpTrait::impl::verify##Name
const NativeTrait nativeTraits[] = {
    {SEEN(AffineScope)},
    {SEEN(AutomaticAllocationScope)},
    {SEEN(ConstantLike)},
    {SEEN(HasOnlyGraphRegion)},
    {SEEN(HasRecursiveMemoryEffects)},
    {SEEN(IsCommutative)},
    {SEEN(IsIsolatedFromAbove), nullptr, OpTrait::impl::verifyIsIsolatedFromAbove},
    {SEEN(IsTerminator), OpTrait::impl::verifyIsTerminator},
    {SEEN(NoTerminator)},
    {SEEN(SingleBlock)},
    {SEEN(SymbolTable), nullptr, detail::verifySymbolTable},
    {VERIFIED(Elementwise)},
    {VERIFIED(NoRegionArguments)},
    {VERIFIED(OperandsAreFloatLike)},
    {VERIFIED(OperandsAreSignlessIntegerLike)},
    {VERIFIED(ResultsAreBoolLike)},
    {VERIFIED(ResultsAreFloatLike)},
    {VERIFIED(ResultsAreSignlessIntegerLike)},
    {VERIFIED(SameOperandsAndResultElementType)},
    {VERIFIED(SameOperandsAndResultRank)},
    {VERIFIED(SameOperandsAndResultShape)},
    {VERIFIED(SameOperandsAndResultType)},
    {VERIFIED(SameOperandsElementType)},
    {VERIFIED(SameOperandsShape)},
    {VERIFIED(SameTypeOperands)},
    {"RegionKindInterface"},
    {"ResultsBroadcastableShape", nullptr, OpTrait::impl::verifyCompatibleOperandBroadcast},
    {"SymbolOpInterface", nullptr, verifySymbol},
};
#undef SEEN
#undef VERIFIED

// Without HasOnlyGraphRegion only C++ knows which regions are graphs, so they have neither kind's restrictions.
template <bool always> struct GraphRegions : RegionKindInterface::FallbackModel<GraphRegions<always>> {
  static RegionKind getRegionKind(unsigned) { return always ? RegionKind::Graph : RegionKind::SSACFG; }
  static bool hasSSADominance(unsigned) { return false; }
};

} // namespace
