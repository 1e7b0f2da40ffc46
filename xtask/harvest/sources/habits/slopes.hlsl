// Derivatives in a mesh shader, as Shader Model 6.6 allows.
struct Vertex { float4 position : SV_Position; };

[outputtopology("triangle")]
[numthreads(4, 1, 1)]
void ms_main(uint i : SV_GroupIndex, out vertices Vertex corners[4], out indices uint3 triangles[1]) {
    SetMeshOutputCounts(4, 1);
    float x = i;
    corners[i].position = float4(ddx(x), ddy_fine(x), fwidth(x), 1);
    triangles[0] = uint3(0, 1, 2);
}
