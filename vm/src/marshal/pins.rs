//! Lists of pins as Rust types: tuples, and what a host node may return.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use super::data::{Data, implement};
use super::describe::Description;
use super::flat::{Flat, Packer, Unpacker};
use super::transfer::{ValueSink, ValueSource};
use crate::error::Error;
use crate::heap::View;
use crate::world::{Reader, WorldId, Writer, plain_handle};

/// The parameters or outputs of a call: `()`, one [`Data`] type, a tuple of up to twelve, or an [`Exit`].
/// The trait is sealed.
///
/// ```
/// let mut library = bpvm_vm::Library::<()>::new();
/// library.event::<(f64, bool)>("Hurt", ["Damage", "IsCritical"]);
/// library.pure("Split", ["A"], |a: f64| (a.trunc(), a.fract())).outputs(["Whole", "Part"]);
/// ```
pub trait Pins {
    /// The type itself, borrowing for `'a` whatever it borrows.
    type Lent<'a>: Pins;

    #[doc(hidden)]
    fn describe() -> PinTypes;
    #[doc(hidden)]
    fn read<'a>(row: &mut Reader<'a, '_>) -> Result<Self::Lent<'a>, Error>;
    #[doc(hidden)]
    fn write(&self, row: &mut Writer<'_>) -> Result<(), Error>;

    #[doc(hidden)]
    const FLAT: Flat;
    #[doc(hidden)]
    fn unpack<'a>(slots: &mut Unpacker<'_>) -> Option<Self::Lent<'a>>;
    #[doc(hidden)]
    fn pack(&self, slots: &mut Packer<'_>);
}

#[derive(Clone, Default)]
pub struct PinTypes {
    /// The exec outputs. If there are any, which was taken comes first in the row, as an `Int`.
    pub exits: &'static [&'static str],
    pub types: Vec<Description>,
}

impl<'a: 'w, 'w> Reader<'a, 'w> {
    #[inline]
    pub(crate) fn take_next(&mut self) -> Result<ValueSource<'a, 'w>, Error> {
        let &ty = self.types.split_off_first().ok_or_else(too_many)?;
        // SAFETY: by the promise to `new`.
        let view = unsafe { View::new(&self.program.shapes, ty, self.slots.as_ptr()) };
        self.slots = &self.slots[view.slots().len()..];
        Ok(ValueSource::new(view, self.program, self.state))
    }
}

impl Writer<'_> {
    #[inline]
    pub(crate) fn take_next(&mut self) -> Result<ValueSink<'_>, Error> {
        let &ty = self.types.split_off_first().ok_or_else(too_many)?;
        let slots = self.slots.split_off_mut(..self.program.shapes[ty].width()).ok_or_else(too_many)?;
        Ok(ValueSink { program: self.program, state: self.state, ty, slots })
    }
}

#[cold]
fn too_many() -> Error {
    Error::Mismatch("there are more values than pins".to_owned())
}

impl<T: Data> Pins for T {
    type Lent<'a> = T::Lent<'a>;

    fn describe() -> PinTypes {
        PinTypes { exits: &[], types: vec![T::describe()] }
    }

    #[inline]
    fn read<'a>(row: &mut Reader<'a, '_>) -> Result<T::Lent<'a>, Error> {
        T::read(row.take_next()?)
    }

    #[inline]
    fn write(&self, row: &mut Writer<'_>) -> Result<(), Error> {
        Data::write(self, row.take_next()?)
    }

    const FLAT: Flat = <T as Data>::FLAT;

    #[inline(always)]
    fn unpack<'a>(slots: &mut Unpacker<'_>) -> Option<Self::Lent<'a>> {
        <T as Data>::unpack(slots)
    }

    #[inline(always)]
    fn pack(&self, slots: &mut Packer<'_>) {
        Data::pack(self, slots);
    }
}

/// Calls a macro with each list of up to twelve type names.
macro_rules! for_each_arity {
    ($each:ident) => {
        for_each_arity!($each: A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11 A12);
    };
    ($each:ident: $($first:ident $($rest:ident)*)?) => {
        $each!($($first $($rest)*)?);
        $(for_each_arity!($each: $($rest)*);)?
    };
}
pub(crate) use for_each_arity;

macro_rules! tuple {
    ($($item:ident)*) => {
        #[allow(non_snake_case, unused_variables)]
        impl<$($item: Data),*> Pins for ($($item,)*) {
            type Lent<'a> = ($($item::Lent<'a>,)*);

            fn describe() -> PinTypes {
                PinTypes { exits: &[], types: vec![$(<$item as Data>::describe()),*] }
            }

            #[inline]
            fn read<'a>(row: &mut Reader<'a, '_>) -> Result<Self::Lent<'a>, Error> {
                Ok(($(<$item as Data>::read(row.take_next()?)?,)*))
            }

            #[inline]
            fn write(&self, row: &mut Writer<'_>) -> Result<(), Error> {
                let ($($item,)*) = self;
                $(Data::write($item, row.take_next()?)?;)*
                Ok(())
            }

            const FLAT: Flat = Flat::EMPTY$(.and(<$item as Data>::FLAT))*;

            #[inline(always)]
            fn unpack<'a>(slots: &mut Unpacker<'_>) -> Option<Self::Lent<'a>> {
                Some(($(<$item as Data>::unpack(slots)?,)*))
            }

            #[inline(always)]
            fn pack(&self, slots: &mut Packer<'_>) {
                let ($($item,)*) = self;
                $(Data::pack($item, slots);)*
            }
        }
    };
}
for_each_arity!(tuple);

/// What a node with several exec outputs returns: the one to take, and its data outputs.
///
/// `E` is an enum declared in [`data!`](crate::data), whose variants name the exec outputs; or it is `bool`, for
/// `False` and `True`.
///
/// ```
/// use bpvm_vm::{Exit, Library};
///
/// bpvm_vm::data! { enum Parsed { Number, Other } }
///
/// Library::<()>::new().action("Parse", ["Text"], |text: &str| match text.parse::<f64>() {
///     Ok(number) => Exit(Parsed::Number, number),
///     Err(_) => Exit(Parsed::Other, 0.0),
/// });
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit<E, T = ()>(pub E, pub T);

impl<E: Data, T: Pins> Pins for Exit<E, T> {
    type Lent<'a> = Exit<E::Lent<'a>, T::Lent<'a>>;

    fn describe() -> PinTypes {
        match <E as Data>::describe() {
            Description::Enum(_, exits) => PinTypes { exits, ..T::describe() },
            Description::Bool => PinTypes { exits: &["False", "True"], ..T::describe() },
            // No pin has this type, so the library reports the node.
            _ => PinTypes { exits: &[], types: vec![Description::Any] },
        }
    }

    fn read<'a>(row: &mut Reader<'a, '_>) -> Result<Self::Lent<'a>, Error> {
        Ok(Exit(<E as Data>::read(row.take_next()?)?, T::read(row)?))
    }

    #[inline]
    fn write(&self, row: &mut Writer<'_>) -> Result<(), Error> {
        Data::write(&self.0, row.take_next()?)?;
        self.1.write(row)
    }

    const FLAT: Flat = <E as Data>::FLAT.and(T::FLAT);

    #[inline(always)]
    fn unpack<'a>(slots: &mut Unpacker<'_>) -> Option<Self::Lent<'a>> {
        Some(Exit(<E as Data>::unpack(slots)?, T::unpack(slots)?))
    }

    #[inline(always)]
    fn pack(&self, slots: &mut Packer<'_>) {
        Data::pack(&self.0, slots);
        self.1.pack(slots);
    }
}

/// The wait of a latent host node, which [`World::complete`](crate::World::complete) ends with the outputs `T`.
///
/// It is plain data, which `serde` can store beside a save. Dropping it does nothing, and it goes stale once it is used or its object is gone.
///
/// ```
/// use bpvm_vm::{Host, Library, Ticket};
///
/// #[derive(Default)]
/// struct Game { asked: Vec<(String, Ticket<bool>)> }
/// impl Host for Game { type State<'a> = Game; }
///
/// Library::<Game>::new().latent("Ask", ["Question"], |game: &mut Game, answer: Ticket<bool>, question: String| {
///     game.asked.push((question, answer));
/// });
/// ```
#[derive(Serialize, Deserialize)]
#[serde(transparent, bound = "")]
pub struct Ticket<T = ()> {
    #[serde(skip, default = "WorldId::unknown")]
    pub(crate) world: WorldId,
    pub(crate) number: u64,
    #[serde(skip)]
    outputs: PhantomData<fn(T)>,
}

plain_handle!(Ticket<T>: number);

implement! {
    [T: Pins] for Ticket<T> as Self: Description::Ticket(T::describe),
        |source| Ok(Self { world: source.state.id, number: source.plain(), outputs: PhantomData }),
        |_ticket, sink| sink.expect(false);
}
