//! The compiler's intermediate representation, and the analyses that more than one stage uses.
//!
//! Both of its forms are control-flow graphs of bytecode ops over virtual registers, which may be written many times.
//!
//! - A [`Module`] has one [`LoweredGraph`] for each graph of the source, with its entries and sequences. Only `lower` sees it.
//! - [`Functions`] has one [`Body`](body::Body) for each function, with plain jumps. `lower` makes it, `opt` improves it and
//!   `codegen` turns it into bytecode.
//!
//! Every pass takes a body to another with the same meaning, in time that is linear in its size. Where a search could take
//! longer, a [`Budget`](budget::Budget) cuts it short.

pub mod block_order;
pub mod body;
pub mod budget;
mod functions;
mod graph;
pub mod live_ranges;
pub mod liveness;
pub mod ops;
pub mod registers;
pub mod simplify_cfg;
pub mod tables;
pub mod union_find;

pub use self::functions::Functions;
pub use self::graph::{EntryPoint, Exit, FrameValue, GraphBlock, LoweredGraph, Module};
