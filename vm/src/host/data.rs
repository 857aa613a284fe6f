//! Which Rust types can be on a pin, and how each crosses between the host and a graph.

use std::collections::{BTreeMap, BTreeSet};

use super::describe::Description;
use super::transfer::{Sink, Source};
use crate::code::Bits;
use crate::error::Error;
use crate::world::{Handle, WorldId};

/// A Rust type that a graph can hold.
///
/// | Rust | graph |
/// | --- | --- |
/// | `bool`, `i32`, `i64` | `Bool`, `Int`, `Int64` |
/// | `f64`, `f32` | `Float` |
/// | `String`, `&str` | `String` or `Name` |
/// | [`Object`], `Option<Object>` | any class or interface; `None` and dead handles read as `Option::None` |
/// | [`Vector`](crate::Vector) and its kin | the built-in structs |
/// | `Vec<T>`, `BTreeSet<T>`, `BTreeMap<K, V>` | `Array<T>`, `Set<T>`, `Map<K, V>` |
/// | [`Value`](crate::Value) | anything |
/// | a type declared in [`data!`](crate::data) | a struct, an enum or an opaque handle |
///
/// [`data!`](crate::data) is the only way to implement it.
///
/// ```
/// use bpvm_vm::{Data, Library};
///
/// fn pass_through<T: for<'a> Data<Lent<'a> = T> + 'static>(library: &mut Library, name: &str) {
///     library.pure(name, ["Value"], |value: T| value);
/// }
///
/// let mut library = Library::new();
/// pass_through::<Vec<i64>>(&mut library, "Same");
/// assert!(library.externs().contains("Value: Array<Int64>"));
/// ```
pub trait Data {
    /// The type itself, borrowing for `'a` whatever it borrows.
    type Lent<'a>: Data;

    #[doc(hidden)]
    fn describe() -> Description;
    #[doc(hidden)]
    fn read<'a>(source: Source<'a, '_>) -> Result<Self::Lent<'a>, Error>;
    #[doc(hidden)]
    fn write(&self, sink: Sink<'_>) -> Result<(), Error>;
}

/// A weak handle to an actor or other object of one world. It keeps nothing alive, and never comes to mean another object.
///
/// ```
/// # let program = bpvm_vm::doctest::program();
/// let mut world = bpvm_vm::World::new(&program);
/// let actor = world.spawn(&mut (), "Actor")?;
/// world.destroy(&mut (), actor)?;
/// assert!(!world.is_alive(actor));
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Object {
    pub(crate) world: WorldId,
    pub(crate) handle: Handle,
}

macro_rules! scalars {
    ($($ty:ty as $slot:ty: $description:ident;)*) => {$(
        impl Data for $ty {
            type Lent<'a> = Self;

            fn describe() -> Description {
                Description::$description
            }

            #[inline]
            fn read(source: Source<'_, '_>) -> Result<Self, Error> {
                Ok(<$slot>::from_slot(source.plain()) as Self)
            }

            #[inline]
            fn write(&self, sink: Sink<'_>) -> Result<(), Error> {
                sink.plain(<$slot>::from(*self).to_slot())
            }
        }
    )*};
}

scalars! {
    bool as bool: Bool;
    i32 as i32: Int;
    i64 as i64: Int64;
    f32 as f64: Float;
    f64 as f64: Float;
}

/// Implements [`Data`] in one entry: the lent type, the description, how to read and how to write.
macro_rules! implement {
    ($(
        $([$($generics:tt)*])? for $ty:ty as $lent:ty: $description:expr,
            |$source:ident| $read:expr, |$this:ident, $sink:ident| $write:expr;
    )*) => {$(
        impl$(<$($generics)*>)? Data for $ty {
            type Lent<'a> = $lent;

            fn describe() -> Description {
                $description
            }

            #[inline]
            fn read<'a>($source: Source<'a, '_>) -> Result<Self::Lent<'a>, Error> {
                $read
            }

            #[inline]
            fn write(&self, $sink: Sink<'_>) -> Result<(), Error> {
                let $this = self;
                $write
            }
        }
    )*};
}
pub(super) use implement;

implement! {
    for String as Self: Description::Text, |source| Ok(source.text().to_owned()), |text, sink| sink.text(text);
    for &str as &'a str: Description::Text, |source| Ok(source.text()), |text, sink| sink.text(text);
    for Object as Self: Description::Object, |source| Ok(source.object()), |object, sink| sink.object(Some(*object));
    for Option<Object> as Self: Description::Object, |source| Ok(source.live_object()), |object, sink| sink.object(*object);
    [T: Data] for Vec<T> as Vec<T::Lent<'a>>: Description::Array(T::describe),
        |source| source.items()?.map(T::read).collect(),
        |items, sink| sink.entries(items.iter().map(|item| (item, None::<&bool>)));
    [T: for<'a> Data<Lent<'a> = T> + Ord] for BTreeSet<T> as Self: Description::Set(T::describe),
        |source| source.entries()?.map(|(item, _)| T::read(item)).collect(),
        |items, sink| sink.entries(items.iter().map(|item| (item, None::<&bool>)));
    [K: for<'a> Data<Lent<'a> = K> + Ord, V: Data] for BTreeMap<K, V> as BTreeMap<K, V::Lent<'a>>:
        Description::Map(K::describe, V::describe),
        |source| source.entries()?.map(|(key, value)| Ok((K::read(key)?, V::read(value)?))).collect(),
        |entries, sink| sink.entries(entries.iter().map(|(key, value)| (key, Some(value))));
}

/// Declares Rust types that graphs can hold, and implements [`Data`] for them.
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

        $crate::data!(@implement $name,
            $crate::internal::Description::Struct(stringify!($name), &[$((stringify!($field), <$ty as $crate::Data>::describe)),*]),
            |source| {
                let mut fields = source.fields();
                Ok(Self { $($field: <$ty as $crate::Data>::read(fields.take_next()?)?),* })
            },
            |this, sink| {
                let mut fields = sink.fields();
                $($crate::Data::write(&this.$field, fields.take_next()?)?;)*
                Ok(())
            }
        );
        $crate::data!($($rest)*);
    };
    ($(#[$meta:meta])* $vis:vis struct $name:ident($(#[$bits_meta:meta])* $bits_vis:vis u64); $($rest:tt)*) => {
        $(#[$meta])*
        $vis struct $name($(#[$bits_meta])* $bits_vis u64);

        $crate::data!(@implement $name,
            $crate::internal::Description::Handle(stringify!($name)),
            |source| Ok(Self(source.plain())),
            |this, sink| sink.plain(this.0)
        );
        $crate::data!($($rest)*);
    };
    ($(#[$meta:meta])* $vis:vis enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident),+ $(,)? } $($rest:tt)*) => {
        $(#[$meta])*
        $vis enum $name { $($(#[$variant_meta])* $variant),+ }

        $crate::data!(@implement $name,
            $crate::internal::Description::Enum(stringify!($name), &[$(stringify!($variant)),+]),
            |source| source.variant([$(Self::$variant),+]),
            |this, sink| sink.plain([$(matches!(this, Self::$variant)),+].iter().take_while(|is| !**is).count() as u64)
        );
        $crate::data!($($rest)*);
    };
    (@implement $name:ident, $description:expr, |$source:ident| $read:expr, |$this:ident, $sink:ident| $write:expr) => {
        impl $crate::Data for $name {
            type Lent<'a> = Self;

            fn describe() -> $crate::internal::Description {
                $description
            }

            #[inline]
            fn read($source: $crate::internal::Source<'_, '_>) -> ::core::result::Result<Self, $crate::Error> {
                $read
            }

            #[inline]
            fn write(&self, $sink: $crate::internal::Sink<'_>) -> ::core::result::Result<(), $crate::Error> {
                let $this = self;
                $write
            }
        }
    };
}
