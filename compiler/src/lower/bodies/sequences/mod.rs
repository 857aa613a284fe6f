//! Turns sequences and the ends of chains into jumps.
//!
//! Nearly always one sequence alone can be the latest where a chain ends, and the end is a plain jump to the rest of
//! it. Otherwise a register says which is the latest, and the end switches on that.

mod latest;
mod stack;

use bpvm_vm::bytecode::{Code, Id, Kind, Label, Op, Operand, SiteId, Slot, Table};
use foldhash::HashMap;

use self::latest::{Latest, NONE, Sequence};
use self::stack::SequenceStack;
use super::unresolved::UnresolvedBody;
use crate::ir::body::{BasicBlock, Body, ENTRY};
use crate::ir::ops::copy;
use crate::ir::registers::Registers;
use crate::ir::simplify_cfg::simplify_cfg;
use crate::ir::tables::filled;
use crate::ir::{Exit, GraphBlock};

pub fn resolve(unresolved: UnresolvedBody, code: &mut Code) -> Body {
    let UnresolvedBody { function, params, registers, blocks, finish, .. } = unresolved;
    let mut resolver = Resolver::new(&blocks, finish, Registers::new(registers), code);
    let blocks = blocks.ids().zip(blocks.into_items()).map(|(label, block)| resolver.lower(label, block));
    let mut blocks: Vec<BasicBlock> = blocks.collect();
    blocks.extend(resolver.added);
    let mut body = Body { function, params, registers: resolver.registers, blocks: blocks.into() };
    simplify_cfg(&mut body);
    body.record_borrows(&code.types);
    body
}

struct Resolver {
    latest: Table<Label, Latest>,
    /// Whether a sequence must be told from others somewhere.
    needs_tag: Table<Sequence, bool>,
    /// Holds the latest sequence whenever that is contested.
    top: Slot,
    /// Keeps the sequences beneath the latest, if a register for each is not enough.
    stack: Option<SequenceStack>,
    registers: Registers,
    /// For each sequence, the block that goes on with it.
    resumes: HashMap<Sequence, Label>,
    /// The block that goes on with any sequence.
    resume_any: Label,
    /// The blocks after the draft's own: `resume_any`, then the resumes.
    added: Vec<BasicBlock>,
}

impl Resolver {
    fn new(blocks: &Table<Label, GraphBlock>, finish: Label, mut registers: Registers, code: &mut Code) -> Self {
        let latest = latest::find(blocks, finish);
        let sequences = blocks.ids().filter(|&label| matches!(blocks[label].exit, Exit::Sequence { .. }));
        let sequences: Vec<Sequence> = sequences.collect();
        let mut needs_tag = filled(blocks.len(), latest.items().contains(&Latest::Any));
        for top in latest.items().iter().filter(|top| top.is_ambiguous()) {
            if let Latest::Among(sequences) = top {
                sequences.iter().for_each(|&sequence| needs_tag[sequence] = true);
            }
        }
        let needs_stack = needs_tag.items().contains(&true) && latest::may_nest_in_itself(&sequences, &latest);
        let stack = needs_stack.then(|| SequenceStack::new(&mut registers, code));

        let resumes = sequences.iter().copied().zip((blocks.len() + 1..).map(Label::at));
        let resumes = resumes.chain([(NONE, finish)]).collect();
        let (top, resume_any) = (registers.add(Kind::Plain), Label::at(blocks.len()));
        let mut resolver = Self { latest, needs_tag, top, stack, registers, resumes, resume_any, added: Vec::new() };
        let any: Vec<Sequence> = [NONE].into_iter().chain(sequences).collect();
        resolver.added.push(BasicBlock { ops: vec![(resolver.resume_among(&any), blocks[ENTRY].site)] });
        resolver
    }

    /// Takes the blocks in order, which is also the order of the resumes.
    fn lower(&mut self, label: Label, block: GraphBlock) -> BasicBlock {
        let GraphBlock { body: mut ops, exit, site } = block;
        let exit = match (exit, &self.latest[label]) {
            (Exit::Op(op), _) => op,
            (Exit::EndChain, Latest::Among(sequences)) => self.resume_among(sequences),
            (Exit::EndChain, Latest::Any) => Op::Jump { target: self.resume_any },
            (Exit::Sequence { first, then }, _) => {
                let (save, restore) = self.keep_beneath(label);
                ops.extend(at(site, save.into_iter().chain(self.make_latest(label))));
                // The jump has the sequence's site, so a runaway loop is reported at its macro.
                let resume = restore.into_iter().chain([Op::Jump { target: then }]);
                self.added.push(BasicBlock { ops: at(site, resume).collect() });
                Op::Jump { target: first }
            }
        };
        ops.reserve_exact(1);
        ops.push((exit, site));
        BasicBlock { ops }
    }

    /// The code that remembers what lies beneath a sequence, and the code that makes it the latest again.
    fn keep_beneath(&mut self, sequence: Sequence) -> (Option<Op>, Vec<Op>) {
        match (&self.latest[sequence], &self.stack) {
            (Latest::Among(beneath), _) if beneath.len() <= 1 => {
                (None, beneath.iter().filter_map(|&only| self.make_latest(only)).collect())
            }
            (_, Some(stack)) => (Some(stack.push(self.top)), stack.pop(self.top)),
            (_, None) => {
                let saved = self.registers.add(Kind::Plain);
                (Some(copy(saved, self.top)), vec![copy(self.top, saved)])
            }
        }
    }

    fn make_latest(&self, sequence: Sequence) -> Option<Op> {
        self.needs_tag[sequence].then(|| copy(self.top, Operand::Constant(sequence.0.into())))
    }

    fn resume_among(&self, sequences: &[Sequence]) -> Op {
        let mut cases: Vec<_> = sequences.iter().map(|sequence| (sequence.0.into(), self.resumes[sequence])).collect();
        let otherwise = cases.pop().map_or(self.resumes[&NONE], |(_, last)| last);
        if cases.is_empty() {
            Op::Jump { target: otherwise }
        } else {
            Op::Switch { value: self.top.into(), cases, otherwise }
        }
    }
}

fn at(site: SiteId, ops: impl Iterator<Item = Op>) -> impl Iterator<Item = (Op, SiteId)> {
    ops.map(move |op| (op, site))
}
