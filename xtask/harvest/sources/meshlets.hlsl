// Task and mesh shaders.
cbuffer Camera : register(b0) { float4x4 transform; }
struct Payload { uint meshlets[32]; };
groupshared Payload payload;

[numthreads(32, 1, 1)]
void as_main(uint id : SV_DispatchThreadID) {
    payload.meshlets[id % 32] = id;
    DispatchMesh(3, 1, 1, payload);
}

struct Vertex { float4 position : SV_Position; [[vk::location(0)]] float4 color : COLOR0; };
struct Primitive { bool culled : SV_CullPrimitive; uint id : SV_PrimitiveID; [[vk::location(1)]] float3 normal : NORMAL0; };
static const float4 corners[3] = { float4(0, -1, 0, 1), float4(-1, 1, 0, 1), float4(1, 1, 0, 1) };

[outputtopology("triangle")] [numthreads(1, 1, 1)]
void ms_main(out indices uint3 triangles[1], out vertices Vertex points[3], out primitives Primitive faces[1],
             in payload Payload given, uint3 id : SV_DispatchThreadID) {
    SetMeshOutputCounts(3, 1);
    for (uint i = 0; i < 3; i++) {
        points[i].position = mul(transform, corners[i] + given.meshlets[id.x]);
        points[i].color = corners[i];
    }
    triangles[0] = uint3(0, 1, 2);
    faces[0].culled = false;
    faces[0].id = id.x;
    faces[0].normal = corners[0].xyz;
}
