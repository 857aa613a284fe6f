//! What value numbering has found out about the ops that are not pure: which could go, if nothing read their results.

use bpvm_vm::bytecode::{Op, Operand, Slot, Table};

use crate::ir::registers::Registers;
use crate::opt::cells::first_result;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Where it stands, the op does nothing but give its results.
    Silent,
    /// The op is a repeat, which does nothing else unless this operand is zero.
    SilentIf(Operand),
    /// The op is a repeated call, which does nothing else unless this object is `None`.
    SilentIfAlive(Operand),
    /// The op is a repeat, but nothing says whether the first found its place. Or it shares its register with a repeat.
    Repeats,
    Needed,
}

impl Verdict {
    /// Whether the op is a repeat that may have to warn again.
    pub fn is_repeat(self) -> bool {
        !matches!(self, Self::Silent | Self::Needed)
    }
}

/// An op is known by the register of its first result, which stays the same while blocks are merged and ops are removed.
pub struct Verdicts(Table<Slot, Option<Verdict>>);

impl Verdicts {
    pub fn new(registers: &Registers) -> Self {
        Self(registers.table(None))
    }

    pub fn record(&mut self, op: &Op, verdict: Verdict) {
        let Some(slot) = first_result(op) else { return };
        self.0[slot] = Some(match (self.0[slot], verdict) {
            (None, _) | (Some(Verdict::Silent), Verdict::Silent) => verdict,
            (Some(other), _) if other.is_repeat() || verdict.is_repeat() => Verdict::Repeats,
            _ => Verdict::Needed,
        });
    }

    pub fn of(&self, op: &Op) -> Verdict {
        first_result(op).and_then(|slot| *self.0.get(slot)?).unwrap_or(Verdict::Needed)
    }

    pub fn has_repeats(&self) -> bool {
        self.0.items().iter().flatten().any(|verdict| verdict.is_repeat())
    }
}
