Texture2D image;
SamplerState state;

[shader("fragment")]
float4 main(float2 uv : TEXCOORD) : SV_Target { return image.queryFootprintCoarse(1, state, uv).lod; }
