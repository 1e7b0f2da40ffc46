#version 460
// workgroup.json sets each input to 0. A 1 in any of them is a fault.
layout(local_size_x = 64) in;
layout(binding = 0) buffer Results { uint results[]; };
layout(push_constant) uniform Inputs { bool skips_write, skips_clearing, hurries_read, hurries_write, all_write, peeks; };
shared uint values[64], total;

uint mirrored(uint i) { return values[63 - i]; }

void main() {
    uint i = gl_LocalInvocationIndex;
    if (i > 0 || !skips_write) values[i] = i;
    if (i == 0 && !skips_clearing || all_write) total = 0;
    if (!hurries_read) barrier();
    uint value = mirrored(i);
    if (!hurries_write) barrier();
    values[i] = value;
    atomicAdd(total, value);
    if (!peeks) barrier();
    results[gl_GlobalInvocationID.x] = total;
}
