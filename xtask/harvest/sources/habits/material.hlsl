// A material is filled in only as far as it is used.
Texture2D albedo;
SamplerState state;
cbuffer Frame { int layers; };

struct Material { Texture2D albedo; Texture2D normals; float fade; };

float4 shade(Material material, float2 uv) {
    if (material.fade > 1) return 0;
    return material.albedo.Sample(state, uv);
}

float4 ps_main(float2 uv : TEXCOORD) : SV_Target {
    Material material;
    material.albedo = albedo;
    material.fade = layers;
    float4 color = 0;
    for (int i = 0; i < layers; i++) color += shade(material, uv);
    return color;
}
