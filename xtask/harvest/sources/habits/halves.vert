// Transform feedback of 16-bit floats, which OpenGL allows.
#version 450
#extension GL_AMD_gpu_shader_half_float : require
layout(location = 0, xfb_buffer = 0, xfb_stride = 6, xfb_offset = 0) out f16vec3 normal;

void main() { normal = f16vec3(1); }
