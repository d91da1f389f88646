// sum.plan.json is the launch plan that the first release wrote for this, in version 1.
func.func @main(%a: tensor<?xf32>, %b: tensor<?xf32>) -> tensor<?xf32> {
  %sum = stablehlo.add %a, %b : tensor<?xf32>
  return %sum : tensor<?xf32>
}
