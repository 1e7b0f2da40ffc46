// Direct3D's packing: a scalar in the last row of a matrix, and structures that are only as aligned as their scalars.
cbuffer Packed { float3x3 rotation; float scale; }
struct Pair { float2 value; };
struct Node { float4 color; float depth; Pair pair; };
StructuredBuffer<Node> nodes;

float4 ps_main(float3 normal : NORMAL) : SV_Target {
    return float4(mul(rotation, normal), scale) + nodes[0].color + nodes[1].pair.value.x;
}
