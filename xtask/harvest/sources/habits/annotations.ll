; Annotations of the fields of a structure.
target triple = "spir64"

%pair = type { i32, i32 }
@note = private addrspace(2) constant [5 x i8] c"note\00", section "llvm.metadata"
@register = private addrspace(2) constant [13 x i8] c"{register:1}\00", section "llvm.metadata"

declare ptr @llvm.ptr.annotation.p0.p2(ptr, ptr addrspace(2), ptr addrspace(2), i32, ptr addrspace(2))

define spir_kernel void @run(ptr addrspace(1) %out) {
  %pair = alloca %pair
  %first = getelementptr %pair, ptr %pair, i32 0, i32 0
  %second = getelementptr %pair, ptr %pair, i32 0, i32 1
  %a = call ptr @llvm.ptr.annotation.p0.p2(ptr %first, ptr addrspace(2) @note, ptr addrspace(2) null, i32 1, ptr addrspace(2) null)
  %b = call ptr @llvm.ptr.annotation.p0.p2(ptr %second, ptr addrspace(2) @register, ptr addrspace(2) null, i32 2, ptr addrspace(2) null)
  store i32 7, ptr %a
  store i32 7, ptr %b
  store i32 7, ptr addrspace(1) %out
  ret void
}
