//! Headless Chromium, through chromedriver's WebDriver protocol.

use std::net::TcpStream;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{Answer, Process, eventually, free_port, program, status_field};

pub struct Browser {
    session: String,
    _driver: Process,
}

impl Browser {
    pub fn start() -> Self {
        let port = free_port();
        let driver =
            Process::start(program("chromedriver").arg(format!("--port={port}")).stdout(Stdio::null()));
        eventually(|| TcpStream::connect(("127.0.0.1", port)).ok());
        let mut arguments = vec![
            "--headless",
            "--disable-gpu",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-sync",
            "--no-first-run",
            "--disable-dev-shm-usage",
        ];
        // Chromium's sandbox does not start as root.
        arguments.extend((status_field(std::process::id(), "Uid:") == Some(0)).then_some("--no-sandbox"));
        let mut browser = Self { session: format!("http://127.0.0.1:{port}/session"), _driver: driver };
        let session = browser
            .post("", json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": arguments}}}}));
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        // Patience for a loaded machine.
        browser.post("/timeouts", json!({"script": 300_000}));
        browser
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        let answer = Answer::of("POST", &format!("{}{path}", self.session), &[], body.to_string().as_bytes());
        assert_eq!(answer.status, 200, "{path}: {}", answer.json()["value"]["message"]);
        answer.json()["value"].take()
    }

    #[track_caller]
    fn element(&self, selector: &str) -> String {
        let found = self.post("/element", json!({"using": "css selector", "value": selector}));
        format!("/element/{}", found.as_object().unwrap().values().next().unwrap().as_str().unwrap())
    }

    pub fn open(&self, url: &str) {
        self.post("/url", json!({"url": url}));
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.post(&format!("{}/click", self.element(selector)), json!({}));
    }

    /// Clicks, and waits for the next page.
    #[track_caller]
    pub fn follow(&self, selector: &str) {
        self.leave(|| self.click(selector));
    }

    /// Types into a field, presses Enter, and waits for the next page.
    #[track_caller]
    pub fn enter(&self, selector: &str, text: &str) {
        self.leave(|| self.fill(selector, &format!("{text}\u{e007}")));
    }

    /// Replaces a field's text at once. Typing a long one would take minutes.
    #[track_caller]
    pub fn paste(&self, selector: &str, text: &str) {
        self.run(&format!("document.querySelector({selector:?}).value = {}", json!(text)));
    }

    #[track_caller]
    fn leave(&self, act: impl FnOnce()) {
        self.evaluate("window.stale = true");
        act();
        eventually(|| (self.evaluate("!window.stale && document.readyState") == "complete").then_some(()));
    }

    /// Types into a field. Typing a path into a file field chooses the file.
    #[track_caller]
    pub fn fill(&self, selector: &str, text: &str) {
        self.post(&format!("{}/value", self.element(selector)), json!({"text": text}));
    }

    pub fn evaluate(&self, expression: &str) -> Value {
        self.run(&format!("return {expression}"))
    }

    /// The driver's scripts run whatever the page's policy is.
    pub fn run(&self, script: &str) -> Value {
        self.post("/execute/sync", json!({"script": script, "args": []}))
    }

    #[track_caller]
    pub fn text(&self, selector: &str) -> String {
        self.evaluate(&format!("document.querySelector({selector:?}).innerText")).as_str().unwrap().into()
    }

    pub fn count(&self, selector: &str) -> u64 {
        self.evaluate(&format!("document.querySelectorAll({selector:?}).length")).as_u64().unwrap()
    }

    /// Sets the window's width, and the scheme `light` or `dark`.
    pub fn emulate(&self, width: u32, scheme: &str) {
        let command =
            |name, parameters| self.post("/goog/cdp/execute", json!({"cmd": name, "params": parameters}));
        command(
            "Emulation.setEmulatedMedia",
            json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]}),
        );
        command(
            "Emulation.setDeviceMetricsOverride",
            json!({"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false}),
        );
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        Answer::of("DELETE", &self.session, &[], b"");
    }
}
