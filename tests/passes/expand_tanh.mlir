// tanh is expanded for the CPU only, and only by the pass that is asked to.
// RUN: downhaul opt %s --expand-tanh | FileCheck %s --check-prefix=EXPANDED --implicit-check-not=math.tanh
// RUN: downhaul opt %s --expand-tanh --target nvvm | FileCheck %s --check-prefix=KEPT
// RUN: downhaul opt %s --convert-math-to-llvm | FileCheck %s --check-prefix=LLVM

// EXPANDED: math.copysign
// KEPT: math.tanh
// LLVM: llvm.intr.tanh
func.func @f(%x: vector<4xf32>) -> vector<4xf32> {
  %y = math.tanh %x : vector<4xf32>
  return %y : vector<4xf32>
}
