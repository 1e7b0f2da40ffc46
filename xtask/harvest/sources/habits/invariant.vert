// An invariant output that is a structure.
#version 450
struct Surface { vec3 normal; };
layout(location = 0) invariant out Surface surface;

void main() { surface.normal = vec3(1); }
