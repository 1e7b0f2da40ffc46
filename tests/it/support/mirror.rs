//! A mirror of Khronos's sites on loopback, whose pages a test can change.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

#[derive(Default)]
struct State {
    /// By `/HOST/PATH`.
    pages: HashMap<String, Vec<u8>>,
    /// The paths whose pages were sent whole.
    sent: Vec<String>,
}

pub struct Mirror {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Mirror {
    pub fn start() -> Self {
        let (listener, state) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(Mutex::default()));
        let mirror = Self { url: format!("http://{}", listener.local_addr().unwrap()), state: state.clone() };
        std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| answer(stream, &state)));
        mirror
    }

    /// Serves this at a public address.
    pub fn put(&self, url: &str, page: impl Into<Vec<u8>>) {
        self.state.lock().unwrap().pages.insert(url.replace("https:/", ""), page.into());
    }

    pub fn clear(&self) {
        self.state.lock().unwrap().pages.clear();
    }

    /// How many pages it has sent whole since it was last asked.
    pub fn sent(&self) -> usize {
        std::mem::take(&mut self.state.lock().unwrap().sent).len()
    }
}

fn answer(mut stream: TcpStream, state: &Mutex<State>) {
    let head: Vec<_> =
        BufReader::new(&stream).lines().map_while(Result::ok).take_while(|it| !it.is_empty()).collect();
    let Some(path) = head.first().and_then(|line| line.split(' ').nth(1)) else { return };
    let State { pages, sent } = &mut *state.lock().unwrap();
    let mut hasher = DefaultHasher::new();
    pages.get(path).hash(&mut hasher);
    let etag = format!("\"{}\"", hasher.finish());
    let (status, body) = match pages.get(path) {
        None => (404, &[][..]),
        Some(_) if head.iter().any(|line| line.to_lowercase() == format!("if-none-match: {etag}")) => {
            (304, &[][..])
        }
        Some(page) => (200, &page[..]),
    };
    sent.extend((status == 200).then(|| path.into()));
    let head = format!(
        "HTTP/1.1 {status} X\r\nETag: {etag}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        body.len()
    );
    let _ = stream.write_all(&[head.as_bytes(), body].concat());
}
