// RUN: downhaul opt %s --arith-expand | FileCheck %s --check-prefixes=CHECK,ORDERED
// RUN: downhaul opt %s --arith-expand=ignore-signed-zeros | FileCheck %s --implicit-check-not=arith.bitcast

// CHECK-LABEL: func @zeros_are_ordered
// CHECK: arith.cmpf ugt, %arg0, %arg1
// CHECK: arith.cmpf uno, %arg1, %arg1
// ORDERED: arith.andi {{.*}} : vector<4xi16>
// CHECK-NOT: arith.maximumf
func.func @zeros_are_ordered(%a: vector<4xf16>, %b: vector<4xf16>) -> vector<4xf16> {
  %0 = arith.maximumf %a, %b : vector<4xf16>
  return %0 : vector<4xf16>
}

// CHECK-LABEL: func @zeros_cannot_matter
// CHECK-NOT: {{arith.bitcast|arith.minimumf}}
// CHECK: return
func.func @zeros_cannot_matter(%a: f32, %b: f32) -> f32 {
  %six = arith.constant 6.0 : f32
  %0 = arith.minimumf %six, %a : f32
  %1 = arith.minimumf %0, %b fastmath<nsz> : f32
  return %1 : f32
}

// The quotient is corrected, since negating an operand would overflow.
// CHECK-LABEL: func @ceiling
// CHECK: %[[QUOTIENT:.*]] = arith.divsi %arg0, %arg1
// CHECK: %[[NEXT:.*]] = arith.addi %[[QUOTIENT]]
// CHECK: arith.select %{{.*}}, %[[NEXT]], %[[QUOTIENT]]
func.func @ceiling(%a: i8, %b: i8) -> i8 {
  %0 = arith.ceildivsi %a, %b : i8
  return %0 : i8
}
