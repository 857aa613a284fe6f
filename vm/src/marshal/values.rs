//! A list of pins whose number and types a host learns only as it runs.

use super::describe::{Description, PinTypes};
use super::flat::{Flat, Packer, Unpacker};
use super::pins::Pins;
use super::value::Value;
use crate::error::Error;
use crate::world::{Reader, Writer};

/// [`Pins`] of any number and types, which are checked each time that they cross. With these, a host can bind to any dispatcher,
/// keep a handle to any function, or complete any ticket.
///
/// The outputs of a node that has exits start with the exit, as a [`Value::Variant`].
///
/// ```
/// # let program = bpvm::compile_file("examples/guard.ron", &bpvm::Library::<()>::new()).unwrap();
/// # let mut world = bpvm_vm::World::new(&program);
/// let guard = world.spawn(&mut (), "Guard")?;
/// world.bind(guard, "OnHurt", |_, bpvm_vm::Values(args)| println!("{args:?}"))?;
/// # Ok::<(), bpvm_vm::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Values(pub Vec<Value>);

#[diagnostic::do_not_recommend]
impl Pins for Values {
    type Lent<'a> = Self;

    fn describe() -> PinTypes {
        PinTypes { types: vec![Description::Dynamic], ..PinTypes::default() }
    }

    fn read(row: &mut Reader<'_, '_>) -> Result<Self, Error> {
        let values = (0..row.pins_left()).map(|_| <Value as Pins>::read(row));
        values.collect::<Result<_, _>>().map(Self)
    }

    fn write(&self, row: &mut Writer<'_>) -> Result<(), Error> {
        let (given, wanted) = (self.0.len(), row.pins_left());
        if given != wanted {
            return Err(Error::Mismatch(format!("there are {given} values for {wanted} pins")));
        }
        for (number, value) in (1..).zip(&self.0) {
            value.write(row).map_err(|error| error.about(&format!("#{number}")))?;
        }
        Ok(())
    }

    const FLAT: Flat = Flat::NO;

    fn unpack<'a>(_: &mut Unpacker<'_>) -> Option<Self::Lent<'a>> {
        None
    }

    fn pack(&self, _: &mut Packer<'_>) {}
}

impl PinTypes {
    /// Whether these are [`Values`], which fit any pins.
    pub(crate) fn is_dynamic(&self) -> bool {
        matches!(self.types[..], [Description::Dynamic])
    }
}
