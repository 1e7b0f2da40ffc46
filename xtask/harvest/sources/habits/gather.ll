; A gather, whose disabled lanes take their values from a vector.
declare <4 x i32> @llvm.masked.gather.v4i32.v4p1(<4 x ptr addrspace(1)>, i32, <4 x i1>, <4 x i32>)

define spir_func <4 x i32> @gather(<4 x ptr addrspace(1)> %from, <4 x i1> %mask) {
  %values = call <4 x i32> @llvm.masked.gather.v4i32.v4p1(<4 x ptr addrspace(1)> %from, i32 4, <4 x i1> %mask, <4 x i32> zeroinitializer)
  ret <4 x i32> %values
}
