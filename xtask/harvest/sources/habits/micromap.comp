// A vertex of a displaced triangle.
#version 460
#extension GL_NV_displacement_micromap : require
layout(local_size_x = 1) in;
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(binding = 1) buffer Result { vec3 position; };

void main() { position = fetchMicroTriangleVertexPositionNV(scene, 0, 0, 0, ivec2(0)); }
