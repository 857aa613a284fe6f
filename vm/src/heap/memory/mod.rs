//! The one seam through which a world gets storage. It counts every byte and enforces the budget.
//!
//! What is counted is what was asked for, so the budget trips at the same point under every [`Allocator`].

mod allocator;
mod backend;
mod bins;
mod checker;
mod footprint;
mod ledger;
mod limits;
mod scratch;

pub use allocator::Allocator;
pub use footprint::Holding;
pub use ledger::{Account, Memory, MemoryMut};
pub use limits::Limits;
pub use scratch::Lease;
