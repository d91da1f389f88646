// An mlir-opt with two more passes: --lower-act is made of rules, and --simplify mixes rules with a C++ pattern.

#include "downhaul.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;

extern "C" const downhaul::Library *my_rules();
static const downhaul::Rules rules(my_rules());

namespace {

// x * 2^n = x << n
struct MultiplyByShift : OpRewritePattern<arith::MulIOp> {
  using OpRewritePattern::OpRewritePattern;

  LogicalResult matchAndRewrite(arith::MulIOp op, PatternRewriter &rewriter) const final {
    APInt factor;
    if (!op.getType().isInteger() || !matchPattern(op.getRhs(), m_ConstantInt(&factor)) || !factor.isPowerOf2())
      return failure();
    Value places = arith::ConstantIntOp::create(rewriter, op.getLoc(), op.getType(), factor.logBase2());
    rewriter.replaceOpWithNewOp<arith::ShLIOp>(op, op.getLhs(), places);
    return success();
  }
};

// Shows what the rewriter is told.
struct Log : RewriterBase::Listener {
  void notifyOperationInserted(Operation *op, OpBuilder::InsertPoint) final { print("inserted", op); }
  void notifyOperationReplaced(Operation *op, ValueRange) final { print("replaced", op); }
  void notifyOperationModified(Operation *op) final { print("modified", op); }
  void notifyOperationErased(Operation *op) final { print("erased", op); }
  void notifyMatchFailure(Location place, function_ref<void(Diagnostic &)> explain) final {
    Diagnostic reason(place, DiagnosticSeverity::Remark);
    explain(reason);
    llvm::errs() << "no match: " << reason << "\n";
  }
  static void print(StringRef event, Operation *op) { llvm::errs() << event << " " << op->getName() << "\n"; }
};

struct Simplify : PassWrapper<Simplify, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Simplify)
  Simplify() = default;
  Simplify(const Simplify &other) : PassWrapper(other), patterns(other.patterns) {}

  StringRef getArgument() const final { return "simplify"; }
  void getDependentDialects(DialectRegistry &registry) const final { rules.getDependentDialects(registry); }

  LogicalResult initialize(MLIRContext *context) final {
    RewritePatternSet set(context);
    set.add<MultiplyByShift>(context, /*benefit=*/2);
    if (failed(rules.populate(set, {pass}, wholeModule ? downhaul::Reach::Module : downhaul::Reach::Function)))
      return failure();
    patterns = std::move(set);
    return success();
  }

  void runOnOperation() final {
    Log listener;
    if (failed(applyPatternsGreedily(getOperation(), patterns, GreedyRewriteConfig().setListener(log ? &listener : nullptr))))
      signalPassFailure();
  }

  Option<std::string> pass{*this, "pass", llvm::cl::desc("The pass whose rules run"), llvm::cl::init("simplify")};
  Option<bool> wholeModule{*this, "whole-module", llvm::cl::desc("Promises that this runs on the module")};
  Option<bool> log{*this, "log", llvm::cl::desc("Prints each change")};
  FrozenRewritePatternSet patterns;
};

} // namespace

int main(int argc, char **argv) {
  DialectRegistry registry;
  registry.insert<arith::ArithDialect, func::FuncDialect>();
  rules.registerDialects(registry);
  registerPass([] { return rules.createPass({"lower-act"}); });
  PassRegistration<Simplify>();
  return asMainReturnCode(MlirOptMain(argc, argv, "A compiler with Downhaul's rules\n", registry));
}
