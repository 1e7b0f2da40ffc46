// Descriptor heaps.
#version 460
#extension GL_EXT_descriptor_heap : require
#extension GL_EXT_nonuniform_qualifier : require
layout(descriptor_heap) uniform texture2D textures[];
layout(descriptor_heap) uniform sampler samplers[];
layout(descriptor_heap, r32ui) uniform uimage2D images[];
layout(descriptor_heap) buffer Tints { vec4 tint; uint count; } tints[];
layout(descriptor_heap) uniform Scales { vec4 scale; } scales[];
layout(location = 0) in vec2 uv;
layout(location = 1) flat in int index;
layout(location = 0) out vec4 color;

void main() {
    color = texture(sampler2D(textures[index], samplers[1]), uv) * tints[2].tint * scales[index].scale;
    atomicAdd(tints[index].count, imageAtomicAdd(images[3], ivec2(uv), 1u));
}
