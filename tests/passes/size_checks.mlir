// RUN: downhaul opt %s --check-stated-sizes --check-loop-sizes | FileCheck %s
// RUN: downhaul opt %s --check-stated-sizes --check-loop-sizes --check-stated-sizes --check-loop-sizes | FileCheck %s

// CHECK-LABEL: @cast
// CHECK: %[[SIZE:.*]] = tensor.dim %arg0, %c1
// CHECK: %[[SAME:.*]] = arith.cmpi eq, %[[SIZE]], %c4
// CHECK-NEXT: cf.assert %[[SAME]], "the sizes of an op's operands or results differ"
// CHECK-NEXT: tensor.cast %arg0 {downhaul.sizes_checked, kept}
// CHECK-NEXT: return
func.func @cast(%x: tensor<?x?x2xf32>) -> tensor<?x4x2xf32> {
  %y = tensor.cast %x {kept} : tensor<?x?x2xf32> to tensor<?x4x2xf32>
  return %y : tensor<?x4x2xf32>
}

// CHECK-LABEL: @nothing_to_check
// CHECK-NOT: cf.assert
// CHECK-NOT: sizes_checked
func.func @nothing_to_check(%x: tensor<6xf32>) -> tensor<?x3xf32> {
  %y = tensor.expand_shape %x [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  %z = tensor.cast %y : tensor<2x3xf32> to tensor<?x3xf32>
  return %z : tensor<?x3xf32>
}

// CHECK-LABEL: @expand_tensor
// CHECK: %[[ROWS:.*]] = arith.maxsi %arg1, %c0
// CHECK: %[[FIRST:.*]] = arith.muli %c1, %[[ROWS]]
// CHECK: %[[COLUMNS:.*]] = arith.maxsi %c3, %c0
// CHECK: %[[PRODUCT:.*]] = arith.muli %[[FIRST]], %[[COLUMNS]]
// CHECK: %[[SIZE:.*]] = tensor.dim %arg0, %c0
// CHECK: %[[SAME:.*]] = arith.cmpi eq, %[[PRODUCT]], %[[SIZE]]
// CHECK-NEXT: cf.assert %[[SAME]]
// CHECK-NEXT: tensor.expand_shape %arg0 {{.*}} output_shape [%arg1, 3]
func.func @expand_tensor(%x: tensor<?xf32>, %rows: index) -> tensor<?x3xf32> {
  %y = tensor.expand_shape %x [[0, 1]] output_shape [%rows, 3] : tensor<?xf32> into tensor<?x3xf32>
  return %y : tensor<?x3xf32>
}

// CHECK-LABEL: @expand_buffer
// CHECK: arith.maxsi %arg1
// CHECK: memref.dim %arg0, %c0
// CHECK: cf.assert
// CHECK: arith.maxsi %arg2
// CHECK: arith.maxsi %arg3
// CHECK: memref.dim %arg0, %c1
// CHECK: cf.assert
// CHECK-NEXT: memref.expand_shape
func.func @expand_buffer(%x: memref<?x?xi8>, %a: index, %b: index, %c: index) -> memref<?x?x?xi8> {
  %y = memref.expand_shape %x [[0], [1, 2]] output_shape [%a, %b, %c] : memref<?x?xi8> into memref<?x?x?xi8>
  return %y : memref<?x?x?xi8>
}

// CHECK-LABEL: @transposed
// CHECK: %[[COLUMNS:.*]] = tensor.dim %arg0, %c1
// CHECK: %[[ROWS:.*]] = tensor.dim %arg2, %c0
// CHECK: %[[SAME:.*]] = arith.cmpi eq, %[[COLUMNS]], %[[ROWS]]
// CHECK-NEXT: cf.assert %[[SAME]]
// CHECK: %[[ROWS:.*]] = tensor.dim %arg0, %c0
// CHECK: %[[SAME:.*]] = arith.cmpi eq, %[[ROWS]], %c5
// CHECK-NEXT: cf.assert %[[SAME]]
// CHECK-NEXT: linalg.generic
// CHECK: arith.mulf
func.func @transposed(%x: tensor<?x?xf32>, %scale: f32, %out: tensor<?x5xf32>) -> tensor<?x5xf32> {
  %y = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> ()>, affine_map<(i, j) -> (i, j)>],
    iterator_types = ["parallel", "parallel"]
  } ins(%x, %scale : tensor<?x?xf32>, f32) outs(%out : tensor<?x5xf32>) {
  ^bb0(%a: f32, %b: f32, %old: f32):
    %product = arith.mulf %a, %b : f32
    linalg.yield %product : f32
  } -> tensor<?x5xf32>
  return %y : tensor<?x5xf32>
}

// The window's loop is only in maps that compute an index.
// CHECK-LABEL: @window
// CHECK-NOT: cf.assert
// CHECK: linalg.generic
// CHECK-LABEL: @diagonal
// CHECK-COUNT-2: cf.assert
// CHECK-NEXT: linalg.generic
func.func @window(%x: memref<?x?xf32>, %out: memref<?xf32>) {
  linalg.generic {
    indexing_maps = [affine_map<(i, k) -> (i + k, k)>, affine_map<(i, k) -> (i)>],
    iterator_types = ["parallel", "reduction"]
  } ins(%x : memref<?x?xf32>) outs(%out : memref<?xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  }
  return
}

func.func @diagonal(%x: memref<?x?xf32>, %out: memref<?xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      ins(%x : memref<?x?xf32>) outs(%out : memref<?xf32>) {
  ^bb0(%a: f32, %old: f32):
    linalg.yield %a : f32
  }
  return
}
