//! The macro through which a host declares its own types.

/// Declares Rust types that graphs can hold, implements [`Data`](crate::Data) for them, and lets them convert into a
/// [`Value`](crate::Value).
///
/// - A struct with named fields is a graph struct. Graphs see `hit_points` as `HitPoints`.
/// - An enum with no fields is a graph enum.
/// - A struct of one `u64` is an opaque handle, such as an entity of an ECS. Graphs can store, compare and print one, but
///   not make or open one. Its default is 0.
///
/// A type that a [`Library`](crate::Library)'s signatures name is declared to graphs. One that a graph file declares can be
/// mirrored: the fields or variants must be the same, in the same order.
///
/// ```
/// bpvm_vm::data! {
///     #[derive(Clone, Copy, Debug)]
///     pub enum Element { Fire, Ice }
///
///     pub struct Hit { pub damage: f64, pub element: Element, pub by: Entity }
///
///     pub struct Entity(pub u64);
/// }
///
/// let mut library = bpvm_vm::Library::<()>::new();
/// library.pure("IsLethal", ["Hit"], |hit: Hit| hit.damage > 100.0);
/// assert!(library.externs().contains(r#""Hit": ["Damage: Float", "Element: Element", "By: Entity"]"#));
/// ```
#[macro_export]
macro_rules! data {
    () => {};
    (
        $(#[$meta:meta])* $vis:vis struct $name:ident {
            $($(#[$field_meta:meta])* $field_vis:vis $field:ident: $ty:ty),* $(,)?
        }
        $($rest:tt)*
    ) => {
        $(#[$meta])*
        $vis struct $name { $($(#[$field_meta])* $field_vis $field: $ty),* }

        $crate::implement_data!(
            Struct $name: $crate::internal::Declared::new(stringify!($name)),
            { $($field = stringify!($field) => $ty),* } skip {}
        );
        $crate::data!($($rest)*);
    };
    ($(#[$meta:meta])* $vis:vis struct $name:ident($(#[$bits_meta:meta])* $bits_vis:vis u64); $($rest:tt)*) => {
        $(#[$meta])*
        $vis struct $name($(#[$bits_meta])* $bits_vis u64);

        $crate::implement_data!(handle $name: $crate::internal::Declared::new(stringify!($name)));
        $crate::data!($($rest)*);
    };
    (
        $(#[$meta:meta])* $vis:vis enum $name:ident {
            $($(#[$variant_meta:meta])* $variant:ident $(= $discriminant:expr)?),+ $(,)?
        }
        $($rest:tt)*
    ) => {
        $(#[$meta])*
        $vis enum $name { $($(#[$variant_meta])* $variant $(= $discriminant)?),+ }

        $crate::implement_data!(
            enum $name: $crate::internal::Declared::new(stringify!($name)), { $($variant = stringify!($variant)),+ }
        );
        $crate::data!($($rest)*);
    };
}
