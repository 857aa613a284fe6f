//! Decides how native code treats each op, and where it needs each plain slot: in a register, in the frame, or both.
//!
//! A value is stored in the frame where it is made, and only if the interpreter may come to need it. So a way out to the
//! interpreter has nothing to save, and costs the ops around it no register. Slots have no types, so whether a value belongs
//! in a floating-point register is found from its uses.

use crate::code::{
    BinaryOp, Cell, Function, Id, Kind, Label, Op, Operand, Part, Place, Root, Slot, Step, Table, UnaryOp,
};
use crate::exec::intrinsic::Intrinsic;
use crate::heap::Form;
use crate::program::Linked;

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
}

#[inline]
pub fn bit(slot: Slot) -> Slots {
    Slots::checked_shl(1, slot.0).unwrap_or(0)
}

impl Demands {
    pub fn of(program: &Linked, function: &Function) -> Option<Self> {
        let mut this = Self {
            cached: cached(program, function),
            treatments: function.ops.items().iter().map(|op| treatment(program, op)).collect(),
            before: vec![Demand::default(); function.ops.len()].into(),
        };
        (0..MOST_PASSES).any(|_| !this.pass(function)).then_some(this)
    }

    /// Says whether anything changed.
    fn pass(&mut self, function: &Function) -> bool {
        let mut changed = false;
        for (label, op) in function.ops.iter().rev() {
            let before = self.before[label].or(self.step_back(op, self.treatments[label], self.after(label, op)));
            changed |= std::mem::replace(&mut self.before[label], before) != before;
        }
        changed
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

    fn step_back(&self, op: &Op, treatment: Treatment, after: Demand) -> Demand {
        let (mut read, mut written) = (0, 0);
        op.parts(&mut |part| match part {
            Part::In(&Operand::Slot(slot)) => read |= bit(slot) & self.cached,
            Part::Out(&slot) | Part::Cell(&Cell::Slot(slot)) => written |= bit(slot),
            _ => {}
        });
        let live = after.live & !written | read;
        let in_frame = if treatment == Treatment::Direct { after.in_frame & !written } else { live };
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
        Demand { live, in_frame, in_register }
    }
}

impl Demand {
    fn or(self, other: Self) -> Self {
        let in_register = [0, 1].map(|class| self.in_register[class] | other.in_register[class]);
        Self { live: self.live | other.live, in_frame: self.in_frame | other.in_frame, in_register }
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

fn treatment(program: &Linked, op: &Op) -> Treatment {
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
        Op::Equal { ref a, .. } if program.shapes[a.ty].form == Form::Object => Treatment::Direct,
        Op::Load { ref place, .. }
        | Op::Store { ref place, .. }
        | Op::Length { ref place, .. }
        | Op::Borrow { ref place, .. } => match reaching(place) {
            Treatment::Performed if matches!(op, Op::Borrow { .. }) && place.steps.is_empty() => Treatment::Guarded,
            treatment => treatment,
        },
        Op::Call { .. } | Op::Invoke { .. } => Treatment::Called,
        _ => match Intrinsic::of(&program.code, &program.shapes, op) {
            Some(intrinsic) if reaching(&intrinsic.container) != Treatment::Performed => Treatment::Guarded,
            _ => Treatment::Performed,
        },
    }
}

/// Whether it is a constant by which dividing neither warns nor, in the processor, overflows.
pub fn is_harmless_divisor(op: BinaryOp, divisor: Operand) -> bool {
    matches!(divisor, Operand::Constant(bits) if op.apply(0, bits).is_some() && bits as i32 != -1)
}
