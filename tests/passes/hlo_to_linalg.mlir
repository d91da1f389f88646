// RUN: downhaul opt %s --stablehlo-legalize-to-linalg | FileCheck %s --implicit-check-not=hlo.

// CHECK-LABEL: func @body_on_scalars
// CHECK: iterator_types = ["reduction", "parallel"]
// CHECK-NEXT: ^bb0(%[[X:.*]]: i8, %[[BEST:.*]]: i8)
// CHECK-NOT: tensor
// CHECK: %[[NEXT:.*]] = arith.maxui
// CHECK-NOT: tensor
// CHECK: linalg.yield %[[NEXT]]
func.func @body_on_scalars(%x: tensor<4x5xui8>, %least: tensor<ui8>) -> tensor<5xui8> {
  %0 = stablehlo.reduce(%x init: %least) applies stablehlo.maximum across dimensions = [0]
    : (tensor<4x5xui8>, tensor<ui8>) -> tensor<5xui8>
  return %0 : tensor<5xui8>
}

// CHECK-LABEL: func @sums_in_f32
// CHECK: iterator_types = ["parallel", "parallel", "parallel", "reduction"]
// CHECK: arith.addf {{.*}} fastmath<reassoc,contract> : f32
// CHECK: arith.truncf {{.*}} : f32 to bf16
func.func @sums_in_f32(%a: tensor<2x3x4xbf16>, %b: tensor<4x2x5xbf16>) -> tensor<2x3x5xbf16> {
  %0 = stablehlo.dot_general %a, %b, batching_dims = [0] x [1], contracting_dims = [2] x [0]
    : (tensor<2x3x4xbf16>, tensor<4x2x5xbf16>) -> tensor<2x3x5xbf16>
  return %0 : tensor<2x3x5xbf16>
}
