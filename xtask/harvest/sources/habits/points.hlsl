// One structure serves as a vertex shader's output and as a pixel shader's input.
struct Point { float4 position : SV_Position; [[vk::builtin("PointSize")]] float size : PSIZE; float4 color : COLOR; };

Point vs_main(float4 position : POSITION) { Point p = { position, 4, position }; return p; }

float4 ps_main(Point p) : SV_Target { return p.color; }
