// LLVM's loop annotations, which MLIR's C API cannot build.

#include "mlir/CAPI/IR.h"
#include "mlir/Dialect/LLVMIR/LLVMAttrs.h"

using namespace mlir;
using namespace mlir::LLVM;

// Asks for that many lanes in a vector, or else for that many vectors side by side. Null if it cannot be built.
extern "C" MlirAttribute dh_loop_annotation(MlirAttribute number, bool isLanes) {
  auto count = dyn_cast_or_null<IntegerAttr>(unwrap(number));
  if (!count || !count.getContext()->getOrLoadDialect("llvm"))
    return {};
  MLIRContext *context = count.getContext();
  auto vectorize = isLanes ? LoopVectorizeAttr::get(context, {}, {}, {}, count, {}, {}, {}) : LoopVectorizeAttr();
  auto interleave = isLanes ? LoopInterleaveAttr() : LoopInterleaveAttr::get(context, count);
  return wrap(Attribute(
      LoopAnnotationAttr::get(context, {}, vectorize, interleave, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {})));
}
