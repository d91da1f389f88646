// `compile --emit hlo` writes one instruction for an op, and spells out what HLO does not do by itself.
// RUN: downhaul compile %s --emit hlo | FileCheck %s --match-full-lines

// CHECK: ENTRY main {
// CHECK-NEXT: parameter.0 = f32[2,3]{1,0} parameter(0)
// CHECK-NEXT: parameter.1 = f32[1,3]{1,0} parameter(1)
// CHECK-NEXT: parameter.2 = pred[] parameter(2)
func.func @main(%x: tensor<2x3xf32>, %row: tensor<1x3xf32>, %flag: tensor<i1>)
    -> (tensor<2x3xi1>, tensor<2xui64>, tensor<2xcomplex<f64>>, tensor<i1>) {
  // CHECK-NEXT: sinh.3 = f32[2,3]{1,0} sinh(parameter.0)
  // CHECK-NEXT: cosh.4 = f32[2,3]{1,0} cosh(sinh.3)
  %sinh = mhlo.sinh %x : tensor<2x3xf32>
  %cosh = chlo.cosh %sinh : tensor<2x3xf32> -> tensor<2x3xf32>

  // CHECK-NEXT: reshape.5 = f32[3]{0} reshape(parameter.1)
  // CHECK-NEXT: broadcast.6 = f32[2,3]{1,0} broadcast(reshape.5), dimensions={1}
  %rows = stablehlo.broadcast_in_dim %row, dims = [0, 1] : (tensor<1x3xf32>) -> tensor<2x3xf32>

  // CHECK-NEXT: broadcast.7 = pred[2,3]{1,0} broadcast(parameter.2), dimensions={}
  // CHECK-NEXT: select.8 = f32[2,3]{1,0} select(broadcast.7, cosh.4, broadcast.6)
  %chosen = stablehlo.select %flag, %cosh, %rows : tensor<i1>, tensor<2x3xf32>

  // CHECK-NEXT{LITERAL}: constant.9 = f32[2,3]{1,0} constant({{0.1, -0.0, 1e-45}, {inf, -inf, nan}})
  // CHECK-NEXT: compare.10 = pred[2,3]{1,0} compare(select.8, constant.9), direction=LT, type=TOTALORDER
  %limits = stablehlo.constant dense<[[0.1, -0.0, 1.4e-45], [0x7F800000, 0xFF800000, 0x7FC00000]]> : tensor<2x3xf32>
  %less = stablehlo.compare LT, %chosen, %limits, TOTALORDER : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>

  // CHECK-NEXT: constant.11 = u64[] constant(18446744073709551615)
  // CHECK-NEXT: broadcast.12 = u64[2]{0} broadcast(constant.11), dimensions={}
  // CHECK-NEXT: constant.13 = c128[2]{0} constant({(1.0, 0.1), (-2.0, 1e300)})
  %ones = stablehlo.constant dense<18446744073709551615> : tensor<2xui64>
  %points = stablehlo.constant dense<[(1.0, 0.1), (-2.0, 1.0e300)]> : tensor<2xcomplex<f64>>

  // CHECK-NEXT: or.14 = pred[] or(parameter.2, parameter.2)
  %either = stablehlo.add %flag, %flag : tensor<i1>

  // CHECK-NEXT: ROOT tuple.15 = (pred[2,3]{1,0}, u64[2]{0}, c128[2]{0}, pred[]) tuple(compare.10, broadcast.12, constant.13, or.14)
  return %less, %ones, %points, %either : tensor<2x3xi1>, tensor<2xui64>, tensor<2xcomplex<f64>>, tensor<i1>
}
