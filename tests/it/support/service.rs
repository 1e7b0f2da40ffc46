//! A running `spirule serve`, and requests to it.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::Value;
use ureq::http::{HeaderMap, Request};

use super::{BINARY, Folder, Process, program, read};

pub struct Service {
    pub process: Process,
    /// `HOST:PORT`.
    pub address: String,
    /// The `curl` line that it printed.
    pub suggestion: String,
    folder: Folder,
}

pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

impl Answer {
    /// Makes a request to a server on loopback.
    pub fn of(method: &str, url: &str, headers: &[(&str, &str)], body: &[u8]) -> Self {
        let config = ureq::Agent::config_builder().http_status_as_error(false).max_redirects(0).proxy(None);
        let request = Request::builder().method(method).uri(url);
        let request = headers.iter().fold(request, |request, (name, value)| request.header(*name, *value));
        let agent = config.build().new_agent();
        let response = match method {
            "GET" | "DELETE" => agent.run(request.body(()).unwrap()),
            _ => agent.run(request.body(body).unwrap()),
        };
        let (head, body) = response.unwrap().into_parts();
        let text = body.into_with_config().limit(1 << 30).read_to_string().unwrap();
        Self { status: head.status.as_u16(), headers: head.headers, text }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {} {}", self.status, self.text))
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Service {
    /// A service without devices.
    pub fn start(flags: &str) -> Self {
        Self::with_devices(&format!("--workers 0 {flags}"))
    }

    pub fn with_devices(flags: &str) -> Self {
        Self::of(program(BINARY).arg("serve").args(flags.split_whitespace()))
    }

    pub fn of(command: &mut Command) -> Self {
        let folder = Folder::new();
        let log = File::create(folder.path("log")).unwrap();
        let mut process =
            Process::start(command.env("SPIRULE_LISTEN", "127.0.0.1:0").stdout(Stdio::piped()).stderr(log));
        let mut lines = BufReader::new(process.0.stdout.take().unwrap()).lines().map(Result::unwrap);
        let greeting =
            lines.next().unwrap_or_else(|| panic!("it did not start: {}", read(&folder.path("log"))));
        let address =
            greeting.split("http://").nth(1).and_then(|rest| rest.split(". ").next()).unwrap().into();
        Self { process, address, suggestion: lines.next().unwrap(), folder }
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    pub fn get(&self, path: &str) -> Answer {
        Answer::of("GET", &self.url(path), &[], b"")
    }

    pub fn post(&self, path: &str, body: impl AsRef<[u8]>) -> Answer {
        self.post_with(path, &[], body)
    }

    pub fn post_with(&self, path: &str, headers: &[(&str, &str)], body: impl AsRef<[u8]>) -> Answer {
        Answer::of("POST", &self.url(path), headers, body.as_ref())
    }

    /// Each part is a field, a file name and its contents.
    pub fn post_parts(&self, path: &str, parts: &[(&str, &str, &str)]) -> Answer {
        let (media_type, body) = multipart(parts);
        self.post_with(path, &[media_type], body)
    }

    /// The token that it made when it started.
    pub fn secret(&self) -> &str {
        self.suggestion.split_once("Bearer ").and_then(|(_, rest)| rest.split('"').next()).unwrap()
    }

    /// [`Self::post_parts`] with that token.
    pub fn post_as_operator(&self, path: &str, parts: &[(&str, &str, &str)]) -> Answer {
        let (media_type, body) = multipart(parts);
        self.post_with(path, &[media_type, ("authorization", &format!("Bearer {}", self.secret()))], body)
    }

    /// The address that gives that token to a browser.
    pub fn sign_in_url(&self) -> String {
        self.url(&format!("/sign-in?token={}", self.secret()))
    }

    pub fn log(&self) -> String {
        read(&self.folder.path("log"))
    }
}

/// A multipart body, with its header.
pub fn multipart(parts: &[(&str, &str, &str)]) -> ((&'static str, &'static str), String) {
    let part = |(field, name, contents): &(&str, &str, &str)| {
        let name = if name.is_empty() { String::new() } else { format!("; filename=\"{name}\"") };
        format!("--EDGE\r\ncontent-disposition: form-data; name=\"{field}\"{name}\r\n\r\n{contents}\r\n")
    };
    (
        ("content-type", "multipart/form-data; boundary=EDGE"),
        parts.iter().map(part).collect::<String>() + "--EDGE--\r\n",
    )
}
