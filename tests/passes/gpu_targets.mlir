// The target and the flags choose the function that is called, and the chip whether bf16 is widened.
// RUN: downhaul opt %s --target nvvm --convert-math-to-nvvm | FileCheck %s --check-prefix=NVVM
// RUN: downhaul opt %s --target rocm --convert-math-to-rocdl | FileCheck %s --check-prefix=ROCM
// RUN: downhaul opt %s --target nvvm --chip sm_70 --widen-for-chip | FileCheck %s --check-prefix=WIDE
// RUN: downhaul opt %s --target rocm --chip gfx942 --widen-for-chip | FileCheck %s --check-prefix=WIDE
// RUN: downhaul opt %s --target nvvm --chip sm_90 --widen-for-chip | FileCheck %s --check-prefix=NATIVE

// NVVM-LABEL: func @exponentials
// NVVM-NEXT: llvm.call @__nv_expf(
// NVVM-NEXT: llvm.call @__nv_fast_expf(
// NVVM-NEXT: llvm.call @__nv_exp(
// NVVM-NEXT: llvm.intr.sqrt
// ROCM-LABEL: func @exponentials
// ROCM-NEXT: llvm.call @__ocml_exp_f32(
// ROCM-NEXT: llvm.call @__ocml_native_exp_f32(
// ROCM-NEXT: llvm.call @__ocml_exp_f64(
// ROCM-NEXT: llvm.intr.sqrt
func.func @exponentials(%x: f32, %y: f64) -> (f32, f32, f64, f32) {
  %exact = math.exp %x : f32
  %quick = math.exp %x fastmath<afn> : f32
  %double = math.exp %y fastmath<afn> : f64
  %root = math.sqrt %x : f32
  return %exact, %quick, %double, %root : f32, f32, f64, f32
}

// WIDE-LABEL: func @sums
// WIDE: arith.addf {{.*}} : f32
// WIDE-NEXT: arith.truncf {{.*}} : f32 to bf16
// WIDE-NEXT: arith.addf {{.*}} : f16
// NATIVE-LABEL: func @sums
// NATIVE-NEXT: arith.addf {{.*}} : bf16
func.func @sums(%x: bf16, %y: f16) -> (bf16, f16) {
  %brain = arith.addf %x, %x : bf16
  %half = arith.addf %y, %y : f16
  return %brain, %half : bf16, f16
}
