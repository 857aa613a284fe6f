//! What the fuzz targets check, and how their inputs are mutated. `docs/testing.md` says how to run them.

pub mod bytecode;
mod depth;
pub mod graphs;
pub mod mutate;
mod play;
pub mod repository;
pub mod saves;
pub mod wire;
