//! Groups of nodes that are added to a library together.

use super::host::Host;
use super::library::Library;
use super::node::Reply;
use crate::marshal::Data;

/// Nodes that [`Library::register`] adds in one call. The attributes `#[node]` and `#[nodes]` implement it, and so may a
/// plugin, by hand.
///
/// ```
/// use bpvm_vm::{Host, Library, Nodes};
///
/// struct Geometry;
///
/// impl<H: Host> Nodes<H> for Geometry {
///     fn register(library: &mut Library<H>) {
///         library.pure("Hypot", ["A", "B"], f64::hypot);
///     }
/// }
///
/// assert!(Library::<()>::new().register::<Geometry>().externs().contains("Hypot"));
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no nodes for the host `{H}`",
    note = "put `#[bpvm::node]` on a function, or `#[bpvm::nodes]` on an `impl` block",
    note = "nodes that take the state suit only its host; if that is another type, name it with `host = ..`"
)]
pub trait Nodes<H: Host> {
    /// Adds the nodes, and any classes, events and types that go with them.
    fn register(library: &mut Library<H>);
}

impl<H: Host> Library<H> {
    /// Adds a function that has `#[node]`, or a type's `impl` block that has `#[nodes]`.
    pub fn register<N: Nodes<H>>(&mut self) -> &mut Self {
        N::register(self);
        self
    }
}

/// Makes rustc report a pin's type where it is written, and not as a fault of the whole function.
pub fn expect_data<T: Data>() {}

/// Like [`expect_data`], for what a function returns.
#[inline(always)]
pub fn expect_reply<R: Reply>(reply: R) -> R {
    reply
}
