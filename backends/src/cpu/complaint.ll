; A failed check calls puts and then abort, which would leave the message in stdout's buffer. This writes it to stderr.

@downhaul.line = private constant [4 x i8] c"%s\0A\00"

declare i32 @dprintf(i32, ptr, ...)

define void @puts(ptr %message) {
  call i32 (i32, ptr, ...) @dprintf(i32 2, ptr @downhaul.line, ptr %message)
  ret void
}
