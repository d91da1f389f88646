// RUN: downhaul opt %s --lower-dynamic-expansions --number-switch-cases | FileCheck %s

// CHECK-LABEL: @two_dynamic_sizes
// CHECK: %[[BASE:.*]], %[[OFFSET:.*]], %{{.*}}:2, %[[STRIDES:.*]]:2 = memref.extract_strided_metadata %arg0
// CHECK: %[[PARTIAL:.*]] = arith.muli %[[STRIDES]]#1, %c3
// CHECK: %[[OUTER:.*]] = arith.muli %[[PARTIAL]], %arg2
// CHECK: %[[MIDDLE:.*]] = arith.muli %[[STRIDES]]#1, %arg2
// CHECK: %[[VIEW:.*]] = memref.reinterpret_cast %[[BASE]] to offset: [%[[OFFSET]]], sizes: [%c5, %arg1, %c3, %arg2],
// CHECK-SAME: strides: [%[[STRIDES]]#0, %[[OUTER]], %[[MIDDLE]], %[[STRIDES]]#1]
// CHECK: memref.cast %[[VIEW]] : {{.*}} to memref<5x?x3x?xf32>
func.func @two_dynamic_sizes(%x: memref<5x?xf32>, %a: index, %b: index) -> memref<5x?x3x?xf32> {
  %y = memref.expand_shape %x [[0], [1, 2, 3]] output_shape [5, %a, 3, %b] : memref<5x?xf32> into memref<5x?x3x?xf32>
  return %y : memref<5x?x3x?xf32>
}

// CHECK-LABEL: @one_dynamic_size
// CHECK-NEXT: memref.expand_shape
func.func @one_dynamic_size(%x: memref<?xf32>, %a: index) -> memref<?x3xf32> {
  %y = memref.expand_shape %x [[0, 1]] output_shape [%a, 3] : memref<?xf32> into memref<?x3xf32>
  return %y : memref<?x3xf32>
}

// CHECK-LABEL: @switch
// CHECK: %[[IS_FIRST:.*]] = arith.cmpi eq, %arg0, %c7
// CHECK: %[[FIRST:.*]] = arith.select %[[IS_FIRST]], %c0, %c-1
// CHECK: %[[IS_SECOND:.*]] = arith.cmpi eq, %arg0, %c8589934594
// CHECK: %[[FOUND:.*]] = arith.select %[[IS_SECOND]], %c1, %[[FIRST]]
// CHECK: scf.index_switch %[[FOUND]]
// CHECK-NEXT: case 0 {
// CHECK-NEXT: scf.yield %arg1
// CHECK: case 1 {
// CHECK-NEXT: scf.yield %arg2
// CHECK: default {
// CHECK-NEXT: scf.yield %arg3
func.func @switch(%chosen: index, %a: i32, %b: i32, %c: i32) -> i32 {
  %r = scf.index_switch %chosen -> i32
  case 7 { scf.yield %a : i32 }
  case 8589934594 { scf.yield %b : i32 }
  default { scf.yield %c : i32 }
  return %r : i32
}

// CHECK-LABEL: @no_cases
// CHECK: scf.index_switch %c-1
func.func @no_cases(%chosen: index) {
  scf.index_switch %chosen
  default { scf.yield }
  return
}
