//! Turns sequences and the ends of chains into jumps.
//!
//! When a chain ends, control goes on with the latest unfinished sequence. Nearly always only one sequence can be the
//! latest there, so the end is a plain jump. Otherwise a *tag* register says which one it is, and the end switches on
//! that.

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
    let mut lowered = Vec::with_capacity(blocks.len() + resolver.resumes.len());
    lowered.extend(blocks.ids().zip(blocks.into_items()).map(|(label, block)| resolver.lower(label, block)));
    lowered.extend(resolver.added);
    let mut body = Body { function, params, registers: resolver.registers, blocks: lowered.into() };
    simplify_cfg(&mut body);
    body.record_borrows(&code.types);
    body
}

struct Resolver {
    latest: Table<Label, Latest>,
    /// Whether a sequence is one of several that can be the latest at some block, so that it must set the tag.
    needs_tag: Table<Sequence, bool>,
    /// The tag. It names the latest sequence whenever that one needs it.
    tag: Slot,
    /// Holds the tags of the outer sequences, if a sequence can be nested in itself. Otherwise each has a register for
    /// that.
    stack: Option<SequenceStack>,
    registers: Registers,
    /// For each sequence, the block that goes on with it.
    resumes: HashMap<Sequence, Label>,
    /// The block that goes on with any sequence.
    resume_any: Label,
    /// The blocks that follow the body's own: `resume_any`, then the resumes.
    added: Vec<BasicBlock>,
}

impl Resolver {
    fn new(blocks: &Table<Label, GraphBlock>, finish: Label, mut registers: Registers, code: &mut Code) -> Self {
        let latest = latest::find(blocks, finish);
        let sequences = blocks.ids().filter(|&label| matches!(blocks[label].exit, Exit::Sequence { .. }));
        let sequences: Vec<Sequence> = sequences.collect();
        let mut needs_tag = filled(blocks.len(), latest.items().contains(&Latest::Any));
        for candidates in latest.items().iter().filter(|candidates| candidates.is_ambiguous()) {
            if let Latest::Among(sequences) = candidates {
                for &sequence in sequences {
                    needs_tag[sequence] = true;
                }
            }
        }
        let needs_stack = needs_tag.items().contains(&true) && latest::may_nest_in_itself(&sequences, &latest);
        let stack = if needs_stack { Some(SequenceStack::new(&mut registers, code)) } else { None };

        let resumes = sequences.iter().copied().zip((blocks.len() + 1..).map(Label::at));
        let resumes = resumes.chain([(NONE, finish)]).collect();
        let tag = registers.add(Kind::Plain);
        let resume_any = Label::at(blocks.len());
        let mut resolver = Self { latest, needs_tag, tag, stack, registers, resumes, resume_any, added: Vec::new() };
        let any: Vec<Sequence> = [NONE].into_iter().chain(sequences).collect();
        resolver.added.push(BasicBlock { ops: vec![(resolver.resume_among(&any), blocks[ENTRY].site)] });
        resolver
    }

    /// Resolves one block's exit. It must be called in block order, since `resumes` assumes that order for the blocks
    /// that it adds.
    fn lower(&mut self, label: Label, block: GraphBlock) -> BasicBlock {
        let GraphBlock { body: mut ops, exit, site } = block;
        let exit = match (exit, &self.latest[label]) {
            (Exit::Op(op), _) => op,
            (Exit::EndChain, Latest::Among(sequences)) => self.resume_among(sequences),
            (Exit::EndChain, Latest::Any) => Op::Jump { target: self.resume_any },
            (Exit::Sequence { first, then }, _) => {
                let (save, restore) = self.save_outer(label);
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

    /// Returns the op that saves the outer sequence's tag when `sequence` starts, and the ops that restore it when
    /// `sequence` resumes.
    fn save_outer(&mut self, sequence: Sequence) -> (Option<Op>, Vec<Op>) {
        match (&self.latest[sequence], &self.stack) {
            (Latest::Among(outer), _) if outer.len() <= 1 => {
                (None, outer.iter().filter_map(|&only| self.make_latest(only)).collect())
            }
            (_, Some(stack)) => (Some(stack.push(self.tag)), stack.pop(self.tag)),
            (_, None) => {
                let saved = self.registers.add(Kind::Plain);
                (Some(copy(saved, self.tag)), vec![copy(self.tag, saved)])
            }
        }
    }

    /// The op that sets the tag to `sequence`, if it needs one.
    fn make_latest(&self, sequence: Sequence) -> Option<Op> {
        self.needs_tag[sequence].then(|| copy(self.tag, Operand::Constant(sequence.0.into())))
    }

    /// The exit that goes on with whichever of `sequences` is the latest.
    fn resume_among(&self, sequences: &[Sequence]) -> Op {
        let Some((last, others)) = sequences.split_last() else { return Op::Jump { target: self.resumes[&NONE] } };
        let otherwise = self.resumes[last];
        if others.is_empty() {
            return Op::Jump { target: otherwise };
        }
        let cases = others.iter().map(|sequence| (sequence.0.into(), self.resumes[sequence])).collect();
        Op::Switch { value: self.tag.into(), cases, otherwise }
    }
}

fn at(site: SiteId, ops: impl Iterator<Item = Op>) -> impl Iterator<Item = (Op, SiteId)> {
    ops.map(move |op| (op, site))
}
