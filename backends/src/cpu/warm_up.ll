; A small loop, whose compilation touches the parts of LLVM that a kernel needs.
define void @scale(ptr noalias %values) {
entry:
  br label %loop
loop:
  %index = phi i64 [ 0, %entry ], [ %next, %loop ]
  %address = getelementptr float, ptr %values, i64 %index
  %old = load float, ptr %address
  %new = fmul float %old, 3.0
  store float %new, ptr %address
  %next = add i64 %index, 1
  %goes_on = icmp slt i64 %next, 64
  br i1 %goes_on, label %loop, label %done
done:
  ret void
}
