//! The language server of graph files: the Language Server Protocol around [`bpvm_ide`], which has the features.
//!
//! One thread reads messages, and another does all the work, in their order.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod capabilities;
mod changes;
mod convert;
mod requests;
mod server;
mod session;
mod transport;
mod uri;

pub use self::server::{Ending, serve};
