// Functions that return handles.
Texture2D textures[4];
SamplerState state;
RaytracingAccelerationStructure scene;
RWTexture2D<float3> colors;

[noinline] Texture2D pick(int index) { return textures[index]; }

#ifdef __SLANG__
[noinline] RayQuery<RAY_FLAG_NONE> start() {
    RayQuery<RAY_FLAG_NONE> query;
    RayDesc ray = { float3(0, 0, 0), 0, float3(0, 0, 1), 1 };
    query.TraceRayInline(scene, RAY_FLAG_NONE, 0xff, ray);
    return query;
}
#endif

[numthreads(1, 1, 1)]
void cs_main(uint2 id : SV_DispatchThreadID) {
#ifdef __SLANG__
    var query = start();
    if (query.Proceed()) return;
#endif
    colors[id] = pick(1).SampleLevel(state, 0, 0).rgb;
}
