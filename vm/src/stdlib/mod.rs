//! The standard nodes, one entry each. Arithmetic is written as [recipes](recipe), which the compiler splices into
//! graphs; everything else is a native function.
#![forbid(unsafe_code)]

/// Declares a file's nodes, as `fn register(&mut Catalog)`.
///
/// An entry is a line of help, a [signature](signature) and a body for each form. A body is a function over
/// [wires](recipe::Wire), whose types become those of the pins, or a [`Native`](signature::Native).
macro_rules! nodes {
    ($category:literal: $(#[doc = $help:literal] $signature:literal => $($body:expr),+;)*) => {
        pub(super) fn register(catalog: &mut $crate::catalog::Catalog) {
            use $crate::stdlib::signature::{Implementation, Signature};
            $(
                let signature = Signature::parse($signature);
                catalog.add(signature.node($category, $help, vec![$(Implementation::form($body, &signature)),+]));
            )*
        }
    };
}

/// Declares a built-in struct of wires.
macro_rules! wires {
    ($name:ident: $id:ident { $($field:ident: $ty:ty),* }) => {
        #[derive(Clone, Copy)]
        pub(super) struct $name {
            $(pub $field: $ty),*
        }

        impl $crate::stdlib::recipe::Value for $name {
            const TYPE: $crate::catalog::PinType = $crate::catalog::PinType::Exactly($crate::bytecode::TypeId::$id);

            fn assemble(next: &mut impl FnMut() -> $crate::bytecode::Operand) -> Self {
                Self { $($field: <$ty>::assemble(next)),* }
            }

            fn slots(self) -> Vec<$crate::bytecode::Operand> {
                [$(self.$field.slots()),*].concat()
            }
        }
    };
}

mod arrays;
mod caseless;
mod colours;
mod containers;
mod conversions;
mod decimal;
mod geometry;
mod interpolation;
mod numbers;
mod ordering;
mod quaternions;
mod random;
mod recipe;
mod rotator;
mod search;
mod sets;
mod signature;
mod strings;
mod timers;
mod transform;
mod trigonometry;
mod vector;
mod world;

use crate::bytecode::Bits;
use crate::catalog::Catalog;
use crate::exec::{Call, Stop};

/// How a native ends.
type Outcome = Result<(), Stop>;

pub(crate) fn register(catalog: &mut Catalog) {
    world::register(catalog);
    timers::register(catalog);
    numbers::register(catalog);
    conversions::register(catalog);
    trigonometry::register(catalog);
    interpolation::register(catalog);
    random::register(catalog);
    geometry::register(catalog);
    quaternions::register(catalog);
    colours::register(catalog);
    strings::register(catalog);
    containers::register(catalog);
    arrays::register(catalog);
    ordering::register(catalog);
    sets::register(catalog);
    caseless::register(catalog);
}

/// Ends a native whose one output is a number, `Bool` or handle.
#[inline]
fn give(call: &Call<'_>, value: impl Bits) -> Outcome {
    call.set(0, value);
    Ok(())
}

#[cfg(test)]
mod tests {
    use crate::catalog::{Catalog, Form};

    #[test]
    fn the_forms_of_a_node_differ_only_in_types() {
        let pins = |form: &Form| -> Vec<_> {
            let pins = form.inputs.iter().chain(&form.outputs);
            pins.map(|pin| (pin.name.clone(), pin.default.clone(), pin.by_ref)).collect()
        };
        for node in Catalog::standard().nodes() {
            assert!(node.forms.iter().all(|form| pins(form) == pins(&node.forms[0])), "{}", node.name);
        }
    }
}
