// StableHLO becomes MHLO and comes back unchanged, with its regions and with attributes in each dialect's spelling.
// RUN: downhaul opt %s -o %t.original
// RUN: downhaul opt %s --stablehlo-legalize-to-hlo -o %t.mhlo
// RUN: FileCheck %s --implicit-check-not=stablehlo < %t.mhlo
// RUN: downhaul opt %t.mhlo --hlo-legalize-to-stablehlo | diff %t.original -

!s = tensor<f32>
!m = tensor<4x4xf32>

// CHECK-LABEL: func @shapes
// CHECK: "mhlo.slice"{{.*}}limit_indices = dense<[3, 4]> : tensor<2xi64>
// CHECK: "mhlo.pad"{{.*}}edge_padding_low = dense<[1, 0]> : tensor<2xi64>
// CHECK: "mhlo.dot_general"{{.*}}#mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>
// CHECK-SAME: [#mhlo<precision HIGHEST>, #mhlo<precision DEFAULT>]
// CHECK: mhlo.reduce
// CHECK: "mhlo.broadcast_in_dim"{{.*}}dense<> : tensor<0xi64>
// CHECK: mhlo.compare{{ +}}LT, {{.*}}TOTALORDER {note = array<i64: 7>}
func.func @shapes(%x: !m, %zero: !s) -> tensor<4xi1> {
  %0 = stablehlo.slice %x [0:3, 0:4] : (!m) -> tensor<3x4xf32>
  %1 = stablehlo.pad %0, %zero, low = [1, 0], high = [0, 0], interior = [0, 0] : (tensor<3x4xf32>, !s) -> !m
  %2 = stablehlo.dot_general %1, %x, contracting_dims = [1] x [0], precision = [HIGHEST, DEFAULT] : (!m, !m) -> !m
  %3 = stablehlo.reduce(%2 init: %zero) applies stablehlo.add across dimensions = [1] : (!m, !s) -> tensor<4xf32>
  %4 = stablehlo.broadcast_in_dim %zero, dims = [] : (!s) -> tensor<4xf32>
  %5 = stablehlo.compare LT, %3, %4, TOTALORDER {note = array<i64: 7>} : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return %5 : tensor<4xi1>
}

// CHECK-LABEL: func @control
// CHECK: mhlo.while
// CHECK: "mhlo.case"
func.func @control(%x: !s, %which: tensor<i32>) -> !s {
  %0 = stablehlo.while(%now = %x) : !s cond {
    %go = stablehlo.is_finite %now : (!s) -> tensor<i1>
    stablehlo.return %go : tensor<i1>
  } do {
    %next = stablehlo.exponential %now : !s
    stablehlo.return %next : !s
  }
  %1 = "stablehlo.case"(%which) ({
    stablehlo.return %0 : !s
  }, {
    stablehlo.return %x : !s
  }) : (tensor<i32>) -> !s
  return %1 : !s
}

// CHECK-LABEL: func @window
// CHECK: mhlo.convolution{{.*}}reverse = [
func.func @window(%x: tensor<1x8x1xf32>, %k: tensor<3x1x1xf32>) -> tensor<1x6x1xf32> {
  %0 = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], reverse = [true]}
    {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x8x1xf32>, tensor<3x1x1xf32>) -> tensor<1x6x1xf32>
  return %0 : tensor<1x6x1xf32>
}

// CHECK-LABEL: func @calls
// CHECK-NEXT: mhlo.asinh %arg0 {tag}
// CHECK-NEXT: mhlo.copy
// CHECK-NEXT: mhlo.custom_call @mhlo.sinh
func.func @calls(%x: !m) -> !m {
  %0 = stablehlo.custom_call @mhlo.asinh(%x) {mhlo.attributes = {tag}, mhlo.version = 1 : i64} : (!m) -> !m
  %1 = stablehlo.custom_call @mhlo.copy(%0) {mhlo.attributes = {}, mhlo.version = 1 : i64} : (!m) -> !m
  %2 = stablehlo.custom_call @mhlo.sinh(%1) {mhlo.attributes = {}, mhlo.version = 2 : i64} : (!m) -> !m
  return %2 : !m
}
