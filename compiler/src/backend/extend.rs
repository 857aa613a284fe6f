//! Makes `S = S + x + y` take time for `x` and `y` alone, in every tier.
//!
//! The joins leave out their *stem*, which is the first part of the first, and the store becomes an [`Op::Extend`]. That is
//! right whatever has become of `S` in between, since it grows the string in place only if that is still the stem.

use bpvm_vm::code::{Cell, IfMissing, Kind, Label, Op, Operand, Place, Root, Slot, Table, TypeId, Typed};
use foldhash::HashMap;

use super::body::{Body, Use, copy, register};

/// Where an op is.
type Position = (Label, usize);

pub fn extend_strings(body: &mut Body) {
    if !body.ops().any(|op| matches!(op, Op::Concat { .. })) {
        return;
    }
    let usages = usages(body);
    let mut replacements: HashMap<Position, Vec<Op>> = HashMap::default();
    let chains: Vec<Chain> = positions(body).filter_map(|store| Chain::ending_at(store, body, &usages)).collect();
    for chain in chains {
        chain.rewrite(body, &mut replacements);
    }
    if replacements.is_empty() {
        return;
    }
    for label in body.blocks.ids() {
        let mut indices = 0..;
        body.blocks[label].expand(|_| replacements.remove(&(label, indices.next()?)));
    }
}

#[derive(Clone, Default)]
struct Usage {
    writes: usize,
    last_write: Option<Position>,
    /// Other than by probes.
    reads: usize,
    probes: Vec<Position>,
}

impl Usage {
    /// Every path to a read passes a write, so this comes before all of the reads.
    fn sole_write(&self) -> Option<Position> {
        self.last_write.filter(|_| self.writes == 1)
    }
}

fn usages(body: &Body) -> Table<Slot, Usage> {
    let mut usages = body.registers.table(Usage::default());
    body.params.iter().for_each(|&param| usages[param].writes += 1);
    for position in positions(body) {
        let op = op_at(body, position);
        body.registers.uses(op, |slot, usage| {
            if matches!(op, Op::Observe { value: Some(Typed { ty: TypeId::STRING, .. }), .. }) {
                return usages[slot].probes.push(position);
            }
            usages[slot].reads += usize::from(usage != Use::Write);
            if usage != Use::Read {
                usages[slot].writes += 1;
                usages[slot].last_write = Some(position);
            }
        });
    }
    usages
}

/// Joins and moves, each of which has the result of the one before as its first part, and the store of the last result.
struct Chain {
    first_join: Position,
    /// Those that show one of the results.
    probes: Vec<Position>,
    store: Position,
    place: Place,
    result: Slot,
}

impl Chain {
    fn ending_at(store: Position, body: &Body, usages: &Table<Slot, Usage>) -> Option<Self> {
        let (place, result) = stored(op_at(body, store), body, usages)?;
        let (mut link, mut probes, mut start) = (Some(result), Vec::new(), None);
        while let Some(usage) = link.map(|slot| &usages[slot]).filter(|usage| usage.reads == 1)
            && let Some(position) = usage.sole_write()
        {
            probes.extend(&usage.probes);
            link = match op_at(body, position) {
                Op::Move { src, .. } => register(*src),
                Op::Concat { parts, .. } if let Some(stem) = first_string(parts) => {
                    start = Some((position, stem, probes.len()));
                    register(stem)
                }
                _ => None,
            };
        }
        let (first_join, stem, shown) = start?;
        probes.truncate(shown);
        is_read_from(stem, &place, body, usages).then_some(Self { first_join, probes, store, place, result })
    }

    fn rewrite(self, body: &mut Body, replacements: &mut HashMap<Position, Vec<Op>>) {
        let stem = body.registers.add(Kind::Owned(TypeId::STRING));
        let mut join = op_at(body, self.first_join).clone();
        let Op::Concat { parts, .. } = &mut join else { unreachable!("a chain starts at a join") };
        let first = parts.remove(0).slots[0];
        replacements.insert(self.first_join, vec![copy(stem, first), join]);
        for position in self.probes {
            if let Op::Observe { probe, value: Some(value) } = op_at(body, position) {
                let probe = Op::ObserveJoined { probe: probe.clone(), stem: stem.into(), rest: value.slots[0] };
                replacements.insert(position, vec![probe]);
            }
        }
        // The op empties its stem, which a loop around the store may need again. If none does, this move hands it over.
        let taken = body.registers.add_like(stem);
        let mut rest = self.result;
        let mut ops = Vec::new();
        if let Op::Concat { parts, .. } = op_at(body, self.store).clone() {
            rest = body.registers.add_like(stem);
            ops.push(Op::Concat { dst: rest, parts });
        }
        ops.extend([copy(taken, stem), Op::Extend { place: self.place, stem: taken, rest: rest.into() }]);
        replacements.insert(self.store, ops);
    }
}

/// The string that the op overwrites, unless that is a temporary; and the register that its new value starts with.
fn stored(op: &Op, body: &Body, usages: &Table<Slot, Usage>) -> Option<(Place, Slot)> {
    let string_at = |root| Place { root, steps: Vec::new(), ty: TypeId::STRING };
    let (place, value) = match *op {
        Op::Store { ref place, ref src, missing: IfMissing::Warn } if place.ty == TypeId::STRING => {
            (place.clone(), src[0])
        }
        Op::Move { dst: Cell::Slot(dst), .. } | Op::Concat { dst, .. } if usages[dst].sole_write().is_some() => {
            return None;
        }
        Op::Move { dst, src } => (string_at(root_of(dst.into())?), src),
        Op::Concat { dst, ref parts } => (string_at(Root::Slot(dst)), first_string(parts)?),
        _ => return None,
    };
    let value = register(value).filter(|&slot| body.registers.kinds[slot] == Kind::Owned(TypeId::STRING))?;
    Some((place, value))
}

/// Whether the stem comes from the place's variable, and so is likely to be the string there.
fn is_read_from(mut stem: Operand, place: &Place, body: &Body, usages: &Table<Slot, Usage>) -> bool {
    /// More than lie between a read and its first use.
    const MOST_MOVES: usize = 16;

    for _ in 0..MOST_MOVES {
        let write = register(stem).and_then(|slot| usages[slot].sole_write());
        match write.map(|position| op_at(body, position)) {
            Some(&(Op::Move { src, .. } | Op::Select { a: src, .. })) => stem = src,
            Some(Op::Load { place: source, .. }) => return is_same_variable(source.root, place.root),
            _ => return root_of(stem).is_some_and(|root| is_same_variable(root, place.root)),
        }
    }
    false
}

fn is_same_variable(a: Root, b: Root) -> bool {
    match (a, b) {
        (Root::Var(a) | Root::Object(_, a), Root::Var(b) | Root::Object(_, b)) => a.field == b.field,
        (Root::Slot(a), Root::Slot(b)) | (Root::Ref(a, _), Root::Ref(b, _)) => a == b,
        _ => false,
    }
}

fn root_of(operand: Operand) -> Option<Root> {
    match operand {
        Operand::Slot(slot) => Some(Root::Slot(slot)),
        Operand::Var(var) => Some(Root::Var(var)),
        Operand::Constant(_) | Operand::Text(_) => None,
    }
}

fn first_string(parts: &[Typed]) -> Option<Operand> {
    parts.first().filter(|part| part.ty == TypeId::STRING).map(|part| part.slots[0])
}

fn positions(body: &Body) -> impl Iterator<Item = Position> {
    body.blocks.iter().flat_map(|(label, block)| (0..block.ops.len()).map(move |index| (label, index)))
}

fn op_at(body: &Body, (label, index): Position) -> &Op {
    &body.blocks[label].ops[index].0
}
