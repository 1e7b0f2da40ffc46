// A ray query, in a fragment shader.
RaytracingAccelerationStructure scene : register(t0);

float4 ps_main(float3 world : POSITION0, float3 light : TEXCOORD0) : SV_Target {
    RayDesc ray = { world, 0.01, light, 1000.0 };
    RayQuery<RAY_FLAG_ACCEPT_FIRST_HIT_AND_END_SEARCH> query;
    query.TraceRayInline(scene, RAY_FLAG_NONE, 0xff, ray);
    while (query.Proceed()) {
        if (query.CandidateType() == CANDIDATE_NON_OPAQUE_TRIANGLE) query.CommitNonOpaqueTriangleHit();
        else query.CommitProceduralPrimitiveHit(query.CandidateObjectToWorld3x4()[0].x);
    }
    if (query.CommittedStatus() != COMMITTED_TRIANGLE_HIT) return 1;
    return float4(query.CommittedTriangleBarycentrics(), query.CommittedRayT(), query.CommittedInstanceIndex());
}
