// A mesh shader that sets its counts after it has written its vertices, with a task shader that has no payload to pass.
struct Nothing { uint unused; };
groupshared Nothing nothing;

[numthreads(1, 1, 1)]
void as_main() { DispatchMesh(3, 1, 1, nothing); }

struct Vertex { float4 position : SV_Position; };

[outputtopology("triangle")] [numthreads(1, 1, 1)]
void ms_main(out indices uint3 triangles[1], out vertices Vertex points[3]) {
    SetMeshOutputCounts(3, 1);
    for (uint i = 0; i < 3; i++) points[i].position = float4(i, i & 1, 0, 1);
    SetMeshOutputCounts(3, 1);
    triangles[0] = uint3(0, 1, 2);
}
