//! Images, samplers, arrays of descriptors and buffer addresses in a job.

use serde_json::json;

use crate::shaders::Shaders;
use crate::support::*;

const ALL: &str = "--device all --allow-device-addresses";

const INVERT: &str = "layout(local_size_x = 2, local_size_y = 2) in;
    layout(binding = 0) uniform sampler2D source;
    layout(binding = 1, rgba8) uniform image2D target;
    void main() {
        ivec2 at = ivec2(gl_GlobalInvocationID);
        imageStore(target, at, vec4(1 - texelFetch(source, at, 0).rgb, 1));
    }";

#[test]
#[ignore = "needs lavapipe, SwiftShader and glslang"]
fn samplers_levels_and_texel_buffers_give_the_job_s_values() {
    let shaders = Shaders::new(&[(
        "comp",
        "layout(binding = 0) uniform texture2D ramp;
         layout(binding = 1) uniform sampler samplers[2];
         layout(binding = 2) uniform sampler2DShadow depths;
         layout(binding = 3) uniform isamplerBuffer table;
         layout(binding = 4, r32f) uniform imageBuffer results;
         void put(int at, float value) { imageStore(results, at, vec4(value)); }
         void main() {
             put(0, textureLod(sampler2D(ramp, samplers[0]), vec2(0.5), 0).r);
             put(1, textureLod(sampler2D(ramp, samplers[0]), vec2(1.25, 0.5), 0).r);
             put(2, textureLod(sampler2D(ramp, samplers[1]), vec2(1.25, 0.5), 0).r);
             put(3, textureLod(sampler2D(ramp, samplers[1]), vec2(0.5), 1).r);
             put(4, textureLod(depths, vec3(0.5, 0.5, 0.75), 0));
             put(5, texelFetch(table, 1).g);
         }",
    )]);
    let job = json!({
        "images": [
            {"binding": 0, "format": "r16f", "size": [2, 1], "levels": 2, "values": [2, 4, 9]},
            {"binding": 2, "size": [1, 1], "fill": [0.5]},
            {"binding": 3, "format": "rg16i", "size": [2], "values": [0, 0, 0, -7]},
            {"binding": 4, "size": [6], "expect": [3, 4, 2, 9, 1, -7], "tolerance": {"absolute": 0.01}},
        ],
        "samplers": [
            {"binding": 1, "element": 0, "filter": "linear", "address": "clamp_to_edge"},
            {"binding": 2, "compare": "greater"},
        ],
    });
    assert_eq!(list(&shaders.pass(&job, ALL)["images"]).len(), 1);
}

#[test]
#[ignore = "needs lavapipe, SwiftShader and glslang"]
fn a_png_goes_in_and_comes_out_and_is_never_overwritten() {
    let shaders = Shaders::new(&[("comp", INVERT)]);
    shaders.folder.write("tiles.png", std::fs::read("examples/draw/tiles.png").unwrap());
    let inverted = [0, 255, 255, 255, 255, 0, 255, 255, 255, 255, 0, 255, 0, 0, 255, 255];
    let job = json!({"images": [{"binding": 0, "png": "tiles.png"}, {"binding": 1, "size": [2, 2], "expect": inverted}]});
    let flags = format!("--device swiftshader --images {}", shaders.folder.path("out"));
    assert!(shaders.pass(&job, &flags)["images"][0]["png"].as_str().unwrap().starts_with("iVBOR"));

    let written = "out/swiftshader-set-0-binding-1.png";
    let back = json!({"images": [{"binding": 0, "png": written}, {"binding": 1, "expect_png": "tiles.png"}]});
    shaders.pass(&back, ALL);
    let before = std::fs::read(shaders.folder.path(written)).unwrap();
    assert_eq!(shaders.run(&back, &flags).code, 2);
    assert_eq!(std::fs::read(shaders.folder.path(written)).unwrap(), before);
}

#[test]
#[ignore = "needs SwiftShader and glslang"]
fn an_image_that_does_not_suit_the_module_is_named() {
    let shaders = Shaders::new(&[("comp", INVERT)]);
    shaders.folder.write("tiles.png", std::fs::read("examples/draw/tiles.png").unwrap());
    let with = |source: serde_json::Value| json!({"images": [source, {"binding": 1}]});
    shaders.refuse(&[
        (json!({"images": [{"binding": 0}]}), "no image for set 0, binding 1"),
        (json!({"images": [{"binding": 0}, {"binding": 1, "format": "r32f"}]}), "the module declares rgba8"),
        (with(json!({"binding": 0, "format": "r32ui"})), "the module's texels are f32"),
        (with(json!({"binding": 0, "format": "rgb8"})), "no image format is named \"rgb8\""),
        (with(json!({"binding": 0, "size": [2, 2, 2]})), "more dimensions than its type"),
        (with(json!({"binding": 0, "size": [2, 2], "levels": 3})), "more levels than its size"),
        (with(json!({"binding": 0, "size": [1], "values": [1, 2, 3, 4, 5]})), "more values than its size"),
        (
            with(json!({"binding": 0, "size": [3, 2], "png": "tiles.png"})),
            "has 2 by 2 pixels, and needs 3 by 2",
        ),
        (with(json!({"binding": 0, "png": "job.json"})), "is not a PNG file"),
        (with(json!({"binding": 0, "expect": [1]})), "is not read back"),
        (json!({"samplers": [{"binding": 1}]}), "no sampler at set 0, binding 1"),
        (json!({"samplers": [{"binding": 0, "compare": "less"}]}), "makes no depth comparison"),
    ]);
    let huge = shaders.run(&with(json!({"binding": 0, "size": [u32::MAX, u32::MAX]})), "").json();
    assert_has(each(&huge["runs"], "reason")[0], "the limit is 33554432");
}

#[test]
#[ignore = "needs lavapipe, SwiftShader and glslang"]
fn every_kind_of_image_is_made_from_the_seed() {
    let shaders = Shaders::new(&[(
        "comp",
        "layout(binding = 0) uniform sampler1DArray lines;
         layout(binding = 1) uniform isampler3D volume;
         layout(binding = 2) uniform samplerCubeArrayShadow cubes;
         layout(binding = 3) uniform usampler2DMS samples;
         layout(binding = 4, r32ui) uniform uimage2DArray counters;
         layout(binding = 5) writeonly uniform image3D formatless;
         float shade(samplerCubeArrayShadow of) { return textureGather(of, vec4(1, 0.1, 0.2, 1), 0.0).x; }
         void main() {
             float sum = texelFetch(lines, ivec2(1), 2).r + texelFetch(volume, ivec3(16), 0).r + shade(cubes);
             imageStore(formatless, ivec3(0), vec4(floor(sum)));
             imageAtomicAdd(counters, ivec3(0), texelFetch(samples, ivec2(3), 1).r);
         }",
    )]);
    let runs = [0, 1].map(|seed| shaders.pass(&json!({"seed": seed}), ALL));
    assert_eq!(each(&runs[0]["images"], "format"), ["r32ui", "rgba32f"]);
    assert!(runs[0]["images"][1]["values"] != runs[1]["images"][1]["values"]);
}

#[test]
#[ignore = "needs lavapipe, SwiftShader and glslang"]
fn arrays_of_descriptors_take_their_elements_from_the_job() {
    let shaders = Shaders::new(&[(
        "comp",
        "#extension GL_EXT_nonuniform_qualifier : require
         layout(constant_id = 0) const int COUNT = 1;
         layout(binding = 0) buffer Fixed { uint value; } fixeds[COUNT];
         layout(binding = 1) buffer Open { uint value; } opens[];
         void main() { fixeds[COUNT - 1].value = opens[fixeds[0].value].value; }",
    )]);
    let buffer = |binding, element, value| json!({"binding": binding, "element": element, "type": "u32", "values": [value]});
    let mut job = json!({
        "spec_constants": [{"id": 0, "type": "i32", "value": 3}],
        "buffers": [buffer(0, 2, 0), buffer(0, 0, 4), buffer(1, 4, 77)],
    });
    let run = shaders.pass(&job, ALL);
    assert_eq!([&run["buffers"][0]["element"], &run["buffers"][0]["values"][0]], [2, 77]);
    assert_eq!(list(&run["buffers"]).len(), 3 + 5);
    shaders.pass(&json!({}), ALL);
    job["buffers"][0]["element"] = 3.into();
    shaders.refuse(&[(job, "element 3 of set 0, binding 0, where the module has only 3")]);
}

#[test]
#[ignore = "needs lavapipe, SwiftShader and glslang"]
fn addresses_lead_from_push_constants_and_buffers_to_buffers() {
    let shaders = Shaders::new(&[(
        "comp",
        "#extension GL_EXT_buffer_reference : require
         #extension GL_EXT_buffer_reference_uvec2 : require
         layout(buffer_reference) buffer Node;
         layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; uint value; };
         layout(push_constant) uniform Head { uint factor; uvec2 first; };
         layout(binding = 0) buffer Sum { uint sum; };
         void main() { sum = factor * (Node(first).value++ + Node(first).next.value++); }",
    )]);
    let job = json!({
        "push_constants": {"type": "u32", "values": [10], "fields": [{"at": 8, "address_of": "first"}]},
        "buffers": [
            {"binding": 0, "type": "u32", "expect": [120]},
            {"name": "first", "type": "u32", "values": [0, 0, 5], "expect": [0, 0, 6],
             "fields": [{"at": 0, "address_of": "second", "offset": 8}]},
            {"name": "second", "type": "u32", "values": [9, 9, 0, 0, 7], "expect": [9, 9, 0, 0, 8]},
        ],
    });
    shaders.pass(&job, ALL);
    assert_has(each(&shaders.run(&job, "").json()["runs"], "reason")[0], "--allow-device-addresses");
    // The seeded `first` is an address too, though its type does not say so. The list behind it ends.
    assert!(each(&shaders.pass(&json!({}), ALL)["buffers"], "name").len() >= 4);
}

#[test]
#[ignore = "needs SwiftShader and glslang"]
fn a_seeded_lock_starts_out_free() {
    let source = "layout(binding = 0) buffer Guarded { uint lock; uint value; };
        void main() { while (atomicCompSwap(lock, 0, 7) != 0) {} }";
    let run = Shaders::new(&[("comp", source)]).pass(&json!({}), "--device swiftshader");
    assert!(run["buffers"][0]["values"][0] == 7 && run["buffers"][0]["values"][1] != 0);
}

#[test]
#[ignore = "needs lavapipe and glslang"]
fn a_ray_query_gets_an_empty_scene_and_says_so() {
    let shaders = Shaders::new(&[(
        "comp",
        "#extension GL_EXT_ray_query : require
         layout(binding = 0) uniform accelerationStructureEXT scene;
         layout(binding = 1) buffer Hit { uint hit; };
         void main() {
             rayQueryEXT query;
             rayQueryInitializeEXT(query, scene, 0, 255, vec3(0), 0, vec3(1), 9);
             while (rayQueryProceedEXT(query)) {}
             hit = rayQueryGetIntersectionTypeEXT(query, true);
         }",
    )]);
    let job = json!({"buffers": [{"binding": 1, "type": "u32", "values": [9], "expect": [0]}]});
    assert_has(&shaders.pass(&job, "--device lavapipe")["notes"].to_string(), "every ray misses");
}
