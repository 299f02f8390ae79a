//! What the Rust peers share: a request on standard input, and a record on standard output.

pub mod cases;
pub mod http;
mod record;
mod request;

pub use record::{Record, Stopwatch, Timing};
pub use request::Request;
