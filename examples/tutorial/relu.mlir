func.func @main() -> tensor<4xf32> {
  %x = arith.constant dense<[-1.5, -0.0, 2.0, 0x7FC00000]> : tensor<4xf32>
  %zero = arith.constant dense<0.0> : tensor<4xf32>
  %y = arith.maximumf %x, %zero : tensor<4xf32>
  return %y : tensor<4xf32>
}
