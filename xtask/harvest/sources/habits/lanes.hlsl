// Subgroup values in a ray generation shader.
RWStructuredBuffer<uint> lanes;

[shader("raygeneration")]
void generate() { lanes[WaveGetLaneIndex()] = WaveGetLaneCount(); }
