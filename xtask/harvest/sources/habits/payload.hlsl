// A mesh shader that reads a payload and its view.
struct Payload { float4 position; uint last; };
struct Vertex { float4 position : SV_Position; };

[outputtopology("line")]
[numthreads(2, 1, 1)]
void ms_main(uint i : SV_GroupIndex, uint view : SV_ViewID, in payload Payload task,
             out vertices Vertex points[2], out indices uint2 lines[1]) {
    SetMeshOutputCounts(2, 1);
    points[i].position = task.position + view;
    lines[0] = uint2(0, task.last);
}
