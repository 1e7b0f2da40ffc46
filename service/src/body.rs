//! Request bodies: read within a budget, then inflated and split off the async threads.

use std::io::Read;
use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{FromRequest, Request};
use axum::http::{HeaderName, StatusCode, header};
use futures_util::{StreamExt, stream};
use tokio::sync::OwnedSemaphorePermit;

use crate::app::App;
use crate::limits::{Limits, seconds};
use crate::problem::Problem;

/// The parts that are not modules: house rules, a profile, a job.
const ATTACHMENTS: usize = 64;
/// A zstd frame may ask for a window of 32 MiB, which is enough for levels up to 20.
const ZSTD_WINDOW_LOG: u32 = 25;

/// A body as it was sent.
pub(crate) struct Upload {
    bytes: Vec<u8>,
    encoding: String,
    media_type: String,
    _budget: OwnedSemaphorePermit,
}

/// One part of a multipart body. A plain body is one part named `module`.
pub(crate) struct Part {
    pub field: String,
    pub file_name: Option<String>,
    pub bytes: Bytes,
}

impl FromRequest<Arc<App>> for Upload {
    type Rejection = Problem;

    async fn from_request(request: Request, app: &Arc<App>) -> Result<Self, Problem> {
        let (head, body) = request.into_parts();
        let text =
            |name: HeaderName| head.headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
        let limit = app.limits.max_body as usize;
        let too_large = || Problem::too_large("the bytes of a body", limit);
        if text(header::CONTENT_LENGTH)
            .and_then(|length| length.parse().ok())
            .is_some_and(|n: usize| n > limit)
        {
            return Err(too_large());
        }
        // A client pays for the bytes that it has sent, so one that stalls holds next to nothing.
        let reserve = |bytes: usize| {
            app.body_bytes.clone().try_acquire_many_owned(bytes as u32).map_err(|_| Problem::overloaded())
        };
        let read = async {
            let (mut bytes, mut budget, mut chunks) = (Vec::new(), reserve(0)?, body.into_data_stream());
            while let Some(chunk) = chunks.next().await {
                let chunk = chunk.map_err(|_| Problem::bad_request("the body was cut short"))?;
                if bytes.len() + chunk.len() > limit {
                    return Err(too_large());
                }
                budget.merge(reserve(chunk.len())?);
                bytes.extend_from_slice(&chunk);
            }
            Ok((bytes, budget))
        };
        let too_slow = |_| Problem::new(StatusCode::REQUEST_TIMEOUT, "the body took too long to arrive");
        let (bytes, _budget) =
            tokio::time::timeout(seconds(app.limits.body_timeout), read).await.map_err(too_slow)??;
        let encoding = text(header::CONTENT_ENCODING).unwrap_or_default().to_lowercase();
        Ok(Self {
            bytes,
            encoding,
            media_type: text(header::CONTENT_TYPE).unwrap_or_default().into(),
            _budget,
        })
    }
}

impl Upload {
    /// Inflates and splits the body. Call it inside [`App::work`].
    pub fn parts(&mut self, limits: &Limits) -> Result<Vec<Part>, Problem> {
        let bytes = Bytes::from(self.inflate(limits.max_inflated as usize)?);
        if !self.media_type.to_lowercase().starts_with("multipart/") {
            return Ok(vec![Part { field: "module".into(), file_name: None, bytes }]);
        }
        let malformed = |error| Problem::bad_request(format!("the multipart body is malformed: {error}"));
        let boundary = multer::parse_boundary(&self.media_type).map_err(malformed)?;
        let mut fields = multer::Multipart::new(stream::iter([Ok::<_, multer::Error>(bytes)]), boundary);
        futures_executor::block_on(async {
            let mut parts = Vec::new();
            while let Some(part) = fields.next_field().await.map_err(malformed)? {
                if parts.len() == limits.max_modules.saturating_add(ATTACHMENTS) {
                    return Err(Problem::too_large("the modules in a request", limits.max_modules));
                }
                let (field, file_name) =
                    (part.name().unwrap_or_default().into(), part.file_name().map(Into::into));
                parts.push(Part { field, file_name, bytes: part.bytes().await.map_err(malformed)? });
            }
            Ok(parts)
        })
    }

    fn inflate(&mut self, limit: usize) -> Result<Vec<u8>, Problem> {
        let corrupt = |error| Problem::bad_request(format!("the body is not {}: {error}", self.encoding));
        let decoder: Box<dyn Read> = match self.encoding.as_str() {
            "" | "identity" => return Ok(std::mem::take(&mut self.bytes)),
            "gzip" | "x-gzip" => Box::new(flate2::bufread::MultiGzDecoder::new(self.bytes.as_slice())),
            "zstd" => {
                let mut decoder = zstd::Decoder::with_buffer(self.bytes.as_slice()).map_err(corrupt)?;
                decoder.window_log_max(ZSTD_WINDOW_LOG).map_err(corrupt)?;
                Box::new(decoder)
            }
            other => {
                let detail = format!("the encoding {other:?} is not supported; use gzip or zstd");
                return Err(Problem::new(StatusCode::UNSUPPORTED_MEDIA_TYPE, detail));
            }
        };
        let mut inflated = Vec::new();
        if decoder.take(limit as u64 + 1).read_to_end(&mut inflated).map_err(corrupt)? > limit {
            return Err(Problem::too_large("the bytes of an inflated body", limit));
        }
        Ok(inflated)
    }
}

impl Part {
    pub fn text(&self, limit: usize) -> Result<String, Problem> {
        if self.bytes.len() > limit {
            return Err(Problem::too_large(&format!("the bytes of the part `{}`", self.field), limit));
        }
        Ok(spirule_spirv::decode_text(&self.bytes).into_owned())
    }

    pub fn unexpected(&self, known: &[&str]) -> Problem {
        spirule_rules::SelectionError::unknown("part", &self.field, known.iter().copied()).into()
    }
}
