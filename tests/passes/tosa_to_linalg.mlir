// RUN: downhaul opt %s --tosa-to-linalg | FileCheck %s --implicit-check-not=tosa.

// CHECK-DAG: #[[ROW:.*]] = affine_map<(d0, d1) -> (0, d1)>
// CHECK-DAG: #[[SAME:.*]] = affine_map<(d0, d1) -> (d0, d1)>

// CHECK-LABEL: func @known_broadcast
// CHECK-NOT: cf.assert
// CHECK: indexing_maps = [#[[SAME]], #[[ROW]], #[[SAME]]]
// CHECK: arith.subf
func.func @known_broadcast(%a: tensor<2x7xf32>, %b: tensor<1x7xf32>) -> tensor<2x7xf32> {
  %0 = tosa.sub %a, %b : (tensor<2x7xf32>, tensor<1x7xf32>) -> tensor<2x7xf32>
  return %0 : tensor<2x7xf32>
}

// CHECK-LABEL: func @possible_broadcast
// CHECK: cf.assert
// CHECK: linalg.generic
// CHECK: tensor.extract %arg0
// CHECK: tensor.extract %arg1
// CHECK: arith.maxnumf
func.func @possible_broadcast(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %0 = tosa.maximum %a, %b {nan_mode = IGNORE} : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func @unsigned(%arg0: tensor<3xi8>) -> tensor<3xi8>
// CHECK: arith.maxui
// CHECK: arith.minui
func.func @unsigned(%a: tensor<3xui8>) -> tensor<3xui8> {
  %0 = tosa.clamp %a {min_val = 2 : ui8, max_val = 200 : ui8} : (tensor<3xui8>) -> tensor<3xui8>
  return %0 : tensor<3xui8>
}
