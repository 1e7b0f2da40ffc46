// Buffers of every kind, shared memory, atomics and storage images.
struct Particle { float4 position; float3 velocity; bool pinned; float2x2 spin; };
StructuredBuffer<Particle> before : register(t0);
RWStructuredBuffer<Particle> after : register(u1);
AppendStructuredBuffer<uint> born : register(u2);
ConsumeStructuredBuffer<uint> dead : register(u3);
ByteAddressBuffer raw : register(t4);
RWByteAddressBuffer counters : register(u5);
RWTexture2D<float4> image : register(u6);
[[vk::image_format("rgba8")]] RWTexture2DArray<unorm float4> layers : register(u7);
RWTexture3D<int> cells : register(u8);
RWBuffer<float2> pairs : register(u9);
Texture2D source : register(t10);
RWTexture2D<float> mips[4] : register(u11);
RWBuffer<uint> lists[2] : register(u16);
tbuffer Table : register(t19) { float4 table[4]; }
cbuffer Step : register(b20) { float seconds; int count; bool paused; }
[[vk::constant_id(0)]] const uint LIMIT = 32;
groupshared float4 tile[64];
groupshared uint total;

void accumulate(RWStructuredBuffer<Particle> particles, uint at, inout float3 force, out float size) {
    force += particles[at].velocity;
    float whole;
    size = modf(length(force), whole) + whole;
}

[numthreads(64, 1, 1)]
void cs_main(uint3 id : SV_DispatchThreadID, uint3 local : SV_GroupThreadID, uint index : SV_GroupIndex, uint3 group : SV_GroupID) {
    uint length, stride, old;
    before.GetDimensions(length, stride);
    if (id.x >= length || paused) return;
    tile[index] = before[id.x].position + source[id.xy] + table[group.x & 3];
    GroupMemoryBarrierWithGroupSync();
    Particle particle = before[id.x];
    float size;
    [loop] for (uint i = 0; i < LIMIT; i++) {
        if (particle.pinned) continue;
        accumulate(after, i, particle.velocity, size);
        particle.position += tile[i] * seconds * size;
    }
    after[id.x] = particle;
    InterlockedAdd(total, 1, old);
    InterlockedMax(cells[id], int(old));
    InterlockedCompareExchange(lists[group.y][0], 0, old, old);
    counters.InterlockedOr(4, firstbithigh(old) + countbits(old) + reversebits(old));
    counters.Store4(16, raw.Load4(local.x * 16) + f32tof16(size));
    AllMemoryBarrier();
    DeviceMemoryBarrierWithGroupSync();
    GroupMemoryBarrier();
    born.Append(dead.Consume());
    image.GetDimensions(length, stride);
    image[id.xy] = layers[id] + float4(pairs[id.x], f16tof32(length), determinant(particle.spin));
    layers[id] = asfloat(stride);
    pairs[id.x] = sign(particle.position.xy);
    mips[group.z][id.xy] = size;
}
