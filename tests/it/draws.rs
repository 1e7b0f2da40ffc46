//! `run` with the stages of a draw.

use serde_json::{Value, json};

use crate::shaders::Shaders;
use crate::support::*;

pub const QUAD: [&str; 2] = ["examples/draw/quad.vert.spvasm", "examples/draw/quad.frag.spvasm"];

const GREEN: &str = "layout(location = 0) out vec4 color; void main() { color = vec4(0, 1, 0, 1); }";
const COVER: &str =
    "void main() { gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1); }";

/// A draw of 4 by 4 pixels, all of which should have this colour.
fn all_over(color: [u8; 4]) -> Value {
    let pixels = json!([{"at": [0, 0], "size": [4, 4], "value": color}]);
    json!({"draw": {"size": [4, 4], "attachments": [{"location": 0, "expect_pixels": pixels}]}})
}

#[test]
#[ignore = "needs lavapipe and SwiftShader"]
fn the_example_draws_its_pixels_and_a_wrong_one_is_shown() {
    let (stages, folder) = (QUAD.join(" "), Folder::new());
    assert_eq!(spirule(&format!("run {stages} --job examples/draw/quad.json --device all")).code, 0);

    folder.write("tiles.png", std::fs::read("examples/draw/tiles.png").unwrap());
    let mut job: Value = serde_json::from_str(&read("examples/draw/quad.json")).unwrap();
    let run = |job: &Value| {
        let (job, images) = (folder.write("job.json", job.to_string()), folder.path("out"));
        spirule(&format!("run {stages} --job {job} --device swiftshader --images {images}"))
    };
    job["draw"]["attachments"][0]["expect_pixels"][2]["value"][1] = 250.into();
    let output = run(&job);
    assert_has(&output.stdout, "mismatch: attachment 0 is not as expected");
    assert_has(&output.stdout, "(16, 8) green expected 250, found 255");
    assert_has(&output.stdout, "and 56 more");
    assert!(std::fs::exists(folder.path("out/swiftshader-against-expected-attachment-0.png")).unwrap());
    job["draw"]["attachments"][0]["tolerance"] = json!({"absolute": 5});
    assert_eq!(run(&job).code, 0);
}

#[test]
#[ignore = "needs SwiftShader"]
fn stages_that_do_not_match_reach_no_driver() {
    let stages = "examples/pipeline/sky.vert.spvasm examples/pipeline/sky.frag.spvasm";
    let run = &spirule(&format!("run {stages} --device swiftshader --format json")).json()["runs"][0];
    assert_eq!((&run["outcome"], &run["driver_micros"]), (&"invalid".into(), &Value::Null));
    assert_has(each(&run["diagnostics"], "module")[0], "sky.frag");
    assert_has(&spirule(&format!("run {VALID} {}", QUAD[0])).stderr, "one compute stage, or one of each");
}

#[test]
#[ignore = "needs lavapipe, SwiftShader and glslang"]
fn indices_instances_depth_and_several_attachments() {
    let shaders = Shaders::new(&[
        (
            "vert",
            "layout(location = 0) in vec2 corner; layout(location = 1) in float depth; layout(location = 3) in int id;
             layout(location = 0) flat out int passed;
             void main() { passed = id; gl_Position = vec4(corner, depth, 1); }",
        ),
        (
            "frag",
            "layout(location = 0) flat in int id; layout(input_attachment_index = 1, binding = 0) uniform subpassInput below;
             layout(location = 0) out vec2 color; layout(location = 2) out ivec4 ids;
             void main() { color = subpassLoad(below).gr; ids = ivec4(id); }",
        ),
    ]);
    let job = json!({
        "images": [{"binding": 0, "fill": [10, 20, 30, 40]}],
        "draw": {
            "size": [1, 1],
            "indices": [3, 1, 2],
            "attributes": [
                {"location": 0, "values": [9, 9, 3, -1, -1, 3, -1, -1]},
                {"location": 1, "per_instance": true, "values": [0.5, 0.25, 0.75]},
                {"location": 3, "per_instance": true, "values": [1, -2, 3]},
            ],
            "attachments": [
                {"location": 0, "fill": [1, 2, 3, 4], "expect": [20, 10, 3, 4]},
                {"location": 2, "format": "r16i", "expect": [-2]},
                {"format": "d32f", "expect": [0.25]},
            ],
        },
    });
    shaders.pass(&job, "--device all");
    shaders.pass(&json!({"draw": {"size": [1, 1]}}), "--device all");
    let with = |pointer: &str, value: Value| {
        let mut job = job.clone();
        *job.pointer_mut(pointer).unwrap() = value;
        job
    };
    shaders.refuse(&[
        (with("/draw/indices/0", 4.into()), "attribute 0 needs 2 values for each of 5"),
        (with("/draw/attributes/2/location", 2.into()), "no vertex stage has an input at location 2"),
        (with("/draw/attachments/1/location", 1.into()), "no output at location 1"),
        (with("/draw/attachments/1/format", "rgba8".into()), "the module's texels are i32"),
        (json!({"draw": {"topology": "point_list"}}), "writes PointSize"),
        (json!({"draw": {"attachments": [{"location": 0, "expect_pixels": [{"at": [64, 0], "value": []}]}]}}), "is outside 64 by 64"),
    ]);
}

#[test]
#[ignore = "needs lavapipe and glslang"]
fn task_mesh_tessellation_and_geometry_stages_draw() {
    let meshes = "#extension GL_EXT_mesh_shader : require\ntaskPayloadSharedEXT int reach;";
    let task =
        format!("{meshes} void main() {{ reach = 8 / int(gl_NumWorkGroups.x); EmitMeshTasksEXT(1, 1, 1); }}");
    let mesh = format!(
        "{meshes} layout(triangles, max_vertices = 3, max_primitives = 1) out;
         void main() {{
             SetMeshOutputsEXT(3, 1);
             for (int i = 0; i < 3; i++) gl_MeshVerticesEXT[i].gl_Position = vec4(i % 2 * reach - 1, i / 2 * reach - 1, 0, 1);
             gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
         }}"
    );
    let green = all_over([0, 255, 0, 255]);
    Shaders::new(&[("frag", GREEN), ("mesh", &mesh), ("task", &task)]).pass(&green, "--device lavapipe");

    let control = "layout(vertices = 3) out;
        void main() {
            gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
            gl_TessLevelInner[0] = gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = gl_TessLevelOuter[2] = 2;
        }";
    let evaluation = "layout(triangles) in;
        void main() { gl_Position = vec4(0); for (int i = 0; i < 3; i++) gl_Position += gl_TessCoord[i] * gl_in[i].gl_Position; }";
    let geometry = "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
        void main() { for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; EmitVertex(); } }";
    let stages =
        [("vert", COVER), ("tesc", control), ("tese", evaluation), ("geom", geometry), ("frag", GREEN)];
    Shaders::new(&stages).pass(&green, "--device lavapipe");
}

#[test]
#[ignore = "needs lavapipe and glslang"]
fn a_stage_that_writes_the_layer_gets_layers() {
    let vertex = format!("#extension GL_ARB_shader_viewport_layer_array : require\n{COVER}");
    let shaders = Shaders::new(&[("vert", &vertex.replace("{ ", "{ gl_Layer = 1; ")), ("frag", GREEN)]);
    let attachment = json!({"location": 0, "expect": [0, 0, 0, 255, 0, 255, 0, 255]});
    let run =
        shaders.pass(&json!({"draw": {"size": [1, 1], "attachments": [attachment]}}), "--device lavapipe");
    assert_eq!(run["images"][0]["layers"], 6);
}

#[test]
#[ignore = "needs lavapipe, SwiftShader and glslang"]
fn a_generated_partner_matches_any_interface() {
    Shaders::new(&[("vert", COVER)]).pass(&all_over([255; 4]), "--device all");
    let fragment = "struct Pair { mat2x3 matrix; ivec2 numbers[2]; };
        layout(location = 0) flat in Pair pair;
        layout(location = 4, component = 2) flat in uint part;
        layout(location = 5) in Block { flat dvec3 wide; vec4 plain; } block;
        layout(location = 0) out vec4 color;
        void main() { color = vec4(pair.matrix[1].z, pair.numbers[1].y * part, block.wide.z, block.plain.w); }";
    Shaders::new(&[("frag", fragment)]).pass(&all_over([128, 255, 128, 255]), "--device lavapipe");
}

#[test]
#[ignore = "needs lavapipe, SwiftShader and glslang"]
fn the_sanitizer_watches_each_stage_unless_it_is_turned_off() {
    let vertex = COVER.replace("0, 1)", "1 / (gl_VertexIndex - 2) * 0.01 + 0.5, 1)");
    let fragment = GREEN.replace("0, 1)", "9 / (int(gl_FragCoord.x) + int(gl_FragCoord.y) - 6), 1)");
    let shaders = Shaders::new(&[("vert", &vertex), ("frag", &fragment)]);
    let mut job = json!({"draw": {"size": [4, 4]}});
    for run in list(&shaders.run(&job, "--device all").json()["runs"]) {
        let messages = each(&run["diagnostics"], "message");
        assert!(messages[0].starts_with("1 is divided by 0 in vertex 2 of instance 0"), "{messages:?}");
        assert_eq!(messages[1..], ["9 is divided by 0 in the fragment at (3, 3)"]);
        assert_eq!(each(&run["diagnostics"], "module"), shaders.paths);
    }
    let outcome = |job: &Value, flags: &str| {
        let run = &shaders.run(job, &format!("--device lavapipe {flags}")).json()["runs"][0];
        format!("{} {}", run["outcome"], run["sanitized"])
    };
    assert_eq!(outcome(&job, "--no-sanitize"), "\"passed\" false");
    job["sanitize"] = false.into();
    assert_eq!([outcome(&job, ""), outcome(&job, "--sanitize")], ["\"passed\" false", "\"invalid\" true"]);
}

#[test]
#[ignore = "needs SwiftShader and glslang"]
fn a_run_that_cannot_be_sanitized_says_so() {
    // SwiftShader takes 30 storage buffers in a stage, which leaves none for the sanitizer's records.
    let source = "layout(binding = 0) buffer All { int value; } all[30]; void main() { all[0].value /= all[1].value; }";
    let shaders = Shaders::new(&[("comp", source)]);
    let run =
        |flags| shaders.run(&json!({}), &format!("--device swiftshader {flags}")).json()["runs"][0].take();
    let unsanitized = run("");
    assert_eq!((&unsanitized["outcome"], &unsanitized["sanitized"]), (&"passed".into(), &false.into()));
    assert_has(unsanitized["notes"][0].as_str().unwrap(), "not sanitized");
    assert_eq!(run("--sanitize")["outcome"], "unsupported");
}

/// A request for the example draw, with the texture as a part of its own.
pub fn post_quad(service: &Service, device: &str, job: &str) -> Answer {
    let [vertex, fragment] = QUAD.map(read);
    let parts = [
        ("module", "v", &*vertex),
        ("module", "f", &fragment),
        ("job", "", job),
        ("image", "tiles.png", "PIXELS"),
    ];
    let (content_type, body) = multipart(&parts);
    let (before, after) = body.split_once("PIXELS").unwrap();
    let body =
        [before.as_bytes(), &std::fs::read("examples/draw/tiles.png").unwrap(), after.as_bytes()].concat();
    let bearer = format!("Bearer {}", service.secret());
    service.post_with(
        &format!("/v1/execute?device={device}"),
        &[content_type, ("authorization", &bearer)],
        body,
    )
}

#[test]
#[ignore = "needs lavapipe and SwiftShader"]
fn the_service_draws_with_uploaded_images_and_reads_no_file() {
    let (service, job) = (Service::with_devices("--workers 1"), read("examples/draw/quad.json"));
    assert_eq!(each(&post_quad(&service, "all", &job).json()["runs"], "outcome"), ["passed"; 2]);
    let folder = Folder::new();
    let on_disk = folder.write("other.png", std::fs::read("examples/draw/tiles.png").unwrap());
    let refused = post_quad(&service, "all", &job.replace("tiles.png", &on_disk));
    assert_eq!(refused.status, 400);
    assert_has(&refused.text, "did not come with the job");
}
