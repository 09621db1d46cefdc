//! The names under which the server answers.
//!
//! A page of another site can make a browser call a loopback port, directly or by pointing its own name there. The
//! first shows in `Origin`, and the second in `Host`.

use std::net::IpAddr;

use axum::http::{HeaderMap, Uri, header};

fn uri(headers: &HeaderMap, name: header::HeaderName) -> Option<Uri> {
    headers.get(name)?.to_str().ok()?.parse().ok()
}

/// `names` are those that the server was given, besides `localhost`.
pub fn are_allowed(headers: &HeaderMap, names: &[String]) -> bool {
    let is_named = |host: &str| names.iter().any(|name| name.eq_ignore_ascii_case(host));
    // An address is no name that another site could own.
    let is_own = |host: &str| {
        is_named(host)
            || host.eq_ignore_ascii_case("localhost")
            || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
    };
    let Some(host) = uri(headers, header::HOST).filter(|host| host.host().is_some_and(is_own)) else { return false };
    let is_own_page = |origin: Uri| origin.authority() == host.authority() || origin.host().is_some_and(is_named);
    !headers.contains_key(header::ORIGIN) || uri(headers, header::ORIGIN).is_some_and(is_own_page)
}
