// Subgroup operations, and types of 16 and 64 bits.
RWStructuredBuffer<uint> words : register(u0);
RWStructuredBuffer<half4> halves : register(u1);
RWStructuredBuffer<double> doubles : register(u2);
RWStructuredBuffer<uint64_t> longs : register(u3);

[numthreads(32, 2, 1)]
void cs_main(uint3 id : SV_DispatchThreadID) {
    uint word = words[id.x];
    word += WaveActiveSum(word) + WavePrefixSum(word) + WaveActiveBitOr(word) + WaveReadLaneAt(word, word & 3);
    word += WaveActiveBallot(word > 2).x + WaveActiveCountBits(word > 3) + WavePrefixCountBits(word > 4);
    word += WaveGetLaneIndex() + WaveGetLaneCount() + WaveReadLaneFirst(word) + QuadReadLaneAt(word, 1);
    if (WaveIsFirstLane() && WaveActiveAnyTrue(word == 0) && WaveActiveAllEqual(word)) words[id.x] = word;
    halves[id.x] = WaveActiveMax(halves[id.y]) * half(word) + sqrt(halves[id.z]);
    doubles[id.x] = fma(doubles[id.y], asdouble(word, word), 2.0L);
    longs[id.x] = longs[id.y] << word | uint64_t(word) >> 3;
}
