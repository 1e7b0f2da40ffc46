// A ray query and a hit object are assigned like any other value.
RaytracingAccelerationStructure scene;
RWStructuredBuffer<float> distances;

struct Payload { float distance; };

[shader("raygeneration")]
void generate() {
    RayDesc ray = { float3(0), 0, float3(0, 0, 1), 10 };
    RayQuery<RAY_FLAG_NONE> started;
    started.TraceRayInline(scene, RAY_FLAG_NONE, 0xff, ray);
    var query = started;
    query.Proceed();

    Payload payload = { query.CommittedRayT() };
    HitObject hit = HitObject::TraceRay(scene, RAY_FLAG_NONE, 0xff, 0, 0, 0, ray, payload);
    if (distances[0] > 1) hit = HitObject::MakeNop();
    HitObject chosen = hit;
    ReorderThread(chosen);
    HitObject::Invoke(scene, chosen, payload);
    distances[0] = payload.distance;
}
