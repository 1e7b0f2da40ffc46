#version 460
// descriptors.json gives the last index of each array. One more in either is a fault.
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) buffer Fixed { uint values[]; } pair[2];
layout(binding = 1) buffer Open { uint values[]; } many[];
layout(push_constant) uniform Inputs { int of_pair, of_many; };

void main() {
    pair[of_pair].values[0] = many[of_many].values[0];
}
