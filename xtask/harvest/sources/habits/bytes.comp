// 8-bit storage in SPIR-V 1.0.
#version 460
#extension GL_EXT_shader_8bit_storage : require
layout(local_size_x = 1) in;
layout(binding = 0) buffer Bytes { uint8_t first; uint total; };

void main() { total = uint(first); }
