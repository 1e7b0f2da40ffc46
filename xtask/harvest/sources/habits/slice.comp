#version 460
#extension GL_QCOM_cooperative_matrix_conversion : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 0) buffer Data { float f; };
void main() {
    float whole[8] = float[](f, f, f, f, f, f, f, f), part[4];
    extractSubArrayQCOM(whole, 4, part);
    f = part[0];
}
