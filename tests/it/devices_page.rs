//! The devices page in a browser.

use serde_json::json;

use crate::shaders::Shaders;
use crate::support::*;

/// The colour of one pixel of each picture in the result.
fn colors(browser: &Browser, [x, y]: [u32; 2]) -> serde_json::Value {
    browser.evaluate(&format!(
        "[...document.querySelectorAll('#result img')].map(image => {{
            const canvas = new OffscreenCanvas(image.naturalWidth, image.naturalHeight).getContext('2d');
            canvas.drawImage(image, 0, 0);
            return [...canvas.getImageData({x}, {y}, 1, 1).data];
        }})"
    ))
}

#[test]
#[ignore = "needs chromedriver, lavapipe, SwiftShader, glslang, and axe.min.js at AXE_CORE"]
fn each_device_s_picture_is_shown_with_where_they_differ() {
    let (service, browser) = (Service::with_devices("--workers 1"), Browser::start());
    let whole = |path: &str| std::path::absolute(path).unwrap().display().to_string();
    let set_job =
        |job: &str| browser.run(&format!("document.querySelector('[name=job]').value = {}", json!(job)));
    browser.open(&service.sign_in_url());
    browser.fill("[name=module]", &crate::draws::QUAD.map(whole).join("\n"));
    browser.fill("[name=image]", &whole("examples/draw/tiles.png"));
    set_job(&read("examples/draw/quad.json"));
    // The second time, the page sends the files that it kept.
    for _ in 0..2 {
        browser.follow("main button");
        assert_has(&browser.text(".verdict"), "quad.vert.spvasm and quad.frag.spvasm");
        assert_eq!(colors(&browser, [20, 10]), json!([[0, 255, 0, 255], [0, 255, 0, 255]]));
    }

    // Subgroups have 4 invocations on SwiftShader and 8 on lavapipe.
    let source = "#extension GL_KHR_shader_subgroup_basic : require
        layout(location = 0) out vec4 color;
        void main() { color = vec4(gl_FragCoord.x < 32 && gl_SubgroupSize > 4, 0, 0, 1); }";
    let shaders = Shaders::new(&[("frag", source)]);
    browser.fill("[name=module]", &shaders.paths[0]);
    set_job("");
    browser.follow("main button");
    assert_has(&browser.text("#result"), "The devices disagree on attachment 0");
    assert_eq!(colors(&browser, [5, 5])[2], json!([255, 0, 255, 255]));
    assert_eq!(colors(&browser, [40, 5])[2], json!([0, 0, 0, 255]));
    browser.emulate(360, "dark");
    browser.run(&read(&std::env::var("AXE_CORE").unwrap()));
    let serious = "axe.run().then(found => found.violations.filter(it => ['serious', 'critical'].includes(it.impact)).map(it => it.id))";
    assert_eq!(browser.evaluate(serious), json!([]));
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth <= innerWidth"), true);

    // The result's address, opened again from the history or a bookmark.
    browser.open(&service.url("/devices/run"));
    assert_eq!(browser.text("h1"), "Devices");
}
