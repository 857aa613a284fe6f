//! Gives a symbol to all that a program and its host declare, whether or not anything uses it.

use bpvm_vm::bytecode::ClassId;

use super::describe::{Describer, pin_kind};
use super::symbol::{Piece, SymbolId, SymbolKind};
use crate::declare::labels::variant_name;
use crate::declare::machines::{GO_TO, IS_IN, Machine, TOP};
use crate::declare::symbols::{Callable, RoutineKind};
use crate::declare::uses::{Referent, Side};
use crate::model::expression::declaration;
use crate::model::syntax::{File, Graph, Keyed, Text};
use crate::names::Names;

pub fn add_all(describer: &mut Describer, files: &[File]) {
    let symbols = &*describer.symbols;
    let types: Vec<_> = symbols.host.types.iter().chain(symbols.type_names.iter()).map(|(_, &(ty, _))| ty).collect();
    for ty in types {
        describer.symbol(&Referent::Type(ty));
        for position in 0..describer.symbols.structs.get(&ty).map_or(0, |declared| declared.fields.len()) {
            describer.symbol(&Referent::Part(ty, position));
        }
    }
    for entry in files.iter().flat_map(|file| file.enums.iter().chain(&file.externs.enums)) {
        variants(describer, entry);
    }
    for id in describer.symbols.constants.ids() {
        describer.symbol(&Referent::Constant(id));
    }
    callables(describer, &describer.symbols.host.nodes.clone());
    callables(describer, &describer.symbols.callables.clone());
    for id in describer.symbols.classes.ids() {
        class(describer, id);
    }
    for each in describer.symbols.machines.clone().values() {
        machine(describer, each);
    }
    for (span, column) in std::mem::take(&mut describer.symbols.uses.key_columns) {
        let table = describer.symbols.constants.iter().find(|(_, constant)| constant.pin.span == span);
        let table = table.map(|(id, _)| describer.known[&Referent::Constant(id)]);
        describer.index.key_columns.extend(table.map(|table| (table, column)));
    }
}

fn variants(describer: &mut Describer, Keyed { key, value: variants }: &Keyed<Vec<Text>>) {
    let layers = [&describer.symbols.type_names, &describer.symbols.host.types];
    let kept = layers.into_iter().filter_map(|layer| layer.exact(key)).find(|(_, span)| *span == key.span);
    let Some(&(ty, _)) = kept else { return };
    let owner = describer.symbol(&Referent::Type(ty));
    for name in variants.iter().map(variant_name) {
        let Some(&position) = describer.symbols.variants[&ty].exact(&name) else { continue };
        let symbol = describer.add(SymbolKind::Variant, owner, name.word(), key.to_string());
        let label = describer.symbols.labels.get(&(ty, position)).cloned();
        describer.set_help(symbol, label.as_deref());
        describer.known.entry(Referent::Part(ty, position)).or_insert(symbol);
    }
}

fn class(describer: &mut Describer, class: ClassId) {
    for (_, &field) in describer.symbols.classes[class].fields.clone().iter() {
        describer.symbol(&Referent::Field(field));
    }
    callables(describer, &describer.symbols.classes[class].callables.clone());
    let Some(blueprint) = describer.symbols.classes[class].syntax else { return };
    let owner = describer.class(class);
    nodes(describer, owner, &blueprint.value.graph.borrow());
    let Some(map) = describer.symbols.classes[class].level.as_ref().map(|level| level.field) else { return };
    for Keyed { key, value: actor } in blueprint.value.actors.iter().flatten() {
        let detail = actor.class.as_deref().unwrap_or_default().to_owned();
        let symbol = describer.add(SymbolKind::Actor, owner, key.word(), detail);
        describer.known.insert(Referent::Placed(map, (**key).into()), symbol);
    }
}

fn callables(describer: &mut Describer, all: &Names<Callable>) {
    for (_, &callable) in all.iter() {
        let owner = describer.symbol(&Referent::Callable(callable));
        match callable {
            Callable::Routine(id) if let RoutineKind::Function(syntax) = describer.symbols.routines[id].kind => {
                written_pins(describer, SymbolKind::Local, owner, &syntax.locals);
                nodes(describer, owner, &syntax.graph.borrow());
            }
            Callable::Macro(id) => {
                let syntax = describer.symbols.macros[id].syntax;
                for (side, pins) in [(Side::Input, &syntax.inputs), (Side::Output, &syntax.outputs)] {
                    for pin in written_pins(describer, pin_kind(side), owner, pins) {
                        let name = describer.index.symbols[pin].name.as_str().into();
                        describer.known.insert(Referent::MacroPin(id, side, name), pin);
                    }
                }
                written_pins(describer, SymbolKind::Local, owner, &syntax.locals);
                nodes(describer, owner, &syntax.graph);
            }
            Callable::Routine(_) | Callable::Library(_) => {}
        }
    }
}

/// Adds declarations that the symbol table does not keep whole.
fn written_pins(describer: &mut Describer, kind: SymbolKind, owner: Option<SymbolId>, pins: &[Text]) -> Vec<SymbolId> {
    let add = |text: &Text| {
        let (_, detail) = text.split_once(':')?;
        Some(describer.add(kind, owner, declaration(text).ok()?.name, detail.trim().to_owned()))
    };
    pins.iter().filter_map(add).collect()
}

fn nodes(describer: &mut Describer, owner: Option<SymbolId>, graph: &Graph) {
    for Keyed { key, value: node } in graph {
        let title = node.node.as_deref().unwrap_or_default().to_owned();
        let symbol = describer.add(SymbolKind::Node, owner, key.word(), title);
        describer.set_help(symbol, node.comment.as_deref());
        for track in &node.tracks {
            describer.add(SymbolKind::Track, Some(symbol), track.key.word(), String::new());
        }
    }
}

fn machine(describer: &mut Describer, machine: &Machine) {
    let ty = machine.chart.ty;
    let Some(top) = describer.symbol(&Referent::Field(machine.variable)) else { return };
    let mut states = vec![top];
    for (position, state) in machine.chart.states.iter().enumerate().skip(TOP + 1) {
        let symbol = describer.add(SymbolKind::State, Some(top), state.name.word(), describer.symbols.types.spell(ty));
        describer.index.symbols[symbol].owner = Some(states[state.parent]);
        describer.known.insert(Referent::Part(ty, position), symbol);
        nodes(describer, Some(symbol), state.graph);
        states.push(symbol);
    }
    let around = |[before, after]: [&'static str; 2]| vec![Piece::Text(before), Piece::NameOf(top), Piece::Text(after)];
    let made = [
        (Referent::Type(ty), describer.class(machine.class).into_iter().chain([top]).map(Piece::NameOf).collect()),
        (Referent::Callable(Callable::Routine(machine.go_to)), around(GO_TO)),
        (Referent::Callable(Callable::Routine(machine.is_in)), around(IS_IN)),
    ];
    for (referent, pieces) in made {
        let Some(symbol) = describer.symbol(&referent) else { continue };
        describer.index.symbols[symbol].place = describer.index.symbols[top].place;
        describer.index.symbols[symbol].made_of = pieces;
    }
}
