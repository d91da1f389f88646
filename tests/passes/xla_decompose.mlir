// Decomposition leaves nothing of CHLO's elementwise ops, and makes broadcasts explicit.
// RUN: downhaul opt %s --chlo-legalize-to-stablehlo | FileCheck %s -DHLO=stablehlo --implicit-check-not=chlo. --implicit-check-not=mhlo.
// RUN: downhaul opt %s --chlo-legalize-to-hlo | FileCheck %s -DHLO=mhlo --implicit-check-not=chlo. --implicit-check-not=stablehlo.

// CHECK-LABEL: func @static
// CHECK-NEXT: [[HLO]].broadcast_in_dim{{.*}}(tensor<2xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: [[HLO]].subtract %arg0, %0
// CHECK-NEXT: [[HLO]].constant dense<(1.000000e+00,-2.000000e+00)> : tensor<2xcomplex<f32>>
func.func @static(%m: tensor<2x3xf32>, %v: tensor<2xf32>) -> (tensor<2x3xf32>, tensor<2xcomplex<f32>>) {
  %0 = chlo.broadcast_subtract %m, %v {broadcast_dimensions = array<i64: 0>} : (tensor<2x3xf32>, tensor<2xf32>) -> tensor<2x3xf32>
  %1 = "chlo.constant_like"(%v) {value = #complex.number<:f32 1.0, -2.0>} : (tensor<2xf32>) -> tensor<2xcomplex<f32>>
  return %0, %1 : tensor<2x3xf32>, tensor<2xcomplex<f32>>
}

// CHECK-LABEL: func @dynamic
// CHECK: tensor.from_elements {{.*}} : tensor<2xindex>
// CHECK-COUNT-2: [[HLO]].dynamic_broadcast_in_dim{{.*}} -> tensor<?x4xui8>
// CHECK-NEXT: [[HLO]].compare{{ +}}GE
func.func @dynamic(%a: tensor<?x?xui8>, %b: tensor<4xui8>) -> tensor<?x4xi1> {
  %0 = chlo.broadcast_compare %a, %b {comparison_direction = #chlo<comparison_direction GE>} : (tensor<?x?xui8>, tensor<4xui8>) -> tensor<?x4xi1>
  return %0 : tensor<?x4xi1>
}

// CHECK-LABEL: func @narrow
// CHECK-NEXT: [[HLO]].convert %arg0 : (tensor<?xbf16>) -> tensor<?xf64>
// CHECK: [[HLO]].convert %{{.*}} : (tensor<?xf64>) -> tensor<?xbf16>
// CHECK-NEXT: return
func.func @narrow(%x: tensor<?xbf16>) -> tensor<?xbf16> {
  %0 = chlo.polygamma %x, %x : tensor<?xbf16>, tensor<?xbf16> -> tensor<?xbf16>
  return %0 : tensor<?xbf16>
}

// CHECK-LABEL: func @whole
// CHECK-NEXT: chlo.top_k
func.func @whole(%x: tensor<5xf32>) -> tensor<2xf32> {
  %values, %places = chlo.top_k(%x, k = 2) : tensor<5xf32> -> (tensor<2xf32>, tensor<2xi32>)
  return %values : tensor<2xf32>
}
