// Every elementwise op is an HLO instruction. tools/check_xla.py has XLA run this program too.
// RUN: downhaul compile %s --emit hlo | sed -nE 's/.* = [^ ]+ ([a-z0-9-]+)\(.*/\1/p' | LC_ALL=C sort -u | tr '\n' ' ' | FileCheck %s

// CHECK: abs add and atan2 bitcast-convert broadcast cbrt ceil clamp compare complex constant convert cosine
// CHECK-SAME: count-leading-zeros divide exponential exponential-minus-one floor imag is-finite log log-plus-one
// CHECK-SAME: logistic maximum minimum multiply negate not or parameter popcnt power real reduce-precision remainder
// CHECK-SAME: round-nearest-afz round-nearest-even rsqrt select shift-left shift-right-arithmetic shift-right-logical
// CHECK-SAME: sign sine sqrt subtract tan tanh xor
!f = tensor<2x3xf32>
!i = tensor<2x3xi32>
!b = tensor<2x3xi1>
!z = tensor<2x3xcomplex<f32>>

func.func @main(%x: !f) -> (!f, !i, tensor<3x2xf32>) {
  %0 = stablehlo.abs %x : !f
  %1 = stablehlo.cbrt %0 : !f
  %2 = stablehlo.sqrt %1 : !f
  %3 = stablehlo.rsqrt %2 : !f
  %4 = stablehlo.power %3, %x : !f
  %5 = stablehlo.log_plus_one %4 : !f
  %6 = stablehlo.log %5 : !f
  %7 = stablehlo.atan2 %6, %x : !f
  %8 = stablehlo.sine %7 : !f
  %9 = stablehlo.cosine %8 : !f
  %10 = stablehlo.tan %9 : !f
  %11 = stablehlo.tanh %10 : !f
  %12 = stablehlo.exponential %11 : !f
  %13 = stablehlo.logistic %12 : !f
  %14 = stablehlo.exponential_minus_one %13 : !f
  %z = stablehlo.complex %14, %x : !z
  %15 = stablehlo.convert %z : (!z) -> !f
  %16 = stablehlo.imag %z : (!z) -> !f

  %low = stablehlo.constant dense<-0.5> : tensor<f32>
  %high = stablehlo.constant dense<3.4028235e38> : tensor<f32>
  %17 = stablehlo.clamp %low, %16, %high : (tensor<f32>, !f, tensor<f32>) -> !f
  %18 = stablehlo.reduce_precision %17, format = e5m3 : !f
  %19 = stablehlo.ceil %x : !f
  %20 = stablehlo.floor %x : !f
  %21 = stablehlo.round_nearest_afz %x : !f
  %22 = stablehlo.round_nearest_even %x : !f
  %23 = stablehlo.maximum %18, %20 : !f
  %24 = stablehlo.minimum %19, %21 : !f
  %25 = stablehlo.subtract %23, %24 : !f
  %26 = stablehlo.multiply %25, %22 : !f
  %27 = stablehlo.divide %26, %15 : !f
  %28 = stablehlo.sign %x : !f
  %29 = stablehlo.remainder %15, %28 : !f
  %30 = stablehlo.negate %29 : !f
  %sum = stablehlo.add %27, %30 : !f

  %bits = stablehlo.bitcast_convert %x : (!f) -> !i
  %31 = stablehlo.popcnt %bits : !i
  %32 = stablehlo.count_leading_zeros %bits : !i
  %33 = stablehlo.shift_left %bits, %32 : !i
  %34 = stablehlo.shift_right_arithmetic %33, %31 : !i
  %35 = stablehlo.shift_right_logical %bits, %31 : !i
  %36 = stablehlo.xor %34, %35 : !i
  %37 = stablehlo.not %36 : !i
  %38 = stablehlo.or %37, %31 : !i
  %finite = stablehlo.is_finite %x : (!f) -> !b
  %above = stablehlo.compare GT, %x, %20 : (!f, !f) -> !b
  %both = stablehlo.and %finite, %above : !b
  %mixed = stablehlo.select %both, %38, %bits : !b, !i

  %turned = stablehlo.broadcast_in_dim %x, dims = [1, 0] : (!f) -> tensor<3x2xf32>
  %39 = stablehlo.real %z : (!z) -> !f
  %40 = stablehlo.convert %32 : (!i) -> !f
  %41 = stablehlo.add %39, %40 : !f
  %42 = stablehlo.add %sum, %41 : !f
  return %42, %mixed, %turned : !f, !i, tensor<3x2xf32>
}
