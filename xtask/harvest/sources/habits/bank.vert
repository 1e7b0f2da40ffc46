#version 460
#extension GL_NV_push_constant_bank : require
layout(push_constant, bank = 1) uniform Constants { vec4 position; };
void main() { gl_Position = position; }
