//! How much work the server takes on, and what it says to the rest.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use http_body_util::BodyExt;
use methyra_seq::error::fault;
use schemars::JsonSchema;
use serde::Serialize;
use tokio::sync::Semaphore;
use tokio::time::timeout;

#[derive(Clone, Copy, Serialize, JsonSchema)]
pub struct Limits {
    /// Of a request's sequences, both as sent and once unzipped.
    pub megabytes: usize,
    /// In one answer. A record counts as a site.
    pub sites: usize,
    /// Those that are served or waiting at one time.
    pub requests: usize,
    /// For an upload, and again for its scan.
    pub seconds: u64,
}

impl Limits {
    pub fn bytes(self) -> usize {
        self.megabytes * 1_000_000
    }
}

/// A request that gets no answer but a cause and a remedy.
pub struct Refusal(pub StatusCode, pub anyhow::Error);

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        Self(StatusCode::BAD_REQUEST, error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let message = format!("{:#}", self.1);
        let (error, help) = message.split_once("\nhelp: ").unwrap_or((&message, ""));
        let mut response = (self.0, axum::Json(serde_json::json!({"error": error, "help": help}))).into_response();
        if self.0 == StatusCode::SERVICE_UNAVAILABLE {
            response.headers_mut().insert(header::RETRY_AFTER, 2.into());
        }
        response
    }
}

pub fn too_large(limits: Limits) -> Refusal {
    let cause = format!("the sequences take more than {} MB", limits.megabytes);
    Refusal(StatusCode::PAYLOAD_TOO_LARGE, fault(cause, "send a part of them, or use ensemble-predict"))
}

pub struct Admission {
    limits: Limits,
    places: Arc<Semaphore>,
    /// Jobs run one at a time, each on all threads, so the first is answered as soon as can be.
    turn: Arc<Semaphore>,
}

impl Admission {
    pub fn new(limits: Limits) -> Self {
        Self { limits, places: Arc::new(Semaphore::new(limits.requests)), turn: Arc::new(Semaphore::new(1)) }
    }

    /// Reads the body, and runs `job` on it in its turn. The job is told whether anyone still waits for it.
    pub async fn run(
        &self,
        body: Body,
        job: impl FnOnce(Bytes, &dyn Fn() -> bool) -> Result<Response, Refusal> + Send + 'static,
    ) -> Result<Response, Refusal> {
        let (limits, place) = (self.limits, self.places.clone().try_acquire_owned());
        let most = if place.is_ok() { limits.bytes() } else { 0 };
        let read = timeout(Duration::from_secs(limits.seconds), read(body, most)).await;
        let Ok(place) = place else {
            let cause = format!("the server is busy with {} requests", limits.requests);
            return Err(Refusal(StatusCode::SERVICE_UNAVAILABLE, fault(cause, "try again in a few seconds")));
        };
        let cause = format!("the upload broke off, or took more than {} s", limits.seconds);
        let read =
            read.ok().and_then(Result::ok).ok_or(Refusal(StatusCode::REQUEST_TIMEOUT, fault(cause, "try again")))?;
        let (bytes, turn) = (read.ok_or_else(|| too_large(limits))?, self.turn.clone().acquire_owned().await);
        // This future is dropped when its client hangs up.
        let waiting = Arc::new(());
        let client = Arc::downgrade(&waiting);
        let done = tokio::task::spawn_blocking(move || {
            let _held = (place, turn);
            job(bytes, &|| client.strong_count() > 0)
        });
        done.await.map_err(|error| Refusal(StatusCode::INTERNAL_SERVER_ERROR, error.into()))?
    }
}

/// `None` past `most` bytes. The rest is still read: a client that is cut off while it sends sees no answer.
async fn read(mut body: Body, most: usize) -> Result<Option<Bytes>, axum::Error> {
    let mut kept = Some(Vec::new());
    while let Some(frame) = body.frame().await {
        let data = frame?.into_data().unwrap_or_default();
        kept = kept.filter(|kept| kept.len() + data.len() <= most);
        kept.iter_mut().for_each(|kept| kept.extend_from_slice(&data));
    }
    Ok(kept.map(Bytes::from))
}
