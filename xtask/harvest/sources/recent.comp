// Extensions that are newer than the packaged test suites.
#version 460
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_bfloat16 : require
#extension GL_EXT_float_e4m3 : require
#extension GL_EXT_long_vector : require
#extension GL_EXT_integer_dot_product : require
#extension GL_NV_cooperative_vector : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Floats { float floats[]; };
layout(binding = 1) buffer Brains { bfloat16_t brains[]; };
layout(binding = 2) buffer Bytes { floate4m3_t bytes[]; };
layout(binding = 3) buffer Words { uint words[]; };
layout(constant_id = 0) const int SIZE = 8;

void main() {
    coopmat<bfloat16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseA> a;
    coopmat<floate4m3_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB> b;
    coopMatLoad(a, brains, 0, 16, gl_CooperativeMatrixLayoutRowMajor);
    coopMatLoad(b, bytes, 0, 16, gl_CooperativeMatrixLayoutColumnMajor);
    coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator> c = coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>(0);
    c = coopMatMulAdd(a, coopmat<bfloat16_t, gl_ScopeSubgroup, 16, 16, gl_MatrixUseB>(b), c);
    coopMatStore(c, floats, 0, 16, gl_CooperativeMatrixLayoutRowMajor);

    vector<float, 7> seven = vector<float, 7>(floats[0]);
    vector<float, SIZE> sized = vector<float, SIZE>(floats[1]);
    seven = max(seven * seven, sqrt(seven));
    floats[2] = dot(seven, seven) + (sized + sized)[words[0]] + float(brains[0]) + float(bytes[0]);
    words[1] = dotPacked4x8EXT(words[2], words[3]);

    coopvecNV<float16_t, 8> inputs, outputs;
    coopVecLoadNV(inputs, words, 0);
    coopVecMatMulNV(outputs, inputs, gl_ComponentTypeFloat16NV, words, 0, gl_ComponentTypeFloat16NV, 8, 8,
        gl_CooperativeVectorMatrixLayoutRowMajorNV, false, 16);
    coopVecStoreNV(tanh(outputs), words, 0);
}
