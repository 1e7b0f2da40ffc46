// Modifiers on inputs and locals, a counter, and cases that share their code.
AppendStructuredBuffer<uint> seen;
Texture2D first, second;
SamplerState state;

float4 look(Texture2D image, float2 uv) {
    if (uv.x < 0) return 0;
    for (int i = 0; i < 4; i++) if (uv.y > i) return image.Sample(state, uv);
    return 1;
}

float4 ps_main(nointerpolation int index : INDEX, centroid float2 uv : TEXCOORD, half tint : TINT) : SV_Target {
    precise float4 color = look(first, uv) * uv.x + tint;
    precise float copy = uv.y;
    switch (index) {
    case 1: break;
    case 2: color = look(second, uv); break;
    case 3: break;
    case 4: color = copy; break;
    default: color = 2;
    }
    seen.Append(index);
    return color;
}
