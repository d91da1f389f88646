// CHECK-LABEL: @types
// CHECK-NEXT: "kit.out"(%arg0)
// CHECK-NEXT: "kit.out"(%arg1)
// CHECK-NEXT: "kit.in"(%arg2)
// CHECK-NEXT: "kit.out"(%arg3) : (i32) -> !kit.box<4>
// CHECK-NEXT: (!kit.box<4>) -> !kit.box<2>
// CHECK-NEXT: "kit.in"(%arg3)
func.func @types(%token: !kit.token, %boxes: tensor<2x!kit.box<1>>, %box: !kit.box<1>, %x: i32)
    -> (i1, i1, i1, !kit.box<2>, i1) {
  %0 = "kit.in"(%token) : (!kit.token) -> i1
  %1 = "kit.in"(%boxes) : (tensor<2x!kit.box<1>>) -> i1
  %2 = "kit.in"(%box) : (!kit.box<1>) -> i1
  %3 = "kit.in"(%x) : (i32) -> !kit.box<2>
  %4 = "kit.in"(%x) : (i32) -> i1
  return %0, %1, %2, %3, %4 : i1, i1, i1, !kit.box<2>, i1
}

// CHECK-LABEL: @attributes
// CHECK-NEXT: "kit.clamp"(%arg0) <{range = #kit.range<-1, 1>}>
// CHECK-NEXT: "kit.clamp"(%arg0) <{range = #kit.range<0, 5>}>
// CHECK-NEXT: "kit.tag"(%arg0)
// CHECK-NEXT: amount = 2 : i32
// CHECK-NEXT: amount = 3 : i32
// CHECK-NEXT: "kit.as"(%arg0) <{to = f32}> : (i32) -> f32
func.func @attributes(%x: i32) -> (i32, i32, i32, i32, i32, i32) {
  %0 = "kit.tag"(%x) {tag = #kit.range<0, 0>} : (i32) -> i32
  %1 = "kit.tag"(%x) {tag = #kit.range<0, 5>} : (i32) -> i32
  %2 = "kit.tag"(%x) {tag = 0} : (i32) -> i32
  %3 = "kit.shift"(%x) <{amount = 1 : i32}> : (i32) -> i32
  %4 = "kit.shift"(%x) <{amount = 3 : i32}> : (i32) -> i32
  %5 = "kit.cast"(%x) {to = f32} : (i32) -> i32
  return %0, %1, %2, %3, %4, %5 : i32, i32, i32, i32, i32, i32
}

// CHECK-LABEL: @defaults
// CHECK-NEXT: "kit.window"(%arg0) <{window = [1, 1]}>
// CHECK-NEXT: "kit.window"(%arg0) <{window = [2, 3]}>
// CHECK-NEXT: "kit.pool"(%arg0) <{window = [2]}>
func.func @defaults(%x: f32) -> (f32, f32, f32) {
  %0 = "kit.pool"(%x) : (f32) -> f32
  %1 = "kit.pool"(%x) {window = [2, 3]} : (f32) -> f32
  %2 = "kit.pool"(%x) {window = [2]} : (f32) -> f32
  return %0, %1, %2 : f32, f32, f32
}

// CHECK-LABEL: @constants
// CHECK: "kit.tag"({{.*}}) <{tag = 7 : i32}>
// CHECK: "kit.out"({{.*}}) : (i64) -> i1
func.func @constants() -> (i1, i1) {
  %narrow = "kit.constant"() {value = 7 : i32} : () -> i32
  %0 = "kit.out"(%narrow) : (i32) -> i1
  %wide = "kit.constant"() {value = 7 : i64} : () -> i64
  %1 = "kit.out"(%wide) : (i64) -> i1
  return %0, %1 : i1, i1
}
