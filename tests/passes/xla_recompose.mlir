// What other exporters write is recomposed; what might mean something else is left, and `--trace` says why.
// RUN: downhaul opt %s --stablehlo-ext-chlo-recompose-ops | FileCheck %s
// RUN: downhaul opt %s --stablehlo-ext-chlo-recompose-ops --trace 2>&1 >/dev/null | FileCheck %s --check-prefix=TRACE

!t = tensor<4xf32>

// CHECK-LABEL: func @known
// CHECK-NEXT: chlo.tan %arg0 :
// CHECK-NEXT: chlo.asinh %0 :
// CHECK-NEXT: chlo.cosh %1 {mhlo.sharding = "{replicated}"} :
// CHECK-NEXT: chlo.top_k(%2, k = 2)
func.func @known(%x: !t) -> tensor<2xf32> {
  %0 = stablehlo.custom_call @mhlo.tan(%x) {mhlo.attributes = {}} : (!t) -> !t
  %1 = stablehlo.custom_call @mhlo.asinh(%0) {backend_config = "", mhlo.attributes = {}, mhlo.version = 1 : i64} : (!t) -> !t
  %2 = stablehlo.custom_call @chlo.cosh(%1) {mhlo.attributes = {}, mhlo.sharding = "{replicated}", mhlo.version = 1 : i64} : (!t) -> !t
  %3:2 = stablehlo.custom_call @chlo.top_k(%2) {mhlo.attributes = {k = 2}, mhlo.version = 1 : i64} : (!t) -> (tensor<2xf32>, tensor<2xi32>)
  return %3#0 : tensor<2xf32>
}

// CHECK-LABEL: func @unknown
// CHECK-NEXT: stablehlo.composite "chlo.sinh"
// CHECK-NEXT: stablehlo.custom_call @mhlo.sinh
// CHECK-NEXT: stablehlo.custom_call @mhlo.erf
// CHECK-NEXT: stablehlo.custom_call @mhlo.cosh
// CHECK-NEXT: stablehlo.custom_call @mhlo.topk
// TRACE-DAG: SinhFromComposite{{.*}}version
// TRACE-DAG: SinhFromCustomCall{{.*}}version
func.func @unknown(%x: !t) -> tensor<2xf32> {
  %0 = stablehlo.composite "chlo.sinh" %x {decomposition = @later, version = 2 : i32} : (!t) -> !t
  %1 = stablehlo.custom_call @mhlo.sinh(%0) {mhlo.attributes = {}, mhlo.version = 2 : i64} : (!t) -> !t
  %2 = stablehlo.custom_call @mhlo.erf(%1) {has_side_effect = true, mhlo.attributes = {}, mhlo.version = 1 : i64} : (!t) -> !t
  %3 = stablehlo.custom_call @mhlo.cosh(%2, %2) {mhlo.attributes = {}, mhlo.version = 1 : i64} : (!t, !t) -> !t
  %4:2 = stablehlo.custom_call @mhlo.topk(%3) {mhlo.attributes = {k = 2, largest = false}, mhlo.version = 1 : i64} : (!t) -> (tensor<2xf32>, tensor<2xi32>)
  return %4#0 : tensor<2xf32>
}

func.func private @later(%x: !t) -> !t {
  return %x : !t
}
