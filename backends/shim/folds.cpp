// Keeps MLIR to the folders and canonicalization patterns that the pipelines trust.

#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

namespace downhaul {

// Stands for an op without side effects. MLIR can move, merge and erase it, but knows nothing that would fold it.
class SealedOp : public Op<SealedOp, OpTrait::VariadicOperands, OpTrait::VariadicResults, OpTrait::ZeroRegions,
                           MemoryEffectOpInterface::Trait> {
public:
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SealedOp)
  using Op::Op;
  static StringRef getOperationName() { return "sealed.op"; }
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &) {}
};

struct SealedDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(SealedDialect)
  explicit SealedDialect(MLIRContext *context) : Dialect(getDialectNamespace(), context, TypeID::get<SealedDialect>()) {
    addOperations<SealedOp>();
  }
  static StringRef getDialectNamespace() { return "sealed"; }
};

} // namespace downhaul

namespace {

llvm::StringSet<> words(MlirStringRef text) {
  SmallVector<StringRef> list;
  llvm::SplitString(unwrap(text), list);
  return llvm::StringSet<>(llvm::from_range, list);
}

bool onlyComputes(Operation *op) {
  auto isBuffer = llvm::IsaPred<BaseMemRefType>;
  return op->getNumRegions() == 0 && !op->hasTrait<OpTrait::ConstantLike>() && !op->hasTrait<OpTrait::IsTerminator>() &&
         isMemoryEffectFree(op) && llvm::none_of(op->getOperandTypes(), isBuffer);
}

// No rule lowers an integer of such a width, so an op on one compiles only if it is folded away.
bool hasOddWidth(Type type) {
  auto integer = dyn_cast<IntegerType>(getElementTypeOrSelf(type));
  return integer && !llvm::is_contained({1u, 8u, 16u, 32u, 64u}, integer.getWidth());
}

bool mustFold(Operation *op) {
  return llvm::any_of(op->getOperandTypes(), hasOddWidth) || llvm::any_of(op->getResultTypes(), hasOddWidth);
}

void replace(Operation *op, StringAttr name, ArrayRef<NamedAttribute> attributes) {
  op->replaceAllUsesWith(OpBuilder(op).create(op->getLoc(), name, op->getOperands(), op->getResultTypes(), attributes));
  op->erase();
}

// The name of its class or, if it is only a function, of the op that it matches.
StringRef shortName(const RewritePattern &pattern) {
  StringRef name = pattern.getDebugName().split('<').first;
  if (name.empty() && pattern.getRootKind())
    return pattern.getRootKind()->getStringRef();
  return name.substr(name.rfind(':') + 1);
}

} // namespace

extern "C" void dh_seal(MlirModule module, MlirStringRef dialects, MlirStringRef exceptions) {
  Builder builder(unwrap(module).getContext());
  builder.getContext()->loadDialect<downhaul::SealedDialect>();
  StringAttr sealed = builder.getStringAttr(downhaul::SealedOp::getOperationName());
  llvm::StringSet<> sealedDialects = words(dialects), openOps = words(exceptions);
  unwrap(module)->walk([&](Operation *op) {
    OperationName name = op->getName();
    if (sealedDialects.contains(name.getDialectNamespace()) && !openOps.contains(name.getStringRef()) &&
        onlyComputes(op) && !mustFold(op))
      replace(op, sealed,
              {builder.getNamedAttr("attributes", op->getAttrDictionary()),
               builder.getNamedAttr("name", name.getIdentifier())});
  });
}

extern "C" void dh_unseal(MlirModule module) {
  unwrap(module)->walk([](downhaul::SealedOp op) {
    replace(op, op->getAttrOfType<StringAttr>("name"), op->getAttrOfType<DictionaryAttr>("attributes").getValue());
  });
}

extern "C" void dh_canonicalize(MlirModule module, MlirStringRef trusted) {
  MLIRContext *context = unwrap(module).getContext();
  RewritePatternSet patterns(context);
  for (Dialect *dialect : context->getLoadedDialects())
    dialect->getCanonicalizationPatterns(patterns);
  for (RegisteredOperationName op : context->getRegisteredOperations())
    op.getCanonicalizationPatterns(patterns, context);
  llvm::StringSet<> names = words(trusted);
  llvm::erase_if(patterns.getNativePatterns(), [&](auto &pattern) { return !names.contains(shortName(*pattern)); });

  GreedyRewriteConfig config;
  config.setUseTopDownTraversal().setRegionSimplificationLevel(GreedySimplifyRegionLevel::Normal);
  // Stopping short of a fixed point only leaves some ops as they were.
  (void)applyPatternsGreedily(unwrap(module), std::move(patterns), config);
}
