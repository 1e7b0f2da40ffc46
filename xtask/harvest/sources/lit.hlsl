// A textured, shadowed and skinned mesh.
struct Light { float4 position; float3 color; float radius; float4x4 view; };
struct Scene { float4x4 projection; float4x4 view; row_major float3x4 model; Light lights[3]; float3 eye; int debug; };
cbuffer Frame : register(b0) { Scene scene; }
struct Push { float4x4 model; uint material; float alpha; };
[[vk::push_constant]] Push push;
[[vk::constant_id(0)]] const bool MASKED = false;
[[vk::constant_id(1)]] const int SAMPLES = 4;
[[vk::constant_id(2)]] const float CUTOFF = 0.5;
StructuredBuffer<float4x4> joints : register(t1);
Texture2D albedo : register(t2);
SamplerState linear_sampler : register(s2);
Texture2DArray shadows : register(t3);
SamplerComparisonState shadow_sampler : register(s3);
TextureCube sky : register(t4);
TextureCubeArray probes : register(t5);
Texture3D fog : register(t6);
Texture2DMS<float4> resolved : register(t7);
Texture2D<uint> ids : register(t8);
Texture2D materials[8] : register(t9);
Texture2D<float> depth : register(t20);
Buffer<float4> texels : register(t21);

struct Vertex {
    [[vk::location(0)]] float3 position : POSITION0;
    [[vk::location(1)]] float3 normal : NORMAL0;
    [[vk::location(2)]] float2 uv : TEXCOORD0;
    [[vk::location(3)]] float4 joint : TEXCOORD1;
    [[vk::location(4)]] int layer : TEXCOORD2;
    [[vk::location(5)]] float4x4 instance : TEXCOORD3;
};
struct Varying {
    float4 position : SV_Position;
    [[vk::location(0)]] centroid float3 normal : NORMAL0;
    [[vk::location(1)]] noperspective float2 uv : TEXCOORD0;
    [[vk::location(2)]] nointerpolation int layer : TEXCOORD1;
    [[vk::location(3)]] float3 world : TEXCOORD2;
    [[vk::location(4)]] uint instance : TEXCOORD3;
    [[vk::location(5)]] sample float3 color : COLOR0;
    [[vk::location(6)]] float3 lights[2] : TEXCOORD4;
    float clip : SV_ClipDistance0;
    float cull : SV_CullDistance0;
};
static const float4x4 bias = float4x4(0.5, 0, 0, 0.5, 0, 0.5, 0, 0.5, 0, 0, 1, 0, 0, 0, 0, 1);

Varying vs_main(Vertex v, uint index : SV_VertexID, uint instance : SV_InstanceID) {
    Varying o = (Varying)0;
    float4x4 skin = joints[int(v.joint.x)] * v.joint.y + joints[int(v.joint.z)] * v.joint.w;
    precise float4 world = mul(v.instance, mul(skin, mul(push.model, float4(v.position, 1))));
    o.position = mul(scene.projection, mul(scene.view, world));
    o.normal = mul((float3x3)scene.model, v.normal);
    o.uv = v.uv + float2((index << 1) & 2, index & 2);
    o.layer = v.layer;
    o.world = mul(bias, world).xyz;
    o.instance = instance;
    o.clip = dot(world, float4(0, 1, 0, 0));
    for (int i = 0; i < 2; i++) o.lights[i] = scene.lights[i].position.xyz - world.xyz;
    return o;
}

float4 resolve(Texture2DMS<float4> image, int2 at) {
    float4 sum = 0;
    for (int i = 0; i < SAMPLES; i++) sum += image.Load(at, i);
    return sum / SAMPLES;
}
float4 look(Texture2D image, SamplerState state, float2 uv) { return image.Sample(state, uv); }

struct Targets { float4 color : SV_Target0; uint id : SV_Target1; float depth : SV_Depth; uint mask : SV_Coverage; };

Targets ps_main(Varying v, bool front : SV_IsFrontFace, uint sample_index : SV_SampleIndex, uint primitive : SV_PrimitiveID) {
    float4 color = look(albedo, linear_sampler, v.uv);
    if (MASKED && color.a < CUTOFF) discard;
    clip(push.alpha);
    uint width, height, layers, levels;
    shadows.GetDimensions(0, width, height, layers, levels);
    resolved.GetDimensions(width, height, layers);
    texels.GetDimensions(levels);
    [unroll] for (int i = 0; i < 3; i++) {
        color *= shadows.SampleCmpLevelZero(shadow_sampler, float3(v.uv, i), v.world.z, int2(1, -1));
        color += shadows.GatherCmp(shadow_sampler, float3(v.uv, i), v.world.z);
    }
    color += sky.SampleLevel(linear_sampler, reflect(v.world, normalize(v.normal)), 2);
    color += probes.SampleBias(linear_sampler, float4(v.normal, v.layer), 0.5);
    color += fog.SampleGrad(linear_sampler, v.world, ddx(v.world), ddy_fine(v.world));
    color += materials[push.material].Sample(linear_sampler, v.uv, int2(2, 2));
    color += albedo.GatherGreen(linear_sampler, v.uv, int2(v.layer, 1)) + albedo.mips[1][uint2(v.position.xy)];
    color += resolve(resolved, int2(v.position.xy)) + texels[primitive];
    color += depth.Sample(linear_sampler, v.uv) + depth.SampleCmp(shadow_sampler, v.uv, 0.5);
    color.rgb += albedo.CalculateLevelOfDetail(linear_sampler, v.uv) + fwidth(v.color) + v.lights[v.instance & 1];
    color.rgb += refract(v.world, v.normal, 0.6) + fmod(v.world, 2) + ldexp(v.world, v.color) + rcp(v.color);
    switch (scene.debug) {
    case 1: color.rgb = front ? v.normal : -v.normal; break;
    case 2: case 3: color.r = frac(color.g);
    default: color = saturate(pow(color, 1 / 2.2));
    }
    Targets o = { color, ids.Load(int3(v.position.xy, 0)) + width + height + layers + levels, v.position.z, 1u << sample_index };
    return o;
}
