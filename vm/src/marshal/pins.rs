//! Lists of pins as Rust types: tuples, and what a host node may return.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use super::data::{Data, implement};
use super::describe::{Description, PinTypes};
use super::flat::{Flat, Packer, Unpacker};
use super::sink::ValueSink;
use super::source::ValueSource;
use crate::error::Error;

use crate::world::{Reader, WorldId, Writer, plain_handle};

/// The parameters or outputs of a call: `()`, one [`Data`] type, a tuple of up to twelve, or an [`Exit`].
/// The trait is sealed.
///
/// ```
/// let mut library = bpvm_vm::Library::<()>::new();
/// library.event::<(f64, bool)>("Hurt", ["Damage", "IsCritical"]);
/// library.pure("Split", ["A"], |a: f64| (a.trunc(), a.fract())).outputs(["Whole", "Part"]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the pins of a call",
    note = "use `()`, a type that implements `Data`, a tuple of up to twelve of those, or an `Exit`"
)]
pub trait Pins {
    /// This type, with any references in it borrowed for `'a`. It is `Self` for a type that borrows nothing.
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

#[diagnostic::do_not_recommend]
impl<T: Data> Pins for T {
    type Lent<'a> = T::Lent<'a>;

    fn describe() -> PinTypes {
        T::describe_pins()
    }

    #[inline]
    fn read<'a>(row: &mut Reader<'a, '_>) -> Result<T::Lent<'a>, Error> {
        T::read_pins(row)
    }

    #[inline]
    fn write(&self, row: &mut Writer<'_>) -> Result<(), Error> {
        self.write_pins(row)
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

#[diagnostic::do_not_recommend]
impl Pins for () {
    type Lent<'a> = ();

    fn describe() -> PinTypes {
        PinTypes::default()
    }

    #[inline]
    fn read(_: &mut Reader<'_, '_>) -> Result<(), Error> {
        Ok(())
    }

    #[inline]
    fn write(&self, _: &mut Writer<'_>) -> Result<(), Error> {
        Ok(())
    }

    const FLAT: Flat = Flat::EMPTY;

    #[inline(always)]
    fn unpack<'a>(_: &mut Unpacker<'_>) -> Option<Self::Lent<'a>> {
        Some(())
    }

    #[inline(always)]
    fn pack(&self, _: &mut Packer<'_>) {}
}

/// What a node with several exec outputs returns: the one to take, and its data outputs.
///
/// `E` is an enum that implements [`Data`] and has no fields, whose variants name the exec outputs; or it is `bool`, for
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

#[diagnostic::do_not_recommend]
impl<E: Data, T: Pins> Pins for Exit<E, T> {
    type Lent<'a> = Exit<E::Lent<'a>, T::Lent<'a>>;

    fn describe() -> PinTypes {
        match <E as Data>::describe() {
            Description::Enum(_, exits) => PinTypes { exits, ..T::describe() },
            Description::Bool => PinTypes { exits: &["False", "True"], ..T::describe() },
            // `E` cannot name exec outputs. No pin may have the type `Any`, so the library will report this node.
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

/// Identifies one wait at a latent host node. Pass it to [`World::complete`](crate::World::complete), with the outputs `T`,
/// to end the wait.
///
/// It is plain data, which `serde` can store beside a save. Dropping it does nothing. It goes stale once it has been
/// completed or cancelled, or its wait has [ended in another way](crate::Stale).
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

impl<T> Ticket<T> {
    pub(crate) fn new(world: WorldId, number: u64) -> Self {
        Self { world, number, outputs: PhantomData }
    }
}

implement! {
    [T: Pins] for Ticket<T> as Self: Description::Ticket(T::describe),
        |source| Ok(Self::new(source.state.id, source.plain())),
        |_ticket, sink| sink.expect(false);
}
