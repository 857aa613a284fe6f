//! Lets many entries of an event graph run one copy of its blocks.

use bpvm_vm::bytecode::{
    Callee, Code, Function, FunctionId, Id, Kind, Op, Operand, Param, Place, Receiver, Root, Signature, SiteId, Slot,
    Table, ThinVec, TypeId,
};
use foldhash::HashMap;
use indexmap::IndexMap;

use crate::ir::ops::copy;
use crate::ir::{EntryPoint, Exit, GraphBlock, LoweredGraph};
use crate::lower::bodies::unresolved::{UnresolvedBody, first_site, jump};

/// Returns a new entry that switches on its first argument to one of `entries`, and adds a stub for each of those that
/// calls it. Only events are shared, so there are no outputs.
pub fn share(
    graph: &mut LoweredGraph,
    entries: &[EntryPoint],
    code: &mut Code,
    bodies: &mut Vec<UnresolvedBody>,
) -> EntryPoint {
    // The entries pass their nth argument of each kind in the same parameter.
    let mut pool: IndexMap<(Kind, usize), Slot> = IndexMap::new();
    let mut passed: Vec<HashMap<Slot, Slot>> = Vec::new();
    let mut cases = ThinVec::new();
    for (number, entry) in entries.iter().enumerate() {
        let site = first_site(&graph.blocks[entry.block]);
        let mut counts = HashMap::<Kind, usize>::default();
        let mut arguments = HashMap::default();
        let mut moves = vec![];
        for (position, &param) in entry.params.iter().enumerate() {
            let kind = graph.registers[param];
            let nth = *counts.entry(kind).and_modify(|count| *count += 1).or_default();
            let pooled = *pool.entry((kind, nth)).or_insert_with(|| graph.registers.push(kind));
            arguments.insert(pooled, Slot::at(position));
            moves.push((receive(param, pooled, kind), site));
        }
        passed.push(arguments);
        cases.push((number as i64, graph.blocks.push(jump(moves, entry.block, site))));
    }

    let selector = graph.registers.push(Kind::Plain);
    let params: Vec<Slot> = [selector].into_iter().chain(pool.into_values()).collect();
    let function = declare_shared(code, entries[0].function, params.iter().map(|&param| graph.registers[param]));
    for ((entry, arguments), &(number, block)) in entries.iter().zip(&passed).zip(&cases) {
        let rest = params[1..].iter().map(|param| arguments.get(param).map_or(Operand::ZERO, |&slot| slot.into()));
        let args = [Operand::constant(number)].into_iter().chain(rest).collect();
        let call =
            Op::Call { results: ThinVec::new(), callee: Callee::Function(function), receiver: Receiver::This, args };
        bodies.push(stub(graph, entry, call, graph.blocks[block].site));
    }
    let site = graph.blocks[cases[0].1].site;
    let exit = Exit::Op(Op::Switch { value: selector.into(), cases, otherwise: graph.finish });
    EntryPoint { function, block: graph.blocks.push(GraphBlock { body: Vec::new(), exit, site }), params }
}

/// The op that passes a parameter of the shared function on to an entry's own register.
fn receive(param: Slot, pooled: Slot, kind: Kind) -> Op {
    match kind {
        Kind::Ref(ty) => {
            Op::Borrow { dst: param, place: Place { root: Root::Ref(pooled, 0), steps: ThinVec::new(), ty } }
        }
        Kind::Plain | Kind::Owned(_) => copy(param, pooled),
    }
}

/// Adds the shared function to the code, in the class of `sibling`.
fn declare_shared(code: &mut Code, sibling: FunctionId, kinds: impl Iterator<Item = Kind>) -> FunctionId {
    let params = kinds.enumerate().map(|(position, kind)| Param {
        name: if position == 0 { "Entry".to_owned() } else { format!("Argument{position}") },
        ty: if let Kind::Owned(ty) | Kind::Ref(ty) = kind { ty } else { TypeId::INT64 },
        by_ref: matches!(kind, Kind::Ref(_)),
    });
    let signature = Signature { params: params.collect(), outputs: Vec::new() };
    let class = code.functions[sibling].class;
    let name = format!("{}.graph", class.map_or("", |class| &code.classes[class].name));
    code.functions.push(Function { name, class, signature, ..Function::default() })
}

/// A body for an entry that only makes `call` and returns.
fn stub(graph: &LoweredGraph, entry: &EntryPoint, call: Op, site: SiteId) -> UnresolvedBody {
    let registers: Table<Slot, Kind> = entry.params.iter().map(|&param| graph.registers[param]).collect();
    let mut blocks = Table::default();
    let exit = Exit::Op(Op::Return { values: ThinVec::new() });
    let finish = blocks.push(GraphBlock { body: vec![(call, site)], exit, site });
    let params = registers.ids().collect();
    UnresolvedBody { function: entry.function, params, registers, blocks, finish, origins: Table::default() }
}
