//! Accepts connections, bounds their number and their patience, and winds them down.

use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Semaphore, watch};
use tokio::time::{sleep, timeout};
use tokio_io_timeout::TimeoutStream;

use crate::app::App;
use crate::limits::{DRAIN, HEAD_BYTES, Limits, seconds};
use crate::problem::Problem;

/// How long a closing connection keeps reading.
const LINGER: Duration = Duration::from_secs(1);

pub(crate) async fn accept(listener: TcpListener, router: Router, app: &App, stop: impl Future<Output = ()>) {
    let capacity = app.limits.max_connections;
    let open = Arc::new(Semaphore::new(capacity.into()));
    let (stopping, stopped) = watch::channel(false);
    let mut stop = pin!(stop);
    loop {
        let stream = tokio::select! {
            () = &mut stop => break,
            accepted = listener.accept() => accepted,
        };
        match (stream, open.clone().try_acquire_owned()) {
            (Ok((stream, _)), Ok(place)) => {
                let connection = serve(stream, router.clone(), app.limits.clone(), stopped.clone());
                tokio::spawn(async move {
                    connection.await;
                    drop(place);
                });
            }
            (Ok((stream, _)), Err(_)) => {
                app.metrics.refused_connections.inc();
                turn_away(stream);
            }
            (Err(error), _) => {
                tracing::warn!(%error, "a connection was not accepted");
                sleep(Duration::from_millis(50)).await;
            }
        }
    }
    drop(listener);
    tracing::info!("stopping: finishing the requests under way");
    stopping.send_replace(true);
    let _ = timeout(DRAIN, open.acquire_many(capacity.into())).await;
}

/// Answers 503 without waiting for anything.
fn turn_away(stream: TcpStream) {
    let body = Problem::overloaded().to_json();
    let answer = format!(
        "HTTP/1.1 503 Service Unavailable\r\ncontent-type: application/problem+json\r\nretry-after: 1\r\n\
         connection: close\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    let _ =
        stream.into_std().and_then(|mut stream| std::io::Write::write_all(&mut stream, answer.as_bytes()));
}

async fn serve(mut stream: TcpStream, router: Router, limits: Limits, mut stopped: watch::Receiver<bool>) {
    let _ = stream.set_nodelay(true);
    {
        let mut patient = TimeoutStream::new(&mut stream);
        patient.set_write_timeout(Some(seconds(limits.body_timeout)));
        let mut connection = pin!(
            http1::Builder::new()
                .timer(TokioTimer::new())
                .header_read_timeout(seconds(limits.header_timeout))
                .max_buf_size(HEAD_BYTES)
                .serve_connection(TokioIo::new(Box::pin(patient)), TowerToHyperService::new(router))
        );
        tokio::select! {
            biased;
            _ = &mut connection => {}
            _ = stopped.changed() => {
                connection.as_mut().graceful_shutdown();
                let _ = connection.await;
            }
        }
    }
    // Closing on unread bytes resets the connection, and the client would never see why it was refused.
    let _ = stream.shutdown().await;
    let _ = timeout(LINGER, tokio::io::copy(&mut stream, &mut tokio::io::sink())).await;
}
