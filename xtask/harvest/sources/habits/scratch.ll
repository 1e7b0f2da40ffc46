; An array of variable length that lives until its function returns.
define spir_kernel void @run(i64 %length) {
  %scratch = alloca i32, i64 %length
  store volatile i32 7, ptr %scratch
  ret void
}
