//! The web page, and the JSON endpoints behind it.

mod admission;
pub mod answers;
mod hosts;
mod routes;

pub use admission::Limits;
pub use routes::Server;
