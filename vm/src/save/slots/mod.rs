//! Typed access to a world's raw slots and refcounts. This is all the unsafe code of saving and restoring.
//!
//! Like the rest of the VM, it takes for granted that a `State` is used with the `Schema` that it was made for.
#![allow(unsafe_code)]

mod read;
mod write;

pub use read::{FieldPlace, InstanceCopy, ticket_outputs};
pub use write::{BlockRef, ContainerBuilder, NewBlock, Row, WorldBuilder, storage_type};
