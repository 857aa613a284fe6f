//! Finds loops from the order of the blocks, in which each loop is a contiguous range.

use bpvm_vm::bytecode::Label;

use crate::ir::body::Body;
use crate::ir::budget::Allowance;
use crate::ir::tables::{Lists, filled};

/// A range of blocks, some of which jump back to the first.
#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub header: Label,
    pub last: Label,
}

impl Loop {
    pub fn contains(self, label: Label) -> bool {
        (self.header..=self.last).contains(&label)
    }

    pub fn blocks(self) -> impl Iterator<Item = Label> {
        (self.header.0..=self.last.0).map(Label)
    }

    /// The blocks outside the loop that lead into it, if they all lead to its header. This charges for a pass over the loop.
    pub fn entrances(
        self,
        body: &Body,
        predecessors: &Lists<Label, Label>,
        allowance: &mut Allowance,
    ) -> Option<Vec<Label>> {
        let outside = |label: Label| predecessors[label].iter().copied().filter(|&from| !self.contains(from));
        for label in self.blocks() {
            allowance.spend(body.blocks[label].ops.len() + predecessors[label].len())?;
            if label != self.header && outside(label).next().is_some() {
                return None;
            }
        }
        Some(outside(self.header).collect())
    }
}

/// All loops of the body, with inner loops before the ones around them.
pub fn loops(body: &Body) -> Vec<Loop> {
    let mut latches = filled(body.blocks.len(), None);
    for (label, block) in body.blocks.iter() {
        block.successors(|target| {
            if target <= label {
                latches[target] = Some(label);
            }
        });
    }
    let mut loops = Vec::new();
    let mut outermost = Vec::<Loop>::new();
    for (header, latch) in latches.iter().rev() {
        let Some(mut last) = *latch else { continue };
        while let Some(inner) = outermost.pop_if(|inner| inner.header <= last) {
            last = last.max(inner.last);
        }
        outermost.push(Loop { header, last });
        loops.push(Loop { header, last });
    }
    loops
}
