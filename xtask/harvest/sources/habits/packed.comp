#version 460
#extension GL_NV_cooperative_vector : require
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 0) buffer Weights { uint weights[]; };
void main() {
    coopvecNV<int, 2> bytes = coopvecNV<int, 2>(1);
    coopvecNV<int, 8> sums;
    coopVecMatMulNV(sums, bytes, gl_ComponentTypeSignedInt8PackedNV, weights, 0, gl_ComponentTypeSignedInt8NV, 8, 8,
        gl_CooperativeVectorMatrixLayoutRowMajorNV, false, 16);
}
