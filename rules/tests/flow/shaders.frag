#version 460
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_terminate_invocation : require
#extension GL_ARB_fragment_shader_interlock : require
layout(push_constant) uniform Push { int n; } push;
layout(binding = 0) uniform sampler2D one;
layout(binding = 1) uniform sampler2D many[8];
layout(binding = 2) uniform texture2D textures[8];
layout(binding = 3) uniform sampler linear;
layout(location = 0) in vec2 uv;
layout(location = 1) flat in int material;
layout(location = 2) in Block { flat int layer; float weight; } block;
layout(location = 0) out vec4 color;

//= OpImageSampleImplicitLod
void main() { if (uv.x > 0.5) color = texture(one, uv); }
//= OpDPdx
void main() { if (block.weight > 0.5) color.x = dFdx(uv.x); }
//= OpImageQueryLod
void main() { for (float x = uv.x; x < 1; x += 0.1) color.xy += textureQueryLod(one, vec2(x)); }
//=
void main() { if (uv.x > 0.5) color = textureLod(one, uv, 0); color += texture(one, uv); }
//=
void main() { if (material == 1 && gl_FrontFacing && gl_PrimitiveID > 2 && block.layer == 0) color = texture(one, uv); }
//= OpImageSampleImplicitLod
void main() { if (texture(one, uv).a < 0.5) terminateInvocation; color = texture(one, uv * 2); }
//= OpFwidth
void clip() { if (uv.x < 0) terminateInvocation; }
void main() { clip(); color.x = fwidth(uv.y); }
//=
void clip() { if (uv.x < 0) terminateInvocation; }
void main() { color.x = fwidth(uv.y); clip(); }
//=
void clip(float x) { if (x < 0) terminateInvocation; }
void main() { clip(push.n); color.x = fwidth(uv.y); clip(uv.x); }
//=
void main() { if (uv.x < 0) demote; color = texture(one, uv); }
//=
void main() { if (texture(one, vec2(0.5)).a > 0) color = texture(one, uv); }

//= OpImageSampleImplicitLod
void main() { color = texture(many[material], uv); }
//=
void main() { color = texture(many[nonuniformEXT(material)], uv) + texture(many[push.n], uv); }
//= OpImageFetch
vec4 fetch(sampler2D from) { return texelFetch(from, ivec2(0), 0); }
void main() { color = fetch(many[material]); }
//=
void main() { color = texture(nonuniformEXT(sampler2D(textures[nonuniformEXT(material)], linear)), uv); }

//=
layout(pixel_interlock_ordered) in;
void main() { beginInvocationInterlockARB(); if (uv.x > 0) color = vec4(1); endInvocationInterlockARB(); }
//= OpBeginInvocationInterlockEXT
layout(pixel_interlock_ordered) in;
void main() { beginInvocationInterlockARB(); }
