// RUN: downhaul opt %s --expand-atomics --expand-bf16 --convert-arith-to-llvm | FileCheck %s --implicit-check-not=arith.
// RUN: downhaul opt %s --convert-arith-to-llvm | FileCheck %s --check-prefix=NATIVE

// CHECK-LABEL: func @bf16_sum
// CHECK: llvm.shl
// CHECK: llvm.fadd {{.*}} : f32
// CHECK: llvm.trunc {{.*}} : i32 to i16
// NATIVE: llvm.fadd %arg0, %arg1 : bf16
func.func @bf16_sum(%a: bf16, %b: bf16) -> bf16 {
  %0 = arith.addf %a, %b : bf16
  return %0 : bf16
}

// LLVM's cmpxchg takes no floats.
// CHECK-LABEL: func @atomic_product
// CHECK: memref.generic_atomic_rmw {{.*}} : memref<8xi16>
// CHECK: llvm.fmul
// CHECK: memref.atomic_yield %{{.*}} : i16
func.func @atomic_product(%memory: memref<8xbf16>, %at: index, %factor: bf16) -> bf16 {
  %0 = memref.atomic_rmw mulf %factor, %memory[%at] : (bf16, memref<8xbf16>) -> bf16
  return %0 : bf16
}

// CHECK-LABEL: func @flags_and_shapes
// CHECK: llvm.add {{.*}} overflow<nsw> : vector<6xi32>
func.func @flags_and_shapes(%a: vector<2x3xi32>) -> vector<2x3xi32> {
  %0 = arith.addi %a, %a overflow<nsw> : vector<2x3xi32>
  return %0 : vector<2x3xi32>
}
