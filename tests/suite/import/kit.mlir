// What each pattern of KitPatterns.td does, and what it leaves alone.

// CHECK-LABEL: @either
// CHECK-COUNT-2: "kit.sum"()
// CHECK: "kit.pair"(%arg1,
func.func @either(%x: i32, %y: i32) -> (i32, i32, i32) {
  %n = "kit.neg"(%x) : (i32) -> i32
  %a = "kit.pair"(%x, %n) : (i32, i32) -> i32
  %b = "kit.pair"(%n, %x) : (i32, i32) -> i32
  %c = "kit.pair"(%y, %n) : (i32, i32) -> i32
  return %a, %b, %c : i32, i32, i32
}

// CHECK-LABEL: @variadic
// CHECK-NEXT: "kit.pair"(%arg1, %arg0)
// CHECK-NEXT: "kit.total"(%arg0, %arg0, %arg1, %arg1)
// CHECK-NEXT: "kit.sum"(%arg0, %arg1)
// CHECK-NEXT: "kit.total"(%arg1, %arg0, %arg0)
// CHECK-NEXT: "kit.zip"
func.func @variadic(%x: i32, %y: i32) -> (i32, i32, i32, i32, i32) {
  %n = "kit.neg"(%y) : (i32) -> i32
  %a = "kit.sum"(%x, %n) : (i32, i32) -> i32
  %b = "kit.sum"(%x, %y, %y) : (i32, i32, i32) -> i32
  %c = "kit.sum"(%x, %y) : (i32, i32) -> i32
  %d = "kit.zip"(%y, %x, %x) <{operandSegmentSizes = array<i32: 1, 2>}> : (i32, i32, i32) -> i32
  %e = "kit.zip"(%y, %x, %x) <{operandSegmentSizes = array<i32: 2, 1>}> : (i32, i32, i32) -> i32
  return %a, %b, %c, %d, %e : i32, i32, i32, i32, i32
}

// CHECK-LABEL: @results
// CHECK-NEXT: [[H:%[0-9]+]]:2 = "kit.halves"(%arg0)
// CHECK-NEXT: [[N:%[0-9]+]] = "kit.neg"(%arg0)
// CHECK-NEXT: [[C:%[0-9]+]]:2 = "kit.carry"(%arg0)
// CHECK-NEXT: return [[H]]#1, [[H]]#0, [[N]], [[C]]#1
func.func @results(%x: i32) -> (i32, i32, i32, i1) {
  %a:2 = "kit.split"(%x) : (i32) -> (i32, i32)
  %b:2 = "kit.carry"(%x) : (i32) -> (i32, i1)
  %c:2 = "kit.carry"(%x) : (i32) -> (i32, i1)
  return %a#0, %a#1, %b#0, %c#1 : i32, i32, i32, i1
}

// CHECK-LABEL: @any_result
// CHECK-COUNT-2: "kit.in"(%arg0) : (i32) -> f64
func.func @any_result(%x: i32) -> (f64, f64) {
  %h:2 = "kit.halves"(%x) : (i32) -> (i32, i32)
  %a = "kit.out"(%h#0) : (i32) -> f64
  %b = "kit.out"(%h#1) : (i32) -> f64
  return %a, %b : f64, f64
}

// CHECK-LABEL: @effects_in_order
// CHECK-NEXT: "kit.trace"(%arg0)
// CHECK-NEXT: "kit.neg"(%arg0)
// CHECK-NEXT: "kit.trace"(%0)
// CHECK-NEXT: %1 = "kit.read"(%arg0)
// CHECK-NEXT: %2 = "kit.read"(%arg1)
// CHECK-NEXT: %3 = "kit.pair"(%2, %2)
// CHECK-NEXT: "kit.pair"(%1, %3)
func.func @effects_in_order(%x: i32, %y: i32) -> i32 {
  "kit.log"(%x) : (i32) -> ()
  %a = "kit.poll"(%x, %y) : (i32, i32) -> i32
  return %a : i32
}

// CHECK-LABEL: @return_types
// CHECK-NEXT: "kit.out"(%arg0) : (i8) -> i64
// CHECK-NEXT: "kit.out"(%0) : (i64) -> f64
// CHECK-NEXT: "kit.out"(%arg1) : (f16) -> f16
// CHECK-NEXT: "kit.out"(%2) : (f16) -> f64
func.func @return_types(%x: i8, %y: f16) -> (f64, f64) {
  %a = "kit.in"(%x) : (i8) -> f64
  %b = "kit.in"(%y) : (f16) -> f64
  return %a, %b : f64, f64
}

// CHECK-LABEL: @attributes
// CHECK-NEXT: %0 = "kit.step"(%arg0) <{by = 2 : i32, fast, label = "up"}>
// CHECK-NEXT: %1 = "kit.round"(%arg0) <{digits = 4 : i64
// CHECK-NEXT: %2 = "kit.round"(%arg0) <{mode = 1 : i32}>
// CHECK-NEXT: %3 = "kit.neg"(%arg0)
// CHECK-NEXT: return %0, %arg0, %1, %2, %3
func.func @attributes(%x: f32) -> (f32, f32, f32, f32, f32) {
  %a = "kit.round"(%x) <{mode = 0 : i32, digits = 9}> : (f32) -> f32
  %b = "kit.round"(%x) <{mode = 1 : i32, digits = 3}> : (f32) -> f32
  %c = "kit.round"(%x) <{mode = 1 : i32, digits = 4}> : (f32) -> f32
  %d = "kit.round"(%x) <{mode = 1 : i32}> : (f32) -> f32
  %e = "kit.step"(%x) <{label = "any", fast}> : (f32) -> f32
  return %a, %b, %c, %d, %e : f32, f32, f32, f32, f32
}

// The later pattern has the higher benefit.
// CHECK-LABEL: @benefit
// CHECK-NEXT: return %arg0
func.func @benefit(%x: f32) -> f32 {
  %n = "kit.neg"(%x) : (f32) -> f32
  %a = "kit.round"(%n) <{mode = 0 : i32}> : (f32) -> f32
  return %a : f32
}

// CHECK-LABEL: @constraints
// CHECK-NEXT: %0 = "kit.in"(%arg0) : (i32) -> i16
// CHECK-NEXT: %1 = "kit.out"(%0)
// CHECK-NEXT: %2 = "kit.out"(%arg1)
// CHECK-NEXT: return %arg0, %0, %1, %2, %arg2
func.func @constraints(%x: i32, %m: tensor<2x?xf32>, %w: i16) -> (i32, i16, i32, f32, i16) {
  %once = "kit.in"(%x) : (i32) -> i64
  %a = "kit.out"(%once) : (i64) -> i32
  %twice = "kit.in"(%x) : (i32) -> i16
  %b = "kit.out"(%twice) : (i16) -> i32
  %c = "kit.in"(%m) : (tensor<2x?xf32>) -> f32
  %n = "kit.neg"(%w) : (i16) -> i16
  %d = "kit.neg"(%n) : (i16) -> i16
  return %a, %twice, %b, %c, %d : i32, i16, i32, f32, i16
}
