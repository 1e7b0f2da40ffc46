// Values that only newer devices have.
struct Varying { float4 position : SV_Position; nointerpolation float3 color : COLOR0; };
struct Routed { Varying varying; uint layer : SV_RenderTargetArrayIndex; uint viewport : SV_ViewportArrayIndex; };

Routed vs_main(float4 position : POSITION, uint instance : SV_InstanceID) {
    Routed o = { position, position.xyz, instance, instance };
    printf("Position = %v4f", position);
    return o;
}

float4 ps_main(Varying v, float3 weights : SV_Barycentrics, uint rate : SV_ShadingRate, uint layer : SV_RenderTargetArrayIndex) : SV_Target {
    float3 color = GetAttributeAtVertex(v.color, 0) * weights.x + GetAttributeAtVertex(v.color, 1) * weights.y;
    return float4(color, rate + layer + QuadReadAcrossX(weights.z));
}
