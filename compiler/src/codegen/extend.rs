//! Makes `S = S + x + y` take time in proportion to `x` and `y`, and not to `S`, in every tier.
//!
//! The *stem* is the first part of the first `Concat`: here, the old value of `S`. The `Concat`s are rewritten to leave
//! it out, and the store becomes an [`Op::Extend`]. That is right even if `S` has changed in between, since the op
//! grows the string in place only if the place still holds the stem.
//!
//! A `Select`, as in `S = c ? S + x : S`, becomes two: one between the stems, and one between what follows them.

use bpvm_vm::bytecode::{Cell, IfMissing, Kind, Label, Op, Operand, Place, Root, Slot, Table, ThinVec, TypeId, Typed};
use foldhash::HashMap;

use crate::ir::body::Body;
use crate::ir::ops::{copy, register};
use crate::ir::registers::Use;

/// The block of an op, and its index there.
type Position = (Label, usize);
type Replacements = HashMap<Position, Vec<Op>>;

pub fn extend_strings(body: &mut Body) {
    let may_have_stem =
        |op: &Op| matches!(op, Op::Concat { parts, .. } if first_string(parts).and_then(root_of).is_some());
    if !body.ops().any(may_have_stem) {
        return;
    }
    let usages = usages(body);
    let mut replacements = Replacements::default();
    let extensions: Vec<_> = positions(body).filter_map(|store| Extension::at(store, body, &usages)).collect();
    for extension in extensions {
        extension.rewrite(body, &mut replacements);
    }
    if replacements.is_empty() {
        return;
    }
    for label in body.blocks.ids() {
        let mut indices = 0..;
        body.blocks[label].expand(|_| replacements.remove(&(label, indices.next()?)));
    }
}

/// How the whole body uses one register.
#[derive(Clone, Default)]
struct Usage {
    writes: usize,
    last_write: Option<Position>,
    /// The number of reads, not counting those by probes.
    reads: usize,
    probes: Vec<Position>,
}

impl Usage {
    /// The only write, if there is just one. Every path to a read passes a write, so it comes before all of the reads.
    fn sole_write(&self) -> Option<Position> {
        self.last_write.filter(|_| self.writes == 1)
    }
}

fn usages(body: &Body) -> Table<Slot, Usage> {
    let mut usages = body.registers.table(Usage::default());
    for &param in &body.params {
        usages[param].writes += 1;
    }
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

/// A store, and the chain that makes the string which it stores.
struct Extension {
    store: Position,
    place: Place,
    chain: ConcatChain,
}

impl Extension {
    fn at(store: Position, body: &Body, usages: &Table<Slot, Usage>) -> Option<Self> {
        let place = stored_place(op_at(body, store), usages)?;
        let finder = ChainFinder { place: &place, body, usages };
        let chain = match op_at(body, store) {
            Op::Select { .. } => ConcatChain { start: finder.select(store, 0)?, probes: Vec::new() },
            op => finder.chain(first_source(op)?, 0)?,
        };
        Some(Self { store, place, chain })
    }

    fn rewrite(self, body: &mut Body, replacements: &mut Replacements) {
        let stem = self.chain.remove_stem(body, replacements);
        // If the store is itself a `Select`, `remove_stem` has replaced it already.
        let mut ops = replacements.remove(&self.store).unwrap_or_else(|| vec![op_at(body, self.store).clone()]);
        let store = ops.pop().expect("the store is the last op");
        let rest = match store {
            Op::Concat { parts, .. } => {
                let dst = body.registers.add_like(stem);
                ops.push(Op::Concat { dst, parts });
                dst.into()
            }
            Op::Select { condition, a, b, .. } => {
                let dst = body.registers.add_like(stem);
                ops.push(Op::Select { dst: dst.into(), condition, a, b });
                dst.into()
            }
            _ => first_source(&store).expect("a store has a source"),
        };
        // `Extend` empties its stem, which a loop around the store may need again, so it gets a copy. If nothing needs
        // the stem, `release` turns this move into a `Take`.
        let taken = body.registers.add_like(stem);
        ops.extend([copy(taken, stem), Op::Extend { place: self.place, stem: taken, rest }]);
        replacements.insert(self.store, ops);
    }
}

/// A series of `Concat`s and moves, each of which has the previous result as its first part.
struct ConcatChain {
    start: ChainStart,
    /// The probes that observe one of the chain's results.
    probes: Vec<Position>,
}

enum ChainStart {
    Concat(Position),
    /// An [`Op::Select`], and the chains that make its two strings. A string with no chain is all stem.
    Select(Position, Box<[Option<ConcatChain>; 2]>),
}

impl ConcatChain {
    /// Rewrites the chain's ops to leave out the stem. Returns a new register that holds the stem.
    fn remove_stem(self, body: &mut Body, replacements: &mut Replacements) -> Slot {
        let stem = body.registers.add(Kind::Owned(TypeId::STRING));
        match self.start {
            ChainStart::Concat(position) => {
                let mut concat = op_at(body, position).clone();
                let Op::Concat { parts, .. } = &mut concat else { unreachable!("the chain starts at a `Concat`") };
                let first = parts.remove(0).slots[0];
                replacements.insert(position, vec![copy(stem, first), concat]);
            }
            ChainStart::Select(position, chains) => {
                let Op::Select { dst, condition, a, b } = *op_at(body, position) else {
                    unreachable!("the chain starts at a `Select`")
                };
                let mut split = |whole: Operand, chain: Option<Self>| match chain {
                    Some(chain) => (chain.remove_stem(body, replacements).into(), whole),
                    None => (whole, Operand::ZERO),
                };
                let [chain_a, chain_b] = *chains;
                let (stem_a, rest_a) = split(a, chain_a);
                let (stem_b, rest_b) = split(b, chain_b);
                let choose_stem = Op::Select { dst: stem.into(), condition, a: stem_a, b: stem_b };
                let choose_rest = Op::Select { dst, condition, a: rest_a, b: rest_b };
                replacements.insert(position, vec![choose_stem, choose_rest]);
            }
        }
        for position in self.probes {
            if let Op::Observe { probe, value: Some(value) } = op_at(body, position) {
                let probe = Op::ObserveJoined { probe: probe.clone(), stem: stem.into(), rest: value.slots[0] };
                replacements.insert(position, vec![probe]);
            }
        }
        stem
    }
}

/// Finds the chains whose stem comes from a place.
struct ChainFinder<'a> {
    place: &'a Place,
    body: &'a Body,
    usages: &'a Table<Slot, Usage>,
}

impl ChainFinder<'_> {
    /// How many nested `Select`s are followed.
    const MAX_SELECT_DEPTH: usize = 32;

    /// The chain that ends in `result`. `depth` is the number of `Select`s around it.
    fn chain(&self, result: Operand, depth: usize) -> Option<ConcatChain> {
        let is_string = |&slot: &Slot| self.body.registers.kinds[slot] == Kind::Owned(TypeId::STRING);
        let mut link = register(result).filter(is_string);
        let mut probes = Vec::new();
        let mut first_concat = None;
        while let Some(usage) = link.map(|slot| &self.usages[slot]).filter(|usage| usage.reads == 1)
            && let Some(position) = usage.sole_write()
        {
            probes.extend(&usage.probes);
            link = match op_at(self.body, position) {
                Op::Move { src, .. } => register(*src),
                Op::Concat { parts, .. } if let Some(stem) = first_string(parts) => {
                    first_concat = Some((position, stem, probes.len()));
                    register(stem)
                }
                Op::Select { .. } if let Some(start) = self.select(position, depth) => {
                    return Some(ConcatChain { start, probes });
                }
                _ => None,
            };
        }
        let (position, stem, shown) = first_concat?;
        probes.truncate(shown);
        if !is_read_from(stem, self.place, self.body, self.usages) {
            return None;
        }
        Some(ConcatChain { start: ChainStart::Concat(position), probes })
    }

    fn select(&self, position: Position, depth: usize) -> Option<ChainStart> {
        let Op::Select { a, b, .. } = *op_at(self.body, position) else { return None };
        if depth == Self::MAX_SELECT_DEPTH {
            return None;
        }
        let chains = [a, b].map(|result| self.chain(result, depth + 1));
        chains.iter().any(Option::is_some).then(|| ChainStart::Select(position, Box::new(chains)))
    }
}

/// The place that the op overwrites, unless it is a temporary register. The caller checks that it holds a string.
fn stored_place(op: &Op, usages: &Table<Slot, Usage>) -> Option<Place> {
    let cell = match *op {
        Op::Store { ref place, missing: IfMissing::Warn, .. } if place.ty == TypeId::STRING => {
            return Some(place.clone());
        }
        Op::Move { dst, .. } | Op::Select { dst, .. } => dst,
        Op::Concat { dst, .. } => Cell::Slot(dst),
        _ => return None,
    };
    if matches!(cell, Cell::Slot(slot) if usages[slot].sole_write().is_some()) {
        return None;
    }
    Some(Place { root: root_of(cell.into())?, steps: ThinVec::new(), ty: TypeId::STRING })
}

/// The first part of the string that the op writes.
fn first_source(op: &Op) -> Option<Operand> {
    match op {
        Op::Store { src, .. } => Some(src[0]),
        Op::Move { src, .. } => Some(*src),
        Op::Concat { parts, .. } => first_string(parts),
        _ => None,
    }
}

/// Whether the stem comes from the place's variable, and so is likely to be the string there.
fn is_read_from(mut stem: Operand, place: &Place, body: &Body, usages: &Table<Slot, Usage>) -> bool {
    /// How many moves are followed. Lowering puts fewer than this between a read and its first use.
    const MAX_MOVES: usize = 16;

    for _ in 0..MAX_MOVES {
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
