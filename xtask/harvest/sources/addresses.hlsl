// Buffer device addresses.
struct Push { uint64_t scene; uint64_t model; };
[[vk::push_constant]] Push push;

float4 vs_main(float4 position : POSITION) : SV_Position {
    vk::RawBufferStore<float>(push.model + 64, position.x);
    return mul(vk::RawBufferLoad<float4x4>(push.scene), position) + vk::RawBufferLoad<float4>(push.model, 16);
}
