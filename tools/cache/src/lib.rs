//! Keeps compiled programs, so that nobody compiles the same graphs twice.
//!
//! `programs` decides keys and values. Everything below it deals in bytes: a `Backend` is a store (`memory`, `folder`,
//! `archive`) or one of the `wrappers` around other backends. `layers` stacks them as `config` describes.
#![deny(missing_docs)]
#![forbid(unsafe_code)]

mod archive;
mod backend;
mod cache;
mod config;
mod counts;
mod folder;
mod layers;
mod maintenance;
mod memory;
mod programs;
#[cfg(test)]
mod tests;
mod wrappers;

pub use self::backend::Retention;
pub use self::cache::Cache;
pub use self::counts::CacheStats;
pub use self::maintenance::StoreUsage;
