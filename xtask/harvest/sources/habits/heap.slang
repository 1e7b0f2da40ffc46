[shader("compute")] [numthreads(1, 1, 1)]
void main(uint3 t : SV_DispatchThreadID, uniform DescriptorHandle<RWTexture2D<uint, 0, 37>> counts) {
    InterlockedAdd(counts[t.xy], 1);
}
