// Input attachments, bindless and sparse textures, and order-independent transparency.
[[vk::input_attachment_index(0)]] [[vk::binding(0)]] SubpassInput positions;
[[vk::input_attachment_index(1)]] [[vk::binding(1)]] SubpassInputMS<float4> normals;
Texture2D textures[] : register(t2);
SamplerState samplers[4] : register(s3);
[[vk::combinedImageSampler]] [[vk::binding(4)]] Texture2D sparse;
[[vk::combinedImageSampler]] [[vk::binding(4)]] SamplerState sparse_sampler;
struct Node { float4 color; float depth; uint next; };
RWStructuredBuffer<Node> nodes : register(u5);
globallycoherent RWTexture2D<uint> heads : register(u6);
struct Material { float4 tint; };
ConstantBuffer<Material> tints[4] : register(b7);
cbuffer Views : register(b8) { float4x4 views[2]; float4 weights[4]; float scalar; float3 packed; }

struct Varying {
    float4 position : SV_Position;
    [[vk::location(0)]] int index : TEXCOORD0;
    [[vk::location(1)]] float2 uv : TEXCOORD1;
};
struct Emitted { Varying varying; [[vk::builtin("PointSize")]] float size : PSIZE; };

Emitted vs_main(float3 position : POSITION, int index : TEXCOORD0, uint view : SV_ViewID) {
    Emitted o;
    o.varying.position = mul(views[view], float4(position + packed, scalar));
    o.varying.index = index;
    o.varying.uv = position.xy;
    o.size = 8;
    return o;
}

[earlydepthstencil]
float4 ps_main(Varying v) : SV_Target {
    float4 color = positions.SubpassLoad() + normals.SubpassLoad(1) + tints[v.index].tint;
    color *= textures[NonUniformResourceIndex(v.index)].Sample(samplers[NonUniformResourceIndex(v.index)], v.uv);
    uint status;
    float lod = 0;
    do {
        color += sparse.Sample(sparse_sampler, v.uv, int2(0, 0), lod++, status);
    } while (!CheckAccessFullyMapped(status));
    uint node, previous;
    InterlockedAdd(nodes[0].next, 1, node);
    InterlockedExchange(heads[uint2(v.position.xy)], node, previous);
    nodes[node].color = color;
    nodes[node].next = previous;
    Node sorted[16];
    int count = 0;
    while (node != 0xffffffff && count < 16) { sorted[count++] = nodes[node]; node = nodes[node].next; }
    for (int i = 0; i < count; i++) color = lerp(color, sorted[i].color, sorted[i].color.a);
    return color;
}
