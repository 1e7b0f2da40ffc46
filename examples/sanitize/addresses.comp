#version 460
// addresses.json gives the last index of each access, and stops at the list's only node. One more is a fault.
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_buffer_reference_uvec2 : require
layout(buffer_reference, buffer_reference_align = 8) buffer Node { uvec2 next; uint values[]; };
layout(buffer_reference, row_major) buffer Turns { mat2 turns[]; };
layout(push_constant) uniform Inputs { int loaded, stored, added, steps, turn; uvec2 first, matrices; };

void main() {
    Node(first).values[stored] = Node(first).values[loaded] + 1;
    atomicAdd(Node(first).values[added], 1);
    mat2 matrix = Turns(matrices).turns[turn];
    uvec2 node = first;
    for (int i = 0; i < steps; i++) node = Node(node).next;
    Node(node).values[0] = uint(matrix[0][1] + Turns(matrices).turns[1][1][1]);
}
