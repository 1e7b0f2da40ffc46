// Tessellation, and a geometry shader that draws into several viewports.
cbuffer Terrain : register(b0) { float4x4 transforms[2]; float4 planes[6]; float factor; }
Texture2D heights : register(t1);
SamplerState height_sampler : register(s1);

struct Point {
    float4 position : SV_Position;
    [[vk::location(0)]] float3 normal : NORMAL0;
    [[vk::location(1)]] float2 uv : TEXCOORD0;
    [[vk::location(2)]] float weights[3] : TEXCOORD1;
};
struct Factors { float outer[4] : SV_TessFactor; float inner[2] : SV_InsideTessFactor; [[vk::location(6)]] float3 center : CENTER; };

Factors factors(InputPatch<Point, 4> patch) {
    Factors o = (Factors)0;
    for (int i = 0; i < 6; i++) if (dot(patch[0].position, planes[i]) < 0) return o;
    for (int j = 0; j < 4; j++) o.outer[j] = factor * distance(patch[j].position, patch[(j + 1) % 4].position);
    o.inner[0] = o.inner[1] = lerp(o.outer[0], o.outer[3], 0.5);
    o.center = patch[0].normal;
    return o;
}

[domain("quad")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(4)]
[patchconstantfunc("factors")] [maxtessfactor(20.0f)]
Point hs_main(InputPatch<Point, 4> patch, uint index : SV_OutputControlPointID) { return patch[index]; }

[domain("quad")]
Point ds_main(Factors given, float2 at : SV_DomainLocation, const OutputPatch<Point, 4> patch) {
    Point o = patch[0];
    o.uv = lerp(patch[0].uv, patch[1].uv, at.x) + given.center.xy;
    o.position = mul(transforms[0], lerp(patch[0].position, patch[2].position, at.y));
    o.position.y -= heights.SampleLevel(height_sampler, o.uv, 0).r * given.inner[0];
    return o;
}

struct Routed {
    float4 position : SV_Position;
    uint viewport : SV_ViewportArrayIndex;
    uint layer : SV_RenderTargetArrayIndex;
    uint primitive : SV_PrimitiveID;
    [[vk::location(0)]] float3 normal : NORMAL0;
};

[maxvertexcount(3)] [instance(2)]
void gs_main(triangle Point corners[3], inout TriangleStream<Routed> stream, uint instance : SV_GSInstanceID, uint primitive : SV_PrimitiveID) {
    for (int i = 0; i < 3; i++) {
        Routed o = { mul(transforms[instance], corners[i].position), instance, instance, primitive, corners[i].normal };
        stream.Append(o);
    }
    stream.RestartStrip();
}
