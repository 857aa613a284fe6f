//! Typed access to a world's raw slots and refcounts. This is all the unsafe code of saving and restoring.
//!
//! It rests on a `State` being used with the `Schema` that it was made for, which `capture` and `WorldBuilder::scope` check.
#![allow(unsafe_code)]

mod read;
mod write;

pub use read::{FieldPlace, InstanceCopy, ticket_outputs};
pub use write::{BlockRef, ContainerBuilder, NewBlock, Row, WorldBuilder, storage_type};
