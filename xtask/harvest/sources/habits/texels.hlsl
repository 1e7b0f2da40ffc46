// A storage image of three components, which Vulkan has no format for.
RWTexture2D<float3> colors;

[numthreads(1, 1, 1)]
void cs_main(uint2 id : SV_DispatchThreadID) { colors[id] = 1; }
