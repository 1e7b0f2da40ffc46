; A constant outside any address space.
@table = constant i32 7

define spir_kernel void @run(ptr addrspace(1) %out) {
  %value = load i32, ptr @table
  store i32 %value, ptr addrspace(1) %out
  ret void
}
