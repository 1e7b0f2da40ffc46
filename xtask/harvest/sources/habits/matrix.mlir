// The bits of a cooperative matrix of floats, as integers. IREE only serializes the module.
hal.executable @bits {
  hal.executable.variant @spirv target(<"vulkan-spirv", "vulkan-spirv-fb">) {
    hal.executable.export @main ordinal(0) layout(#hal.pipeline.layout<bindings = []>)
    builtin.module {
      spirv.module Logical Vulkan
          requires #spirv.vce<v1.6, [Shader, VulkanMemoryModel, CooperativeMatrixKHR], [SPV_KHR_cooperative_matrix]> {
        spirv.func @main() "None" {
          %one = spirv.Constant 1.0 : f32
          %floats = spirv.CompositeConstruct %one : (f32) -> !spirv.coopmatrix<16x16xf32, Subgroup, MatrixA>
          %bits = spirv.Bitcast %floats
              : !spirv.coopmatrix<16x16xf32, Subgroup, MatrixA> to !spirv.coopmatrix<16x16xi32, Subgroup, MatrixA>
          spirv.Return
        }
        spirv.EntryPoint "GLCompute" @main
        spirv.ExecutionMode @main "LocalSize", 32, 1, 1
      }
    }
  }
}
