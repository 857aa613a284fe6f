//! How a node's closure takes a pin: by value, as a slice, or as a `&mut T`, whose new value goes back to the graph.

use super::host::Host;
use crate::error::Error;
use crate::marshal::{Data, Description, Packer, Pins, for_each_arity};
use crate::world::Writer;

/// A parameter of a node's closure. `Passing` is always inferred, and keeps the implementations from overlapping.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be a pin of a node",
    note = "use a type that implements `Data`, or a `&mut` of one that borrows nothing"
)]
pub trait Parameter<Passing> {
    type Pin: Data;
    /// What the closure gets, given a value that lives for `'a` and a place for it that lives for `'k`.
    type Lent<'a, 'k>;
    /// The place in which the value outlasts the call.
    type Kept: Changes + Default;

    fn describe() -> Description;
    fn lend<'a, 'k>(value: <Self::Pin as Data>::Lent<'a>, kept: &'k mut Self::Kept) -> Self::Lent<'a, 'k>;
}

pub struct ByValue;
pub struct ByRef;
pub struct BySlice;

impl<T: Data> Parameter<ByValue> for T {
    type Pin = T;
    type Lent<'a, 'k> = T::Lent<'a>;
    type Kept = ();

    fn describe() -> Description {
        <T as Data>::describe()
    }

    #[inline(always)]
    fn lend<'a, 'k>(value: T::Lent<'a>, (): &'k mut ()) -> Self::Lent<'a, 'k> {
        value
    }
}

impl<T: for<'a> Data<Lent<'a> = T> + 'static> Parameter<ByRef> for &mut T {
    type Pin = T;
    type Lent<'a, 'k> = &'k mut T;
    type Kept = Option<T>;

    fn describe() -> Description {
        Description::Ref(<T as Data>::describe)
    }

    #[inline(always)]
    fn lend<'a, 'k>(value: <Self::Pin as Data>::Lent<'a>, kept: &'k mut Option<T>) -> Self::Lent<'a, 'k> {
        kept.insert(value)
    }
}

impl<T: for<'a> Data<Lent<'a> = T> + 'static> Parameter<BySlice> for &[T] {
    type Pin = Vec<T>;
    type Lent<'a, 'k> = &'k [T];
    type Kept = Copied<T>;

    fn describe() -> Description {
        <Vec<T> as Data>::describe()
    }

    #[inline(always)]
    fn lend<'a, 'k>(items: <Self::Pin as Data>::Lent<'a>, kept: &'k mut Copied<T>) -> Self::Lent<'a, 'k> {
        kept.0 = items;
        &kept.0
    }
}

/// The copy of an array that a slice borrows, since a graph's array is not laid out as Rust's. Nothing goes back from it.
pub struct Copied<T>(Vec<T>);

impl<T> Default for Copied<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Changes for Copied<T> {
    fn write(&self, _: &mut Writer<'_>) -> Result<(), Error> {
        Ok(())
    }

    fn pack(&self, _: &mut Packer<'_>) {}
}

/// The ways of passing that the first parameter of a closure may use. A leading `&mut` is the state, unless the host has none:
/// a state may be a `Vec<String>`, and nothing else would tell that from a pin.
pub trait MayLead<H: Host> {}

impl<H: Host> MayLead<H> for ByValue {}
impl<H: Host> MayLead<H> for BySlice {}
impl MayLead<()> for ByRef {}

/// The values of a node's `ref` pins after its call, which follow its outputs.
pub trait Changes {
    fn write(&self, row: &mut Writer<'_>) -> Result<(), Error>;
    /// For a node whose inputs are all flat.
    fn pack(&self, slots: &mut Packer<'_>);
}

impl<T: Data> Changes for Option<T> {
    #[inline]
    fn write(&self, row: &mut Writer<'_>) -> Result<(), Error> {
        // A tuple is one pin here, so this does not go through `Pins`.
        self.as_ref().map_or(Ok(()), |value| Data::write(value, row.take_next()?))
    }

    #[inline(always)]
    fn pack(&self, slots: &mut Packer<'_>) {
        if let Some(value) = self {
            Pins::pack(value, slots);
        }
    }
}

macro_rules! tuple {
    ($($item:ident)*) => {
        #[allow(non_snake_case, unused_variables)]
        impl<$($item: Changes),*> Changes for ($($item,)*) {
            #[inline(always)]
            fn write(&self, row: &mut Writer<'_>) -> Result<(), Error> {
                let ($($item,)*) = self;
                $($item.write(row)?;)*
                Ok(())
            }

            #[inline(always)]
            fn pack(&self, slots: &mut Packer<'_>) {
                let ($($item,)*) = self;
                $($item.pack(slots);)*
            }
        }
    };
}
for_each_arity!(tuple);
