#version 320 es
// Narrow types under a default precision.
#extension GL_EXT_shader_explicit_arithmetic_types : require
precision mediump float;
precision mediump int;
layout(location = 0) flat in int index;
layout(location = 0) out vec4 color;

void main() {
    int8_t small = int8_t(index);
    float16_t half_value = float16_t(color.x) * 2.0hf;
    color = vec4(int(small + small), half_value, 0, 1);
}
