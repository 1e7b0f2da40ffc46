// One structure serves as a vertex shader's input and as its output.
struct Vertex { float4 position : SV_Position; float clip : SV_ClipDistance0; float cull : SV_CullDistance0; };

Vertex vs_main(Vertex vertex) { return vertex; }
