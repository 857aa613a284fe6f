//! Reads and writes the pins of a call, and names the pin in an error. Names are looked up only after one.

use crate::bytecode::{Extern, Param};
use crate::error::Error;
use crate::marshal::Pins;
use crate::world::{Reader, Writer};

#[inline(always)]
pub fn read_named<'a, 'p, P: Pins>(
    row: &mut Reader<'a, '_>,
    pins: impl FnOnce() -> &'p [Param],
) -> Result<P::Lent<'a>, Error> {
    P::read(row).map_err(|error| about_pin(error, pins().iter(), row.pins_left()))
}

#[inline(always)]
pub fn write_named<'p, P: Pins>(
    values: &P,
    row: &mut Writer<'_>,
    pins: impl FnOnce() -> &'p [Param],
) -> Result<(), Error> {
    // `Values` say for themselves which of them is wrong.
    let name = |error, left| if P::describe().is_dynamic() { error } else { about_pin(error, pins().iter(), left) };
    values.write(row).map_err(|error| name(error, row.pins_left()))
}

/// Names the output or `ref` pin of a node that could not be written.
#[cold]
pub fn about_result(error: Error, node: &Extern, left: usize) -> Error {
    let changed = node.signature.params.iter().filter(|param| param.by_ref);
    about_pin(error, node.signature.outputs.iter().chain(changed), left)
}

/// Counts from the end, since a row may start with a ticket or an exit, which is no pin.
#[cold]
fn about_pin<'p>(error: Error, mut pins: impl DoubleEndedIterator<Item = &'p Param>, left: usize) -> Error {
    match pins.nth_back(left) {
        Some(pin) => error.about(&pin.name),
        None => error,
    }
}
