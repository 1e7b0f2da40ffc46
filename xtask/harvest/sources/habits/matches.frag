#version 460
#extension GL_QCOM_image_processing : require
#extension GL_QCOM_image_processing2 : require
layout(binding = 0) uniform sampler2D blocks[2];
layout(binding = 1) uniform sampler2DArray weights[2];
layout(binding = 2) uniform sampler2D plain;
layout(binding = 3) uniform sampler2D windows[2];
layout(location = 0) out vec4 color;
void main() {
    uvec2 at = uvec2(0), size = uvec2(4);
    color = textureBlockMatchSADQCOM(blocks[0], at, blocks[1], at, size);
    color += textureWeightedQCOM(plain, vec2(0), weights[1]);
    color += textureBlockMatchWindowSADQCOM(windows[0], at, windows[1], at, size);
    color += textureBlockMatchGatherSADQCOM(blocks[0], at, blocks[1], at, size);
}
