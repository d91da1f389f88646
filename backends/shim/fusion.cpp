// MLIR's elementwise fusion. Only C++ can tell it which producers to fuse.

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using linalg::GenericOp;

namespace {

// A producer of at most this many ops that reads no tensor of its own, such as a mask, is cheaper than a load.
constexpr size_t cheapOps = 4;

bool isScalar(Value value) {
  auto shaped = dyn_cast<ShapedType>(value.getType());
  return !shaped || shaped.getRank() == 0;
}

// Whether computing an element again for each use costs no more than keeping it.
bool isFree(GenericOp producer, GenericOp consumer) {
  size_t ops = producer.getBody()->getOperations().size() - 1;
  if (ops == 0)
    return true;
  bool isProduct = consumer.getNumReductionLoops() > 0 && consumer.getNumDpsInputs() > 1;
  return ops <= cheapOps && !isProduct && llvm::all_of(producer.getInputs(), isScalar);
}

bool readsEachElementOnce(GenericOp consumer, OpOperand *operand) {
  AffineMap map = consumer.getMatchingIndexingMap(operand);
  for (auto [loop, size] : llvm::enumerate(consumer.getStaticLoopRanges()))
    if (size != 1 && !map.isFunctionOfDim(loop))
      return false;
  return true;
}

bool fusesProducer(OpOperand *operand) {
  auto producer = operand->get().getDefiningOp<GenericOp>();
  auto consumer = dyn_cast<GenericOp>(operand->getOwner());
  if (!producer || !consumer)
    return false;
  return isFree(producer, consumer) || (producer->hasOneUse() && readsEachElementOnce(consumer, operand));
}

// A reshape moves out of the way of elementwise ops. Reductions keep their loops.
bool fusesReshape(OpOperand *operand) {
  auto reduces = [](Operation *op) {
    auto structured = dyn_cast<linalg::LinalgOp>(op);
    return structured && structured.getNumReductionLoops() > 0;
  };
  Operation *producer = operand->get().getDefiningOp();
  return producer && producer->hasOneUse() && !reduces(producer) && !reduces(operand->getOwner());
}

// A tensor that is empty, or filled without reading another.
bool isFresh(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  if (!structured)
    return isa<tensor::EmptyOp>(op);
  return op->getNumResults() == 1 && llvm::all_of(structured.getDpsInputs(), isScalar) &&
         structured.getDpsInits()[0].getDefiningOp<tensor::EmptyOp>();
}

// Gives the op initial tensors of its own, made just before it, so that bufferization has nothing to copy.
void unshareInits(DestinationStyleOpInterface op) {
  for (OpOperand &init : op.getDpsInitsMutable()) {
    Operation *shared = init.get().getDefiningOp();
    if (!shared || !isFresh(shared))
      continue;
    Operation *own = OpBuilder(op).clone(*shared);
    init.set(own->getResult(0));
    if (shared->use_empty())
      shared->erase();
    if (auto filled = dyn_cast<DestinationStyleOpInterface>(own))
      unshareInits(filled);
  }
}

} // namespace

extern "C" void dh_fuse_elementwise(MlirModule module) {
  MLIRContext *context = unwrap(module).getContext();
  context->loadDialect<affine::AffineDialect, linalg::LinalgDialect, tensor::TensorDialect>();
  RewritePatternSet patterns(context);
  linalg::populateElementwiseOpsFusionPatterns(patterns, fusesProducer);
  linalg::populateFoldReshapeOpsByExpansionPatterns(patterns, fusesReshape);
  affine::AffineApplyOp::getCanonicalizationPatterns(patterns, context);
  GenericOp::getCanonicalizationPatterns(patterns, context);
  tensor::ExpandShapeOp::getCanonicalizationPatterns(patterns, context);
  tensor::CollapseShapeOp::getCanonicalizationPatterns(patterns, context);
  // Stopping short of a fixed point only leaves some ops unfused.
  (void)applyPatternsGreedily(unwrap(module), std::move(patterns), GreedyRewriteConfig().setUseTopDownTraversal());
}

extern "C" void dh_unshare_inits(MlirModule module) {
  unwrap(module)->walk([](DestinationStyleOpInterface op) { unshareInits(op); });
}
