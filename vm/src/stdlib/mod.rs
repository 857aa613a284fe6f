//! The standard nodes, one entry each. Arithmetic is written as [recipes](recipe), which the compiler splices into
//! graphs; everything else is a native function.
#![forbid(unsafe_code)]

/// Declares a file's nodes, as `fn register(&mut Registry)`.
///
/// An entry is a line of help, a [signature](signature) and a body for each form. A body is a function over
/// [wires](recipe::Wire), whose types become those of the pins, or a [`NativeBody`](signature::NativeBody). A node that the engine
/// or the compiler treats specially has `as` and its [tag](crate::node_table::NodeTag) after its signature.
macro_rules! nodes {
    ($category:literal: $(#[doc = $help:literal] $signature:literal $(as $tag:ident)? => $($body:expr),+;)*) => {
        pub(super) fn register(registry: &mut $crate::native::Registry) {
            use $crate::stdlib::signature::{Implementation, NodeSignature};
            $(
                let signature = NodeSignature::parse($signature);
                let forms = vec![$(Implementation::form($body, &signature, &mut registry.natives)),+];
                let tag = None$(.or(Some($crate::node_table::NodeTag::$tag)))?;
                registry.nodes.add(signature.node($category, $help, forms, tag));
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

        impl $crate::stdlib::recipe::PinValue for $name {
            const TYPE: $crate::node_table::PinType = $crate::node_table::PinType::Exactly($crate::bytecode::TypeId::$id);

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
mod binary_heap;
mod boxes;
mod caseless;
mod colours;
mod containers;
mod conversions;
mod date_times;
mod decimal;
mod easing;
mod flags;
mod gameplay_tags;
mod geometry;
mod grid;
mod interpolation;
mod noise;
mod numbers;
mod order;
mod ordering;
mod outcome;
mod quaternions;
mod random;
mod recipe;
mod rotator;
mod search;
mod sets;
mod signature;
mod strings;
mod text;
mod time;
mod timers;
mod timespans;
mod tolerance;
mod transform;
mod trigonometry;
mod vector;
mod world;

use crate::native::Registry;

pub(crate) fn register(registry: &mut Registry) {
    world::register(registry);
    time::register(registry);
    timers::register(registry);
    numbers::register(registry);
    conversions::register(registry);
    trigonometry::register(registry);
    interpolation::register(registry);
    random::register(registry);
    noise::register(registry);
    geometry::register(registry);
    quaternions::register(registry);
    boxes::register(registry);
    colours::register(registry);
    timespans::register(registry);
    date_times::register(registry);
    flags::register(registry);
    gameplay_tags::register(registry);
    strings::register(registry);
    text::register(registry);
    containers::register(registry);
    arrays::register(registry);
    ordering::register(registry);
    sets::register(registry);
    caseless::register(registry);
}

#[cfg(test)]
mod tests {
    use crate::native::Registry;
    use crate::node_table::NodeForm;

    #[test]
    fn the_forms_of_a_node_differ_only_in_types() {
        let pins = |form: &NodeForm| -> Vec<_> {
            let pins = form.inputs.iter().chain(&form.outputs);
            pins.map(|pin| (pin.name.clone(), pin.default.clone(), pin.by_ref)).collect()
        };
        let mut registry = Registry::default();
        super::register(&mut registry);
        for node in registry.nodes.nodes() {
            assert!(node.forms.iter().all(|form| pins(form) == pins(&node.forms[0])), "{}", node.name);
        }
    }
}
