//! The standard nodes, one entry each. Arithmetic is written as [recipes](recipe), which the compiler splices into
//! graphs; everything else is a native function.

/// Declares a file's nodes, as `fn register(&mut Catalog)`.
///
/// An entry is a line of help, a [signature](signature) and a body for each form. A body is a function over
/// [wires](recipe::Wire), whose types become those of the pins, or a [`Native`](signature::Native).
macro_rules! nodes {
    ($category:literal: $(#[doc = $help:literal] $signature:literal => $($body:expr),+;)*) => {
        pub(super) fn register(catalog: &mut $crate::catalog::Catalog) {
            use $crate::library::signature::{Implementation, Signature};
            $(
                let signature = Signature::parse($signature);
                catalog.add(signature.node($category, $help, vec![$(Implementation::form($body, &signature)),+]));
            )*
        }
    };
}

mod conversions;
mod geometry;
mod interpolation;
mod numbers;
mod recipe;
mod signature;
mod trigonometry;
mod vector;

use crate::catalog::Catalog;

pub(crate) fn register(catalog: &mut Catalog) {
    numbers::register(catalog);
    conversions::register(catalog);
    trigonometry::register(catalog);
    interpolation::register(catalog);
    geometry::register(catalog);
}
