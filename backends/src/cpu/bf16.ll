; LLVM calls these to round a scalar to bf16. libgcc has them only from GCC 13 on.

define weak bfloat @__truncsfbf2(float %x) {
  %bits = bitcast float %x to i32
  %upper = lshr i32 %bits, 16
  %odd = and i32 %upper, 1
  %half_step = add i32 %odd, 32767
  %nearest = add i32 %bits, %half_step
  %quiet = or i32 %bits, 4194304
  %is_nan = fcmp uno float %x, %x
  %rounded = select i1 %is_nan, i32 %quiet, i32 %nearest
  %shifted = lshr i32 %rounded, 16
  %narrow = trunc i32 %shifted to i16
  %result = bitcast i16 %narrow to bfloat
  ret bfloat %result
}

; The first step rounds to odd, so that the second does not round twice.
define weak bfloat @__truncdfbf2(double %x) {
  %nearest = fptrunc double %x to float
  %back = fpext float %nearest to double
  %size = call double @llvm.fabs.f64(double %x)
  %back_size = call double @llvm.fabs.f64(double %back)
  %overshot = fcmp ogt double %back_size, %size
  %inexact = fcmp one double %back, %x
  %bits = bitcast float %nearest to i32
  %step = zext i1 %overshot to i32
  %towards_zero = sub i32 %bits, %step
  %lost = zext i1 %inexact to i32
  %odd = or i32 %towards_zero, %lost
  %single = bitcast i32 %odd to float
  %result = call bfloat @__truncsfbf2(float %single)
  ret bfloat %result
}
