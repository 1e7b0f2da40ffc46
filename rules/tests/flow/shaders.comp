#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_ray_query : require
#pragma use_vulkan_memory_model
layout(local_size_x = 64) in;
layout(constant_id = 0) const bool option = true;
layout(push_constant) uniform Push { uint n; uint table[4]; } push;
layout(binding = 0) buffer Data { uint data[]; };
layout(binding = 1) buffer Many { uint count; float data[]; } many[8];
layout(binding = 2, r32ui) uniform uimage2D images[8];
layout(binding = 3) uniform accelerationStructureEXT scene;
shared uint tile[64];
#define me gl_LocalInvocationID.x
#define Matrix coopmat<float, gl_ScopeSubgroup, 16, 16, gl_MatrixUseAccumulator>
#define START(q) rayQueryInitializeEXT(q, scene, 0, 255, vec3(0), 0.0, vec3(1), 1.0)

//= OpControlBarrier
void main() { if (me < 32) barrier(); }
//= OpControlBarrier
void main() { if (gl_GlobalInvocationID.x >= push.n) return; barrier(); }
//=
void main() { if (me < 32) tile[me] = 1; barrier(); }
//=
void main() { if (gl_WorkGroupID.x >= push.n || !option) return; barrier(); }
//=
void main() { if (gl_LocalInvocationID.y == 0 && gl_GlobalInvocationID.z < push.n) barrier(); }
//=
void main() { uint i = gl_GlobalInvocationID.x; if (i / 64 < push.n && i < 1024 && me < 64) barrier(); }
//= OpControlBarrier
void main() { if (gl_GlobalInvocationID.x < 1000) barrier(); }
//= OpControlBarrier
void main() { if (gl_SubgroupID == 0) barrier(); }
//= OpControlBarrier
void main() { if (subgroupAny(data[me] == 0)) barrier(); }
//= OpControlBarrier
void main() { if (atomicAdd(data[0], 1) == 0) barrier(); }
//=
void main() { if (me == 0) tile[0] = atomicAdd(data[0], 1); barrier(); if (tile[0] == 0) barrier(); }
//=
void main() { if (me < 32) subgroupBarrier(); }
//= OpControlBarrier
void main() { switch (me) { case 0: data[0] = 1; break; default: barrier(); } }

//=
void main() { for (uint i = 0; i < push.n; i++) { if (me < i) tile[me] += 1; barrier(); } }
//= OpControlBarrier
void main() { for (uint i = me; i < push.n; i += 64) barrier(); }
//= OpControlBarrier
void main() { for (;;) { barrier(); if (data[me]++ == 0) break; } }
//= OpControlBarrier
void main() { for (uint i = 0; i < push.n; i++) { if (data[me + i] == 0) continue; barrier(); } }
//=
void main() { for (uint i = 0; i < push.n; i++) { barrier(); if (data[me + i] == 0) continue; data[me]++; } }
//=
void main() { for (uint i = me; i < push.n; i += 64) data[i] = 0; barrier(); }
//= OpControlBarrier
void main() { uint i = 0; while (data[me + i] != 0) i++; if (i == 3) barrier(); }
//= OpControlBarrier
void main() { uint i = me; if (push.n + i < push.n + 7) barrier(); }
//=
void main() { uint i; for (i = me; i < 99; i++) data[i] = 0; for (i = 0; i < push.n; i++) barrier(); }
//=
void main() { do { barrier(); if (me == 0) break; data[me] = 1; } while (false); barrier(); }
//=
void main() { uint n = 1; if (push.n > 4) { for (uint i = me; i < 99; i++) data[i] = 0; n = 2; } if (n == 2) barrier(); }
//= OpControlBarrier
void main() { bool found = false; for (uint i = 0; i < push.n; i++) if (data[i] == me) { found = true; break; } if (found) barrier(); }

//= OpControlBarrier
void main() { uint n = 1; if (me == 0) n = 2; for (uint i = 0; i < n; i++) barrier(); }
//=
void main() { uint n = me; data[n] = 0; n = push.n; if (n > 0) barrier(); }
//=
struct Ids { uint local, group; };
void main() { Ids ids = Ids(me, gl_WorkGroupID.x); if (me == 1) ids.local = 0; data[ids.local] = 0; if (ids.group == 0) barrier(); }
//= OpControlBarrier
void main() { uint a[2] = uint[](push.n, push.n); a[me & 1] = 0; if (a[0] == 0) barrier(); }

//= OpControlBarrier
void wait() { barrier(); }
void main() { if (me == 0) wait(); }
//=
uint twice(uint x) { return 2 * x; }
void main() { data[twice(me)] = 0; if (twice(push.n) > 4) barrier(); }
//=
void early() { if (me == 0) return; data[me] = 0; }
void main() { early(); barrier(); }
//= OpControlBarrier
bool is_first() { if (me == 0) return true; return false; }
void main() { if (is_first()) barrier(); }
//= OpControlBarrier
void get(out uint x) { x = me; }
void main() { uint x; get(x); if (x == 0) barrier(); }
//= OpControlBarrier
uint global;
void set() { global = me; }
void wait() { if (global == 0) barrier(); }
void main() { set(); wait(); }
//=
uint global;
void set(uint x) { global = x; }
void main() { set(me); data[global] = 0; set(push.n); if (global == 0) barrier(); }

//= OpStore
void main() { many[me].count = 0; }
//=
void main() { many[gl_WorkGroupID.x].data[me] = 0; }
//=
void main() { many[nonuniformEXT(me)].count = many[push.n].count; }
//= OpAtomicIAdd
void main() { imageAtomicAdd(images[me], ivec2(0), 1); }
//=
void main() { imageAtomicAdd(images[nonuniformEXT(me)], ivec2(imageSize(images[nonuniformEXT(me)])), 1); }
//= OpImageWrite
void main() { imageStore(images[data[me]], ivec2(0), uvec4(0)); }
//=
void main() { uint i = data[me]; for (;;) { uint first = subgroupBroadcastFirst(i); if (first == i) { many[first].count = many[i].count + 1; break; } } }
//=
void main() { if (me > 3) return; uint i = 0; if (push.n > 0) { if (me == 1) return; i = 1; } many[i].count = 0; }
//=
void main() { for (uint i = 0; i < me; i++) many[i].count = 0; }
//= OpAccessChain
void main() { data[0] = push.table[me & 3]; }

//= OpGroupNonUniformInverseBallot
void main() { data[me] = uint(subgroupInverseBallot(uvec4(me))); }
//=
void main() { data[me] = uint(subgroupInverseBallot(subgroupBallot(me < 3))); }
//= OpCooperativeMatrixStoreKHR
void main() { if (gl_SubgroupInvocationID < 8) coopMatStore(Matrix(0), many[0].data, 0, 16, 0); }
//= OpCooperativeMatrixStoreKHR
void main() { coopMatStore(Matrix(0), many[0].data, me, 16, 0); }
//=
void main() { uint warp = me / 32; if (gl_SubgroupID < push.n) coopMatStore(Matrix(0), many[0].data, warp * 256, 16, 0); }

//= OpLoad
void main() { uint sum; data[me] = sum + 1; }
//= OpLoad
void main() { uint x; if (me == 0) x = 1; else data[me] = x; }
//= OpLoad
void main() { uvec2 v; v.x = 1; data[me] = v.y; }
//= OpLoad
uint global;
void use() { data[me] = global; }
void main() { use(); global = 1; }
//=
void main() { uint last; for (uint i = 0; i < push.n; i++) { if (i > 0) data[i] = last; last = i; } }
//=
void maybe(out uint x, inout uint y, out uint never) { if (me == 0) x = 1; y = 2; }
void main() { uint x, y, z; maybe(x, y, z); data[x] = y; }
//=
void main() { uvec4 v; v.xy = uvec2(me); v.zw = uvec2(1); data[v.x] = v.w; }

//= OpLoad
shared uint never[64];
void main() { atomicAdd(tile[0], 1); data[tile[me]] = never[me]; }

//= OpRayQueryProceedKHR
void main() { rayQueryEXT q; data[0] = uint(rayQueryProceedEXT(q)); START(q); }
//=
void start(rayQueryEXT q) { START(q); }
void main() { rayQueryEXT q; start(q); while (rayQueryProceedEXT(q)) rayQueryConfirmIntersectionEXT(q); data[0] = rayQueryGetIntersectionTypeEXT(q, true); }
//= OpRayQueryGetIntersectionTypeKHR
void main() { rayQueryEXT q; START(q); while (rayQueryProceedEXT(q)) {} data[0] = rayQueryGetIntersectionTypeEXT(q, false); }
//=
void main() { rayQueryEXT q; START(q); while (rayQueryProceedEXT(q)) {} START(q); while (rayQueryProceedEXT(q)) {} }
