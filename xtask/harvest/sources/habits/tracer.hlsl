// A ray query inside a structure.
RaytracingAccelerationStructure scene;
RWStructuredBuffer<uint> hits;
struct Tracer { RayQuery<RAY_FLAG_NONE> query; int count; };

[numthreads(1, 1, 1)]
void cs_main() {
    Tracer tracer;
    RayDesc ray = { float3(0, 0, 0), 0, float3(0, 0, 1), 1 };
    tracer.query.TraceRayInline(scene, RAY_FLAG_NONE, 0xff, ray);
    for (tracer.count = 0; tracer.query.Proceed();) tracer.count++;
    hits[0] = tracer.count;
}
