// Arrays of resources, a restricted buffer, an array of specialized length in a block, and 8-bit storage.
#version 460
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_buffer_reference : require
layout(constant_id = 0) const int COUNT = 4;
layout(binding = 0) uniform sampler2D textures[4];
layout(binding = 1) uniform Lights { vec4 colors[COUNT]; } lights;
layout(binding = 2) restrict buffer Totals { vec4 total; } totals;
layout(buffer_reference) buffer Bytes { uint8_t bytes[]; };
layout(push_constant) uniform Push { int index; Bytes table; };
layout(location = 0) out vec4 color;

float shade(float value) { return value * float(uint(table.bytes[0])); }

void main() { color = texture(textures[index], vec2(0)) + lights.colors[0] + totals.total * shade(color.x); }
