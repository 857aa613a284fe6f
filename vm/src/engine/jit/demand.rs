//! Decides how native code treats each op, and where it needs each plain slot: in a register, in the frame, or both.
//!
//! A value is stored in the frame where it is made, and only if it will be needed after a call, or by the interpreter at an
//! op that does not have it in a register. Slots have no types, so whether a value belongs in a floating-point register is
//! found from its uses.

use super::quiet::{QuietLoop, quiet_loops};
use crate::bytecode::{
    BinaryOp, Cell, Function, Id, Kind, Label, Op, Operand, Part, Place, Root, Slot, Step, Table, UnaryOp,
};
use crate::engine::intrinsic::Intrinsic;
use crate::engine::linked::Linked;
use crate::heap::{Form, Shape};

/// One bit for each of the first slots, which the compiler uses first. Later ones stay in the frame.
pub type Slots = u128;

/// Values with more slots are moved by the interpreter, so that the code for one op stays short.
const WIDEST: usize = 16;
/// Compiled loops take one more pass than they are deep. Code that needs more is not worth compiling.
const MOST_PASSES: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Treatment {
    /// Inline, with no case left over.
    Direct,
    /// Inline, with uncommon cases left to the interpreter.
    Guarded,
    /// A call of a graph, after which the registers are loaded again.
    Called,
    /// Likewise, a call of the interpreter.
    Performed,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Class {
    Whole,
    Float,
}

/// What is needed at one moment, by the ops that are still to run.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Demand {
    /// In any way.
    live: Slots,
    pub in_frame: Slots,
    /// By [`Class`].
    pub in_register: [Slots; 2],
}

pub struct Demands {
    /// The plain slots that no place or `ref` can reach. All others are always in the frame, and only there.
    pub cached: Slots,
    pub treatments: Table<Label, Treatment>,
    pub before: Table<Label, Demand>,
    pub quiet_loops: Vec<QuietLoop>,
}

/// Lowest first.
pub fn each(slots: Slots) -> impl Iterator<Item = Slot> {
    (0..Slots::BITS - slots.leading_zeros()).map(Slot).filter(move |&slot| slots & bit(slot) != 0)
}

#[inline]
pub fn bit(slot: Slot) -> Slots {
    Slots::checked_shl(1, slot.0).unwrap_or(0)
}

impl Demands {
    pub fn of(program: &Linked, function: &Function) -> Option<Self> {
        let treatments = function.ops.items().iter().map(|op| treatment(program, op)).collect();
        let mut this = Self {
            cached: cached(program, function),
            quiet_loops: quiet_loops(program, function, &treatments),
            treatments,
            before: vec![Demand::default(); function.ops.len()].into(),
        };
        // What the frame needs depends on what the registers lack, so they are settled first.
        (this.settle(function, Self::registers_before) && this.settle(function, Self::frame_before)).then_some(this)
    }

    /// Adds what each op demands until nothing changes, and says whether that came soon enough.
    fn settle(&mut self, function: &Function, demand: fn(&Self, Label, &Op) -> Demand) -> bool {
        (0..MOST_PASSES).any(|_| {
            function.ops.iter().rev().fold(true, |is_settled, (label, op)| {
                let before = self.before[label].or(demand(self, label, op));
                is_settled & (std::mem::replace(&mut self.before[label], before) == before)
            })
        })
    }

    pub fn after(&self, label: Label, op: &Op) -> Demand {
        let mut after = if op.is_exit() { Demand::default() } else { self.before[Label(label.0 + 1)] };
        op.parts(&mut |part| {
            if let Part::Label(&target) = part {
                after = after.or(self.before[target]);
            }
        });
        after
    }

    /// The cached slots that an op reads, and those that it writes.
    fn uses(&self, op: &Op) -> (Slots, Slots) {
        let (mut read, mut written) = (0, 0);
        op.parts(&mut |part| match part {
            Part::In(&Operand::Slot(slot)) => read |= bit(slot),
            Part::Out(&slot) | Part::Cell(&Cell::Slot(slot)) => written |= bit(slot),
            _ => {}
        });
        (read & self.cached, written & self.cached)
    }

    fn frame_before(&self, label: Label, op: &Op) -> Demand {
        let (before, after, (_, written)) = (self.before[label], self.after(label, op), self.uses(op));
        let in_frame = match self.treatments[label] {
            Treatment::Direct => after.in_frame & !written,
            Treatment::Guarded => after.in_frame & !written | before.live & !before.in_any_register(),
            Treatment::Called => after.live & !written,
            Treatment::Performed => before.live,
        };
        Demand { in_frame, ..before }
    }

    fn registers_before(&self, label: Label, op: &Op) -> Demand {
        let (treatment, after, (read, written)) = (self.treatments[label], self.after(label, op), self.uses(op));
        let keeps_registers = matches!(treatment, Treatment::Direct | Treatment::Guarded);
        let mut in_register = after.in_register.map(|slots| if keeps_registers { slots & !written } else { 0 });
        match *op {
            _ if treatment == Treatment::Performed => {}
            Op::Select { condition, a, b, .. } => {
                let bit = |operand| if let Operand::Slot(slot) = operand { bit(slot) & self.cached } else { 0 };
                in_register[Class::Whole as usize] |= bit(condition);
                in_register[Class::of_inputs(op, after) as usize] |= bit(a) | bit(b);
            }
            _ => in_register[Class::of_inputs(op, after) as usize] |= read,
        }
        Demand { live: after.live & !written | read, in_frame: 0, in_register }
    }
}

impl Demand {
    fn or(self, other: Self) -> Self {
        let in_register = [0, 1].map(|class| self.in_register[class] | other.in_register[class]);
        Self { live: self.live | other.live, in_frame: self.in_frame | other.in_frame, in_register }
    }

    pub fn in_any_register(self) -> Slots {
        self.in_register[0] | self.in_register[1]
    }

    /// The one in which a value is best made for a cell.
    pub fn class_for(self, cell: Cell) -> Class {
        let [whole, float] = self.in_register;
        if matches!(cell, Cell::Slot(slot) if float & !whole & bit(slot) != 0) { Class::Float } else { Class::Whole }
    }
}

impl Class {
    pub const ALL: [Self; 2] = [Self::Whole, Self::Float];

    pub fn of_inputs(op: &Op, after: Demand) -> Self {
        let is_float = match *op {
            Op::Move { dst, .. } | Op::Select { dst, .. } => return after.class_for(dst),
            Op::Unary { op, .. } => op.takes_floats(),
            Op::Binary { op, .. } | Op::Branch { test: op, .. } => op.takes_floats(),
            _ => false,
        };
        if is_float { Self::Float } else { Self::Whole }
    }
}

fn cached(program: &Linked, function: &Function) -> Slots {
    let plain =
        function.slots.iter().filter(|&(_, &kind)| kind == Kind::Plain).fold(0, |all, (slot, _)| all | bit(slot));
    let places = function.ops.items().iter().filter_map(Op::place);
    places.fold(plain, |cached, (place, _)| match place.root {
        Root::Slot(first) if place.steps.is_empty() => {
            let width = program.shapes[place.ty].width().min(Slots::BITS as usize);
            (0..width).fold(cached, |cached, offset| cached & !bit(Slot::at(first.index() + offset)))
        }
        _ => cached,
    })
}

pub fn treatment(program: &Linked, op: &Op) -> Treatment {
    let reaching = |place: &Place| match (place.root, &*place.steps) {
        _ if program.shapes[place.ty].width() > WIDEST => Treatment::Performed,
        (_, steps) if steps.len() > WIDEST || steps.iter().any(|step| matches!(step, Step::Key { .. })) => {
            Treatment::Performed
        }
        (Root::Slot(_) | Root::Var(_), []) => Treatment::Direct,
        _ => Treatment::Guarded,
    };
    match *op {
        Op::Unary { op, .. } if UnaryOp::may_warn(op) => Treatment::Guarded,
        Op::Binary { op, b, .. } if op.may_warn() && !is_harmless_divisor(op, b) => Treatment::Guarded,
        Op::Move { .. } | Op::Take { .. } | Op::Select { .. } | Op::Unary { .. } | Op::Binary { .. } => {
            Treatment::Direct
        }
        Op::Jump { .. } | Op::Branch { .. } | Op::Switch { .. } | Op::Return { .. } => Treatment::Direct,
        Op::This { .. } | Op::Cast { .. } => Treatment::Direct,
        Op::Load { ref place, .. }
        | Op::Store { ref place, .. }
        | Op::Length { ref place, .. }
        | Op::Borrow { ref place, .. } => match reaching(place) {
            Treatment::Performed if matches!(op, Op::Borrow { .. }) && place.steps.is_empty() => Treatment::Guarded,
            treatment => treatment,
        },
        Op::Build { ty, ref items, .. } if is_short_array(&program.shapes[ty], items) => Treatment::Guarded,
        Op::Create { class: Operand::Constant(class), base, .. } if program.creatable(class, base).is_ok() => {
            Treatment::Guarded
        }
        Op::Call { .. } | Op::Invoke { .. } => Treatment::Called,
        _ => match Intrinsic::of(&program.code, &program.shapes, &program.executable.natives, op) {
            Some(intrinsic) if reaching(&intrinsic.container) != Treatment::Performed => Treatment::Guarded,
            _ => Treatment::Performed,
        },
    }
}

fn is_short_array(shape: &Shape, items: &[Operand]) -> bool {
    shape.form == Form::Array && shape.entry.item_width > 0 && (1..=WIDEST).contains(&items.len())
}

/// Whether it is a constant by which dividing neither warns nor, in the processor, overflows.
pub fn is_harmless_divisor(op: BinaryOp, divisor: Operand) -> bool {
    matches!(divisor, Operand::Constant(bits) if op.apply(0, bits).is_some() && bits as i32 != -1)
}
