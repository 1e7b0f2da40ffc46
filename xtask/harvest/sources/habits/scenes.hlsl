// One of several scenes is chosen before a loop that traces rays.
RaytracingAccelerationStructure scenes[4];
RWStructuredBuffer<float> distances;
cbuffer Frame { uint current; uint samples; };

struct Payload { float distance; };

RayDesc ray(uint i) { RayDesc r = { float3(i, 0, 0), 0, float3(0, 0, 1), 10 }; return r; }

void trace(RaytracingAccelerationStructure scene) {
    for (uint i = 0; i < samples; i++) {
        Payload payload = { 0 };
        TraceRay(scene, RAY_FLAG_NONE, 0xff, 0, 0, 0, ray(i), payload);
        distances[i] = payload.distance;
    }
}

[shader("raygeneration")]
void generate() { trace(scenes[current]); }

[numthreads(1, 1, 1)]
void cs_main() {
    RaytracingAccelerationStructure scene = scenes[current];
    for (uint i = 0; i < samples; i++) {
        RayQuery<RAY_FLAG_FORCE_OPAQUE> query;
        query.TraceRayInline(scene, RAY_FLAG_NONE, 0xff, ray(i));
        query.Proceed();
        distances[i] = query.CommittedRayT();
    }
}
