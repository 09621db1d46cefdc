//! From a request to its answer.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use anyhow::Result;
use axum::body::Body;
use axum::extract::rejection::QueryRejection;
use axum::extract::{self, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use methyra_infer::{Ensemble, Query};
use methyra_seq::Probability;
use methyra_seq::error::fault;
use methyra_seq::taxonomy::Taxonomy;
use serde::Deserialize;

use crate::admission::{self, Admission, Limits, Refusal};
use crate::answers::{self, Job, Models};
use crate::hosts;

/// The page may load and call nothing but this server.
const POLICY: &str = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'";
const SCRIPT: &str = "text/javascript; charset=utf-8";
const FILES: [(&str, &str, &str); 6] = [
    ("/", "text/html; charset=utf-8", include_str!("../page/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("../page/style.css")),
    ("/form.js", SCRIPT, include_str!("../page/form.js")),
    ("/result.js", SCRIPT, include_str!("../page/result.js")),
    ("/site.js", SCRIPT, include_str!("../page/site.js")),
    ("/page.js", SCRIPT, include_str!("../page/page.js")),
];

pub struct Server {
    pub ensemble: Ensemble,
    /// The names that it answers to, besides `localhost` and addresses.
    pub names: Vec<String>,
    pub limits: Limits,
    pub threads: usize,
}

type Shared = Arc<(Server, Admission)>;
type Asked = Result<extract::Query<Parameters>, QueryRejection>;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Parameters {
    species: Option<String>,
    modification: Option<String>,
    lineage: Option<String>,
    extrapolate: bool,
    threshold: Option<f64>,
    sequences: bool,
}

impl Server {
    /// Serves until the process ends. `announce` gets the address once connections are taken.
    pub fn serve(self, address: SocketAddr, announce: impl FnOnce(SocketAddr)) -> Result<()> {
        let listener = TcpListener::bind(address).map_err(|error| {
            fault(format!("cannot listen on {address}: {error}"), "give another --port, or 0 for any free one")
        })?;
        listener.set_nonblocking(true)?;
        announce(listener.local_addr()?);
        let admission = Admission::new(self.limits);
        let routes = routes(Arc::new((self, admission)));
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        Ok(runtime.block_on(async { axum::serve(tokio::net::TcpListener::from_std(listener)?, routes).await })?)
    }
}

fn routes(shared: Shared) -> Router {
    let endpoint = |reply: Reply| post(move |State(shared), asked, body| predict(shared, asked, body, reply));
    let file =
        |router: Router<Shared>, (path, kind, text)| router.route(path, get(([(header::CONTENT_TYPE, kind)], text)));
    (FILES.into_iter().fold(Router::new(), file))
        .route(
            "/api/v1/models",
            get(async |State(shared): State<Shared>| Json(Models::new(&shared.0.ensemble, shared.0.limits))),
        )
        .route("/api/v1/sites", endpoint(|job, asked| Ok(Json(job.sites(asked.sequences)?).into_response())))
        .route(
            "/api/v1/sites.bed",
            endpoint(|job, _| Ok(([(header::CONTENT_TYPE, "text/plain")], job.bed()?).into_response())),
        )
        .route("/api/v1/mutagenesis", endpoint(|job, _| Ok(Json(job.mutagenesis()?).into_response())))
        .fallback(async || Refusal(StatusCode::NOT_FOUND, fault("there is no such page", "the page is at /")))
        .layer(middleware::from_fn_with_state(shared.clone(), guard))
        .with_state(shared)
}

async fn guard(State(shared): State<Shared>, request: Request, next: Next) -> Result<Response, Refusal> {
    if !hosts::are_allowed(request.headers(), &shared.0.names) {
        let cause = "the request names another host, or comes from another site's page";
        return Err(Refusal(
            StatusCode::FORBIDDEN,
            fault(cause, "use localhost, or start the server with --allow-host NAME"),
        ));
    }
    let mut response = next.run(request).await;
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(POLICY));
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    Ok(response)
}

type Reply = fn(&Job, &Parameters) -> Result<Response>;

async fn predict(shared: Shared, asked: Asked, body: Body, reply: Reply) -> Result<Response, Refusal> {
    let own = shared.clone();
    let job = move |upload, is_awaited: &dyn Fn() -> bool| {
        let Server { ensemble, limits, threads, .. } = &own.0;
        let asked = asked.map_err(|error| fault(error.body_text(), "correct the address"))?.0;
        if asked.threshold.is_some_and(|threshold| !(0.0..=1.0).contains(&threshold)) {
            return Err(fault("the threshold is not a probability", "give a number from 0 to 1").into());
        }
        let query = Query {
            species: asked.species.clone(),
            modification: asked.modification.as_deref().map(str::parse).transpose()?,
            extrapolate: asked.extrapolate,
            taxonomy: Taxonomy::new(asked.lineage.iter().map(|text| text.parse()).collect::<Result<_>>()?, None)?,
        };
        let text = answers::text(upload, *limits)?.ok_or_else(|| admission::too_large(*limits))?.into();
        let (predictor, threshold) =
            (&ensemble.predictor(&query, None, None)?, asked.threshold.map(Probability::at_least));
        Ok(reply(&Job { predictor, text, threshold, limits: *limits, threads: *threads, is_awaited }, &asked)?)
    };
    shared.1.run(body, job).await
}
