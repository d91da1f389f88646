func.func @activate(%x: f32) -> f32 {
  %y = act.relu %x : f32
  return %y : f32
}

func.func @scale(%a: i32, %b: i32) -> (i32, i32) {
  %three = arith.constant 3 : i32
  %four = arith.constant 4 : i32
  %0 = arith.muli %a, %three : i32
  %1 = arith.muli %b, %four : i32
  return %0, %1 : i32, i32
}
