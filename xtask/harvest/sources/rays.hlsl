// The ray tracing stages for triangles.
RaytracingAccelerationStructure scene : register(t0);
RWTexture2D<float4> image : register(u1);
cbuffer Camera : register(b2) { float4x4 inverse; float4 light; int vertex_size; }
StructuredBuffer<float4> corners : register(t3);
Texture2D textures[] : register(t5);
SamplerState texture_sampler : register(s4);
struct Record { float3 tint; };
[[vk::shader_record_ext]] ConstantBuffer<Record> record;

struct Payload { [[vk::location(0)]] float3 color; float distance; bool shadowed; };
struct Attributes { float2 weights; };
struct Callee { float3 color; };

[shader("raygeneration")]
void generate() {
    float2 at = (DispatchRaysIndex().xy + 0.5) / DispatchRaysDimensions().xy;
    RayDesc ray = { mul(inverse, float4(0, 0, 0, 1)).xyz, 0.001, float3(at, 1), 10000.0 };
    Payload payload = (Payload)0;
    for (int i = 0; i < 3; i++) TraceRay(scene, RAY_FLAG_FORCE_OPAQUE, 0xff, 0, 0, 0, ray, payload);
    image[DispatchRaysIndex().xy] = float4(payload.color * record.tint, 0);
}

[shader("closesthit")]
void hit(inout Payload payload, in Attributes attributes) {
    float4 corner = corners[PrimitiveIndex() * vertex_size + InstanceID() + InstanceIndex()];
    payload.color = textures[NonUniformResourceIndex(GeometryIndex())].SampleLevel(texture_sampler, attributes.weights, 0).rgb;
    RayDesc ray = { WorldRayOrigin() + WorldRayDirection() * RayTCurrent(), RayTMin(), mul(ObjectToWorld3x4(), corner), 100.0 };
    payload.shadowed = true;
    TraceRay(scene, RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH | RAY_FLAG_SKIP_CLOSEST_HIT_SHADER, 0xff, 0, 0, 1, ray, payload);
    Callee callee = { light.rgb };
    CallShader(HitKind(), callee);
    payload.color *= callee.color;
}

[shader("anyhit")]
void any_hit(inout Payload payload, in Attributes attributes) {
    if (attributes.weights.x < 0.1) IgnoreHit();
    if (RayFlags() != 0) AcceptHitAndEndSearch();
}

[shader("miss")]
void miss(inout Payload payload) { payload.color = record.tint; payload.shadowed = false; }

[shader("callable")]
void call(inout Callee callee) { callee.color = DispatchRaysIndex(); }
