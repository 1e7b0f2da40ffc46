#version 460
// images.json gives the last texel, level and sample of each kind. One more in any of them is a fault.
layout(binding = 0, r32ui) uniform uimage2D plain;
layout(binding = 1, r32ui) uniform uimage2DArray layered;
layout(binding = 2, r32ui) uniform uimageCube cube;
layout(binding = 3, r32ui) uniform uimageBuffer texels;
layout(binding = 4) uniform usampler2D mipmapped;
layout(binding = 5) uniform usampler2DMS multisampled;
layout(push_constant) uniform Inputs { int column, row, layer, face, texel, level, in_level, sample_index; };

void main() {
    uint sum = imageAtomicAdd(plain, ivec2(0, row), 1);
    sum += imageLoad(layered, ivec3(0, 0, layer)).x;
    sum += imageLoad(cube, ivec3(0, 0, face)).x;
    sum += imageLoad(texels, texel).x;
    sum += texelFetch(mipmapped, ivec2(0), level).x;
    sum += texelFetchOffset(mipmapped, ivec2(in_level, 0), 1, ivec2(1, 0)).x;
    sum += texelFetch(multisampled, ivec2(0), sample_index).x;
    imageStore(plain, ivec2(column, 0), uvec4(sum));
}
