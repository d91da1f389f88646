func.func @main() -> tensor<4xf32> {
  %x = arith.constant dense<[-2.0, 0.0, 0.5, 20.0]> : tensor<4xf32>
  %positive = act.relu %x : tensor<4xf32>
  %y = act.tanh %positive : tensor<4xf32>
  return %y : tensor<4xf32>
}
