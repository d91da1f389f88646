// Attributes and imprecise result types survive both encodings and the way through MHLO.
// RUN: downhaul opt %s -o %t.original
// RUN: downhaul opt %s --stablehlo-ext-chlo-preserve-high-level-ops -o %t.call
// RUN: downhaul opt %s --stablehlo-ext-chlo-preserve-high-level-ops=use-custom-call-encoding=false -o %t.composite
// RUN: FileCheck %s --check-prefix=CALL < %t.call
// RUN: FileCheck %s --check-prefix=COMPOSITE < %t.composite
// RUN: downhaul opt %t.call --stablehlo-ext-chlo-recompose-ops | diff %t.original -
// RUN: downhaul opt %t.composite --stablehlo-ext-chlo-recompose-ops --symbol-dce | diff %t.original -
// RUN: downhaul opt %t.composite --symbol-dce --stablehlo-ext-chlo-preserve-high-level-ops=use-custom-call-encoding=false | diff %t.composite -
// RUN: downhaul opt %s --chlo-legalize-to-high-level-mhlo | FileCheck %s --check-prefix=DEFAULT
// RUN: downhaul opt %s --chlo-legalize-to-high-level-mhlo=preset=gpu -o %t.mhlo
// RUN: FileCheck %s --check-prefix=MHLO < %t.mhlo
// RUN: downhaul opt %t.mhlo --hlo-legalize-to-stablehlo --stablehlo-legalize-to-hlo | diff %t.mhlo -
// RUN: downhaul opt %t.mhlo --hlo-legalize-to-stablehlo --stablehlo-ext-chlo-recompose-ops | diff %t.original -

// CALL-LABEL: func @functions
// CALL-NEXT: custom_call @mhlo.acos(%arg0) {mhlo.attributes = {origin = "layer 3"}, mhlo.version = 1 : i64}
// CALL-NEXT: custom_call @mhlo.acosh(
// CALL-NEXT: custom_call @mhlo.atanh(
// CALL-NEXT: custom_call @mhlo.cosh(
// CALL-NEXT: custom_call @mhlo.erf(%3) {mhlo.attributes = {}, mhlo.version = 1 : i64} : (tensor<5xf16>) -> tensor<?xf16>
// CALL-NEXT: chlo.asinh
// COMPOSITE-LABEL: func @functions
// COMPOSITE-NEXT: composite "chlo.acos" %arg0 {composite_attributes = {origin = "layer 3"}, decomposition = @chlo.acos.impl, version = 1 : i32}
// COMPOSITE: composite "chlo.erf" %3 {decomposition = @chlo.erf.impl{{_[0-9]}}, version = 1 : i32} : (tensor<5xf16>) -> tensor<?xf16>
// DEFAULT-LABEL: func @functions
// DEFAULT-NEXT: chlo.acos
// DEFAULT: mhlo.erf
// MHLO-LABEL: func @functions
// MHLO-NEXT: mhlo.acos %arg0 {origin = "layer 3"}
// MHLO: mhlo.erf %3 : (tensor<5xf16>) -> tensor<?xf16>
// MHLO-NEXT: chlo.asinh
func.func @functions(%x: tensor<5xf16>) -> tensor<?xf16> {
  %0 = chlo.acos %x {origin = "layer 3"} : tensor<5xf16> -> tensor<5xf16>
  %1 = chlo.acosh %0 : tensor<5xf16> -> tensor<5xf16>
  %2 = chlo.atanh %1 : tensor<5xf16> -> tensor<5xf16>
  %3 = chlo.cosh %2 : tensor<5xf16> -> tensor<5xf16>
  %4 = chlo.erf %3 : tensor<5xf16> -> tensor<?xf16>
  %5 = chlo.asinh %4 : tensor<?xf16> -> tensor<?xf16>
  return %5 : tensor<?xf16>
}

// The name that erf's decomposition would get is taken.
func.func @chlo.erf.impl() {
  return
}

// CALL-LABEL: func @best
// CALL-NEXT: custom_call @mhlo.topk(%arg0) {mhlo.attributes = {k = 3 : i64, largest = true}, mhlo.version = 1 : i64}
// COMPOSITE-LABEL: func @best
// COMPOSITE-NEXT: composite "chlo.top_k" %arg0 {composite_attributes = {k = 3 : i64, largest = true}, decomposition = @chlo.top_k.impl,
// DEFAULT: mhlo.topk(%arg0, k = 3, largest = true)
func.func @best(%x: tensor<2x9xf32>) -> tensor<?x?xi32> {
  %values, %places = chlo.top_k(%x, k = 3) {largest = true} : tensor<2x9xf32> -> (tensor<?x?xf32>, tensor<?x?xi32>)
  return %places : tensor<?x?xi32>
}

// CALL-LABEL: func @experts
// CALL-NEXT: custom_call @chlo.ragged_dot(%arg0, %arg1, %arg2) {mhlo.attributes = {precision_config = ["HIGH", "DEFAULT"],
// CALL-SAME: ragged_dot_dimension_numbers = [dense<> : tensor<0xi64>, dense<> : tensor<0xi64>, dense<1> : tensor<1xi64>,
// CALL-SAME: dense<2> : tensor<1xi64>, dense<0> : tensor<1xi64>, dense<0> : tensor<1xi64>]}
// COMPOSITE-LABEL: func @experts
// COMPOSITE-NEXT: composite "chlo.ragged_dot" %arg0, %arg1, %arg2 {composite_attributes = {precision_config = ["HIGH", "DEFAULT"],
// DEFAULT: "mhlo.ragged_dot"
// DEFAULT-SAME: [#mhlo<precision HIGH>, #mhlo<precision DEFAULT>]
// DEFAULT-SAME: #mhlo.ragged_dot<dot_dimension_numbers = #mhlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [2]>,
// DEFAULT-SAME: lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>
func.func @experts(%rows: tensor<9x4xf32>, %weights: tensor<3x6x4xf32>, %sizes: tensor<3xi32>) -> tensor<9x6xf32> {
  %0 = "chlo.ragged_dot"(%rows, %weights, %sizes) {
    precision_config = [#chlo<precision HIGH>, #chlo<precision DEFAULT>],
    ragged_dot_dimension_numbers = #chlo.ragged_dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [2], lhs_ragged_dimensions = [0], rhs_group_dimensions = [0]>
  } : (tensor<9x4xf32>, tensor<3x6x4xf32>, tensor<3xi32>) -> tensor<9x6xf32>
  return %0 : tensor<9x6xf32>
}

// COMPOSITE: func.func private @chlo.acos.impl(%arg0: tensor<5xf16>) -> tensor<5xf16>
// COMPOSITE-NEXT: chlo.acos %arg0 {origin = "layer 3"}
