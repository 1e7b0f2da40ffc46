#version 460
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_float_e2m3 : require
layout(binding = 0) buffer Data { uvec3 packed_bytes; vec4 floats; };
void main() { floats = vec4(unpackFloat4xfe2m3EXT(u8vec3(packed_bytes))); }
