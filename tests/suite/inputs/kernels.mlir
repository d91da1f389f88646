// Products, long and short reductions, and math, which take the pipelines through most of their rules.
func.func @main(%a: tensor<128x256xf32>, %b: tensor<256x128xf32>, %v: tensor<?xbf16>, %long: tensor<100000xf32>)
    -> (tensor<128xf32>, tensor<?xbf16>, tensor<f32>, tensor<128xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %product = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<128x256xf32>, tensor<256x128xf32>) -> tensor<128x128xf32>
  %powers = stablehlo.exponential %product : tensor<128x128xf32>
  %rows = stablehlo.reduce(%powers init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<128x128xf32>, tensor<f32>) -> tensor<128xf32>
  %columns = stablehlo.reduce(%b init: %zero) applies stablehlo.maximum across dimensions = [0] : (tensor<256x128xf32>, tensor<f32>) -> tensor<128xf32>
  %tanh = stablehlo.tanh %v : tensor<?xbf16>
  %erf = chlo.erf %tanh : tensor<?xbf16> -> tensor<?xbf16>
  %total = stablehlo.reduce(%long init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<100000xf32>, tensor<f32>) -> tensor<f32>
  return %rows, %erf, %total, %columns : tensor<128xf32>, tensor<?xbf16>, tensor<f32>, tensor<128xf32>
}
