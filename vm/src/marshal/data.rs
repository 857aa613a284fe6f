//! Which Rust types can be on a pin, and how each crosses between the host and a graph.

use super::describe::{Description, PinTypes};
use super::flat::{Flat, Packer, Unpacker};
use super::sink::ValueSink;
use super::source::ValueSource;
use super::value::Value;
use crate::bytecode::Bits;
use crate::error::Error;
use crate::world::{Object, Reader, Writer};

/// A Rust type that a graph can hold.
///
/// | Rust | graph |
/// | --- | --- |
/// | `bool`, `u8`, `i32`, `i64` | `Bool`, `Byte`, `Int`, `Int64` |
/// | any other integer | `Int` if that holds it, or else `Int64`. A number out of range is an error |
/// | `f64`, `f32` | `Float` |
/// | `String`, `&str` | `String` or `Name` |
/// | [`Object`], `Option<Object>` | any class or interface; `None` and dead handles read as `Option::None` |
/// | [`Class`](crate::Class), `Option<Class>` | `Class<C>`, for any class `C` |
/// | [`Delegate<P>`](crate::Delegate) | a `Delegate` with the parameters `P` |
/// | [`Vector`](crate::Vector), [`Rotator`](crate::Rotator) and so on | the built-in structs |
/// | `Vec<T>`, `[T; N]`, `HashSet<T>`, `HashMap<K, V>` and the like | `Array<T>`, `Set<T>`, `Map<K, V>` |
/// | any other `Option<T>`, a tuple | a struct of `IsSet` and `Value`, or of `Item1`, `Item2` and so on |
/// | [`Value`](crate::Value) | anything |
/// | a type that derives it, or is declared in [`data!`](crate::data) | a struct, an enum or an opaque handle |
///
/// Only `#[derive(Data)]` and [`data!`](crate::data) can implement it. A type of another crate needs a [`Proxy`](crate::Proxy).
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
#[diagnostic::on_unimplemented(
    message = "graphs cannot hold a `{Self}`",
    label = "this is no type of a pin, field or variable",
    note = "add `#[derive(bpvm::Data)]` to a type of your own; one of another crate needs `with = ..` and a `Proxy`",
    note = "if this is the host's state in a `#[node]`, mark the parameter with `#[state]`"
)]
pub trait Data {
    /// This type, with any references in it borrowed for `'a`. It is `Self` for a type that borrows nothing.
    type Lent<'a>: Data;

    #[doc(hidden)]
    fn describe() -> Description;
    #[doc(hidden)]
    fn read<'a>(source: ValueSource<'a, '_>) -> Result<Self::Lent<'a>, Error>;
    #[doc(hidden)]
    fn write(&self, sink: ValueSink<'_>) -> Result<(), Error>;

    #[doc(hidden)]
    const FLAT: Flat = Flat::NO;
    #[doc(hidden)]
    fn unpack<'a>(_slots: &mut Unpacker<'_>) -> Option<Self::Lent<'a>> {
        None
    }
    #[doc(hidden)]
    fn pack(&self, _slots: &mut Packer<'_>) {}

    /// The graph type's own `None`, if it has one. That must be all zeros, and `Option<Self>` is then the same graph type.
    #[doc(hidden)]
    const NONE: Option<&'static Value> = None;
    #[doc(hidden)]
    fn is_none(_source: ValueSource<'_, '_>) -> bool {
        false
    }

    /// The type as the whole of a call's parameters or outputs. That is one pin, unless it is a tuple.
    #[doc(hidden)]
    fn describe_pins() -> PinTypes {
        PinTypes::one::<Self>()
    }
    #[doc(hidden)]
    #[inline]
    fn read_pins<'a>(row: &mut Reader<'a, '_>) -> Result<Self::Lent<'a>, Error> {
        Self::read(row.take_next()?)
    }
    #[doc(hidden)]
    #[inline]
    fn write_pins(&self, row: &mut Writer<'_>) -> Result<(), Error> {
        self.write(row.take_next()?)
    }
}

macro_rules! scalars {
    ($($ty:ty as $slot:ty: $description:ident;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Data for $ty {
            type Lent<'a> = Self;

            fn describe() -> Description {
                Description::$description
            }

            #[inline]
            fn read(source: ValueSource<'_, '_>) -> Result<Self, Error> {
                Ok(<$slot>::from_slot(source.plain()) as Self)
            }

            #[inline]
            fn write(&self, sink: ValueSink<'_>) -> Result<(), Error> {
                sink.plain(<$slot>::from(*self).to_slot())
            }

            const FLAT: Flat = Flat::ONE;

            #[inline(always)]
            fn unpack<'a>(slots: &mut Unpacker<'_>) -> Option<Self::Lent<'a>> {
                Some(<$slot>::from_slot(*slots.next()?) as Self)
            }

            #[inline(always)]
            fn pack(&self, slots: &mut Packer<'_>) {
                slots.put(<$slot>::from(*self).to_slot());
            }
        }
    )*};
}

scalars! {
    bool as bool: Bool;
    u8 as u8: Byte;
    i32 as i32: Int;
    i64 as i64: Int64;
    f32 as f64: Float;
    f64 as f64: Float;
}

/// Writes the elements of an array or set, or the keys and values of a map.
pub(super) fn write_entries<'v, K: Data + 'v, V: Data + 'v>(
    sink: ValueSink<'_>,
    entries: impl Iterator<Item = (&'v K, Option<&'v V>)>,
) -> Result<(), Error> {
    fn writer<T: Data>(value: &T) -> impl FnOnce(ValueSink<'_>) -> Result<(), Error> {
        |sink| value.write(sink)
    }

    sink.entries(entries.map(|(key, value)| (writer(key), value.map(writer))))
}

/// Implements [`Data`] for each listed type, given its `Lent` type, its description, how to read it and how to write it.
/// A type with a `None` of its own also gives that, and the test for it.
macro_rules! implement {
    ($(
        $([$($generics:tt)*])? for $ty:ty as $lent:ty: $description:expr,
            |$source:ident| $read:expr, |$this:ident, $sink:ident| $write:expr
            $(, none: $none:expr, |$tested:ident| $is_none:expr)?;
    )*) => {$(
        #[diagnostic::do_not_recommend]
        impl$(<$($generics)*>)? Data for $ty {
            type Lent<'a> = $lent;

            fn describe() -> Description {
                $description
            }

            #[inline]
            fn read<'a>($source: ValueSource<'a, '_>) -> Result<Self::Lent<'a>, Error> {
                $read
            }

            #[inline]
            fn write(&self, $sink: ValueSink<'_>) -> Result<(), Error> {
                let $this = self;
                $write
            }
            $(
                const NONE: Option<&'static $crate::marshal::Value> = Some(&$none);

                #[inline]
                fn is_none($tested: ValueSource<'_, '_>) -> bool {
                    $is_none
                }
            )?
        }
    )*};
}
pub(super) use implement;

implement! {
    for String as Self: Description::Text, |source| source.copied_text(), |text, sink| sink.text(text);
    for &str as &'a str: Description::Text, |source| Ok(source.text()), |text, sink| sink.text(text);
    for Object as Self: Description::Object, |source| Ok(source.object()), |object, sink| sink.object(Some(*object)),
        none: Value::Object(None), |source| source.live_object().is_none();
}
