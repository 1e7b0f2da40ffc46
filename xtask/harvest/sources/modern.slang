// What Slang has beyond HLSL: several stages in a module, pointers, combined samplers, interfaces and parameter blocks.
struct Scene { float4x4 transform; float4 tint; };
struct Link { float value; Link *next; };
struct Material { Sampler2D albedo; float4 factor; };
ConstantBuffer<Scene> scene;
ParameterBlock<Material> material;
Sampler2D textures[];
Sampler2DArray layers;
SamplerCube sky;
Sampler2DShadow shadow;
Sampler2DMS resolved;
[[vk::input_attachment_index(0)]] SubpassInput attachment;
RWStructuredBuffer<Atomic<uint>> counters;
RWStructuredBuffer<float> values;
RWTexture2D<uint> heads;
WTexture2D<float4> written;
[SpecializationConstant] const int COUNT = 4;

interface IShade { float3 shade(float3 normal); }
struct Flat : IShade { float3 color; float3 shade(float3 normal) { return color; } }
struct Lambert : IShade { float3 light; float3 shade(float3 normal) { return max(dot(normal, light), 0); } }

struct Varying { float4 position : SV_Position; float3 normal; float2 uv; nointerpolation int index; uint layer; };
struct Emitted { Varying varying; float size : SV_PointSize; };

[shader("vertex")]
Emitted vertex(float3 position, int index, uint id : SV_VertexID, uint instance : SV_InstanceID, uniform Scene *model, uniform Link *links) {
    Emitted o = {};
    o.varying.position = mul(scene.transform, mul(model->transform, float4(position, 1)));
    for (Link *link = links; link != nullptr; link = link->next) o.size += link[id].value;
    o.varying.index = index;
    o.varying.layer = instance;
    return o;
}

[shader("fragment")]
float4 fragment(Varying v, float2 point : SV_PointCoord, bool front : SV_IsFrontFace) {
    IShade shade;
    if (front) shade = Flat(scene.tint.rgb); else shade = Lambert(v.normal);
    float4 color = material.albedo.Sample(v.uv) * material.factor + attachment.SubpassLoad();
    color += textures[NonUniformResourceIndex(v.index)].Sample(point) + layers.Sample(float3(v.uv, v.layer));
    color += sky.SampleLevel(v.normal, 1) + shadow.SampleCmp(v.uv, v.position.z);
    float width, height;
    material.albedo.GetDimensions(width, height);
    for (int i = 0; i < COUNT; i++) color += resolved.Load(int2(width, height), i);
    if (color.a < 0.5) discard;
    uint previous;
    InterlockedExchange(heads[uint2(v.position.xy)], counters[0].add(1), previous);
    return float4(shade.shade(v.normal), previous) * color;
}

[Differentiable] float square(float x) { return x * x; }

[shader("compute")] [numthreads(COUNT, 1, 1)]
void compute(uint3 id : SV_DispatchThreadID) {
    var x = diffPair(values[id.x]);
    bwd_diff(square)(x, 1);
    values[id.x] = x.d + counters[1].load();
    counters[2].store(id.x);
    counters[3].compareExchange(0, 1);
    written.Store(id.xy, x.d);
}
