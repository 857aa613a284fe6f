//! Finds the symbols that must share a name: those that override or implement one another, and their like-named pins.

use bpvm_vm::bytecode::Id;
use foldhash::HashMap;
use petgraph::unionfind::UnionFind;

use super::describe::Describer;
use super::symbol::SymbolId;
use crate::declare::symbols::{Callable, RoutineId};
use crate::declare::uses::{Referent, Side};

pub fn join(describer: &mut Describer) {
    let Describer { symbols, index, known, originals, .. } = describer;
    let mut sets = UnionFind::<usize>::new(index.symbols.len());
    let symbol = |id: RoutineId| known.get(&Referent::Callable(Callable::Routine(id))).map(|symbol| symbol.index());
    let overrides = symbols.routines.iter().filter_map(|(id, routine)| Some((routine.method?, id)));
    let implementations = symbols.implementations.iter();
    let implementations = implementations.flat_map(|(&method, bodies)| bodies.iter().map(move |body| (method, body.1)));
    for (method, body) in overrides.chain(implementations) {
        if let Some((original, body)) = symbol(originals[&method]).zip(symbol(body)) {
            sets.union(original, body);
        }
    }
    let mut first_pins = HashMap::default();
    for (id, routine) in symbols.routines.iter() {
        let Some(family) = symbol(id).map(|symbol| sets.find_mut(symbol)) else { continue };
        for (side, pins) in [(Side::Input, &routine.inputs), (Side::Output, &routine.outputs)] {
            for (position, pin) in pins.iter().enumerate() {
                let Some(own) = known.get(&Referent::Declared(pin.span, pin.name.clone())) else { continue };
                let first = first_pins.entry((family, side, position, &pin.name)).or_insert(own);
                sets.union(first.index(), own.index());
            }
        }
    }
    let mut firsts = HashMap::<usize, SymbolId>::default();
    for id in index.symbols.ids() {
        index.symbols[id].family = *firsts.entry(sets.find_mut(id.index())).or_insert(id);
    }
}
