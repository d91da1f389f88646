// Each form of HLO's custom syntax once.
func.func @f(%x: tensor<2x3xf32>, %p: tensor<i1>) -> tensor<2x3xf32> {
  %c = stablehlo.constant dense<0.5> : tensor<2x3xf32>
  %0 = stablehlo.add %x, %c {note = "a"} : tensor<2x3xf32>
  %1 = stablehlo.compare GT, %0, %x, FLOAT : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
  %2 = stablehlo.select %p, %0, %x : tensor<i1>, tensor<2x3xf32>
  %3 = stablehlo.complex %2, %x : tensor<2x3xcomplex<f32>>
  %4 = stablehlo.abs %3 : (tensor<2x3xcomplex<f32>>) -> tensor<2x3xf32>
  %5 = stablehlo.reduce_precision %4, format = e5m10 : tensor<2x3xf32>
  %6 = chlo.sinh %5 : tensor<2x3xf32> -> tensor<2x3xf32>
  %7 = mhlo.cosh %6 : tensor<2x3xf32>
  return %7 : tensor<2x3xf32>
}
// -----
func.func @f(%x: tensor<2x3xf32>, %s: tensor<f32>) -> tensor<2x6xf32> {
  %0 = stablehlo.iota dim = 1 : tensor<2x3xi32>
  %1 = stablehlo.broadcast_in_dim %x, dims = [0, 2] : (tensor<2x3xf32>) -> tensor<2x4x3xf32>
  %2 = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %3 = stablehlo.slice %x [0:2, 0:3:2] : (tensor<2x3xf32>) -> tensor<2x2xf32>
  %4 = stablehlo.pad %x, %s, low = [0, 1], high = [1, -1], interior = [0, 1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<3x5xf32>
  %5 = stablehlo.reverse %x, dims = [1] : tensor<2x3xf32>
  %6 = stablehlo.concatenate %x, %5, dim = 1 : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x6xf32>
  return %6 : tensor<2x6xf32>
}
// -----
func.func @f(%x: tensor<2x3xf32>, %s: tensor<f32>) -> tensor<2xf32> {
  %0 = stablehlo.reduce(%x init: %s) applies stablehlo.add across dimensions = [1] : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
// -----
func.func @f(%x: tensor<4xf32>, %i: tensor<4xi32>, %s: tensor<f32>, %t: tensor<i32>) -> tensor<i32> {
  %0:2 = stablehlo.reduce(%x init: %s), (%i init: %t) across dimensions = [0] : (tensor<4xf32>, tensor<4xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
   reducer(%a: tensor<f32>, %b: tensor<f32>) (%c: tensor<i32>, %d: tensor<i32>) {
    %1 = stablehlo.maximum %a, %b : tensor<f32>
    stablehlo.return %1, %d : tensor<f32>, tensor<i32>
  }
  return %0#1 : tensor<i32>
}
// -----
func.func @f(%n: tensor<i32>, %x: tensor<4xf32>) -> tensor<4xf32> {
  %0:2 = stablehlo.while(%i = %n, %y = %x) : tensor<i32>, tensor<4xf32> attributes {note = 1}
  cond {
    %1 = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %1 : tensor<i1>
  } do {
    stablehlo.return %i, %y : tensor<i32>, tensor<4xf32>
  }
  return %0#1 : tensor<4xf32>
}
// -----
func.func @f(%a: tensor<5x2x3xf32>, %b: tensor<5x3x4xf32>) -> tensor<5x2x4xf32> {
  %0 = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [2] x [1], precision = [DEFAULT, HIGH] : (tensor<5x2x3xf32>, tensor<5x3x4xf32>) -> tensor<5x2x4xf32>
  return %0 : tensor<5x2x4xf32>
}
// -----
func.func @f(%a: tensor<1x4x2xf32>, %k: tensor<3x2x5xf32>) -> tensor<1x4x5xf32> {
  %0 = stablehlo.convolution(%a, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [1], pad = [[1, 1]], reverse = [false]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x2xf32>, tensor<3x2x5xf32>) -> tensor<1x4x5xf32>
  return %0 : tensor<1x4x5xf32>
}
// -----
func.func @f(%x: tensor<4x3xf32>, %i: tensor<2x1xi32>, %j: tensor<i32>) -> tensor<2x3xf32> {
  %0 = "stablehlo.gather"(%x, %i) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>}> : (tensor<4x3xf32>, tensor<2x1xi32>) -> tensor<2x3xf32>
  %1 = stablehlo.dynamic_slice %x, %j, %j, sizes = [2, 3] : (tensor<4x3xf32>, tensor<i32>, tensor<i32>) -> tensor<2x3xf32>
  %2 = stablehlo.dynamic_update_slice %0, %1, %j, %j : (tensor<2x3xf32>, tensor<2x3xf32>, tensor<i32>, tensor<i32>) -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}
// -----
func.func @f(%x: tensor<4xf32>, %i: tensor<i32>) -> tensor<4xf32> {
  %0 = stablehlo.tuple %x, %i : tuple<tensor<4xf32>, tensor<i32>>
  %1 = stablehlo.get_tuple_element %0[0] : (tuple<tensor<4xf32>, tensor<i32>>) -> tensor<4xf32>
  %2:2 = stablehlo.optimization_barrier %1, %i : tensor<4xf32>, tensor<i32>
  %3 = stablehlo.custom_call @outside(%2#0) {has_side_effect = true} : (tensor<4xf32>) -> tensor<4xf32>
  %4 = stablehlo.composite "my.op" %3, %i {decomposition = @f} : (tensor<4xf32>, tensor<i32>) -> tensor<4xf32>
  %5:2 = chlo.top_k(%4, k = 2) : tensor<4xf32> -> (tensor<2xf32>, tensor<2xi32>)
  %6 = stablehlo.create_token : !stablehlo.token
  return %4 : tensor<4xf32>
}
