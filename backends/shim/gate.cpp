// Leaves passes out of LLVM's code generator. The C API can do that only for the whole process.

#include "llvm/IR/LLVMContext.h"
#include "llvm/IR/OptBisect.h"

using namespace llvm;

namespace {
struct SlowPasses : OptPassGate {
  bool isEnabled() const override { return true; }

  bool shouldRunPass(StringRef pass, StringRef) const override {
    return pass != "Loop Strength Reduction" && pass != "Canonicalize Freeze Instructions in Loops" &&
           pass != "Post RA top-down list latency scheduler";
  }
};
} // namespace

extern "C" void dh_skip_slow_passes(LLVMContextRef context) {
  static SlowPasses gate;
  unwrap(context)->setOptPassGate(gate);
}
