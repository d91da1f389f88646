; An object file runs its kernels on the calling thread, unless the program that links it defines this function.

define weak void @downhaul_parallel_for(ptr %body, ptr %captures, i64 %count, i64 %cost) {
  call void %body(ptr %captures, i64 0, i64 %count)
  ret void
}
