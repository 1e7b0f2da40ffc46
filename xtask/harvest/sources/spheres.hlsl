// An intersection shader.
struct Attributes { float2 weights; };

[shader("intersection")]
void intersect() {
    Attributes attributes = { ObjectRayOrigin().xy + ObjectRayDirection().xy };
    if (attributes.weights.x > 0) ReportHit(attributes.weights.y + RayTCurrent(), 0, attributes);
}
