// A subgroup barrier without any other subgroup operation, and qualifiers on shared memory.
#version 460
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 32) in;
layout(binding = 0) buffer Data { uint64_t wide; dvec3 ray; float16_t small; int found; } data;
shared uint total;

void main() {
    controlBarrier(gl_ScopeSubgroup, gl_ScopeSubgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
    data.found = int(findLSB(data.wide)) + int(total);
    data.ray = refract(data.ray, data.ray, 0.5);
    data.small = refract(data.small, data.small, 0.5hf);
}
