//! Lowers the `ref` pins of the host's nodes. The host gets a copy of each place's value, and its call has a further result that
//! is stored there. So the optimiser and every tier see only loads, a call and stores.

use bpvm_vm::bytecode::{BinaryOp, IfMissing, Op, Operand, Slot, ThinVec};

use super::call::Argument;
use super::emit::Emitter;
use super::place::Address;

/// A place whose value the host has been given.
pub struct Changed {
    address: Address,
    /// Holds whether the place was there, if it may be missing.
    found: Option<Slot>,
}

impl Emitter<'_, '_, '_> {
    /// Reads the places among the arguments. Returns the slots of all the arguments, and the places.
    pub fn copy_in(&mut self, arguments: &[Argument]) -> (ThinVec<Operand>, Vec<Changed>) {
        let mut args = ThinVec::new();
        let mut places = Vec::new();
        for argument in arguments {
            match argument {
                Argument::Value(slots) => args.extend_from_slice(slots),
                Argument::Place(address) => {
                    let found = address.may_be_missing().then(|| self.plain());
                    args.extend(self.load(address.clone(), found));
                    places.push(Changed { address: address.clone(), found });
                }
                Argument::Entry(place) => {
                    let entry = self.add_entry(place);
                    args.extend(self.operands(entry.copy));
                    places.push(Changed { address: Address::Memory(place.clone()), found: Some(entry.found) });
                }
            }
        }
        (args, places)
    }

    /// Stores the values that lie end to end in `results`, in pin order. `was_called` is zero if the node was skipped for want of
    /// a target. A place that was missing before the call, or is after it, is left alone.
    pub fn copy_out(&mut self, places: Vec<Changed>, mut results: &[Slot], was_called: Option<Operand>) {
        for Changed { address, found } in places {
            let width = self.tables.types().width(address.clone().place().ty);
            let own = results.split_off(..width).expect("each place has its results");
            let src: ThinVec<Operand> = own.iter().copied().map(Operand::Slot).collect();
            let conditions = was_called.into_iter().chain(found.map(Operand::Slot));
            let skip = conditions.reduce(|a, b| self.binary(BinaryOp::And, a, b)).map(|both| self.guard(both));
            match address {
                Address::Memory(place) if found.is_some() => {
                    self.op(Op::Store { place, src, missing: IfMissing::Skip })
                }
                address => self.store(address, src),
            }
            if let Some(skip) = skip {
                self.rejoin(skip);
            }
        }
    }

    /// Whether a handle is alive, as a `Bool`.
    pub fn is_alive(&mut self, object: Operand) -> Operand {
        let alive = self.alive(object);
        self.binary(BinaryOp::NotEqual, alive, Operand::ZERO)
    }
}
