// Arrays that share their locations, in an arrayed interface.
#version 450
layout(vertices = 3) out;
layout(location = 0, component = 0) out vec2 low[][2];
layout(location = 0, component = 2) out vec2 high[][2];
layout(location = 2) patch out Shared { vec4 center; } shared_values;

void main() {
    low[gl_InvocationID][0] = high[gl_InvocationID][1] = vec2(1);
    shared_values.center = vec4(1);
}
