//! Frees *transient* containers: those that have a field only because calls may overlap.
//!
//! No entry reads such a value before writing it, so it is dead once the outermost call that uses it is done with it.
//! To learn whether it is the outermost, a call writes a *claim* to a second field. The claim is the number of the
//! current frame, so one that a fault leaves behind expires with the frame.

use bpvm_vm::bytecode::{
    BinaryOp, Cell, Code, Field, FieldId, Kind, Native, NativeId, Op, Operand, Role, SiteId, Slot, Table, ThinVec,
    TypeId, Var, thin_vec,
};
use indexmap::IndexMap;

use crate::ir::body::{Body, ENTRY};
use crate::ir::liveness::{LiveCursor, Liveness};
use crate::ir::ops::copy;
use crate::ir::registers::Registers;

/// Added to the frame's number, which is an `Int`, so that no claim is zero.
const CLAIM_BASE: i64 = 1 << 32;

/// A register that stands for one container of a transient value.
#[derive(Clone, Copy)]
pub struct Transient {
    pub register: Slot,
    pub var: Var,
    pub claim: FieldId,
}

pub fn is_container(kind: Kind) -> bool {
    matches!(kind, Kind::Owned(ty) if ty != TypeId::STRING && ty != TypeId::NAME)
}

/// Adds the field that holds the claim on a value's field.
pub fn add_claim(code: &mut Code, value: FieldId) -> FieldId {
    let Field { class, name, .. } = &code.fields[value];
    let claim = Field { class: *class, name: format!("{name} (claim)"), ty: TypeId::INT64, role: Role::Scratch };
    code.fields.push(claim)
}

/// Inserts the ops that empty each container where it dies. Call it before the registers are replaced with fields.
pub fn empty_when_dead(body: &mut Body, transients: &[Transient], code: &mut Code) {
    let liveness = Liveness::of(body);
    let predecessors = body.predecessors();
    let mut outermost = Outermost::new();
    let mut emptying = body.registers.table(None);
    for &Transient { register, var, claim } in transients {
        let made = *outermost.entry(claim).or_insert_with(|| body.registers.add(Kind::Plain));
        emptying[register] = Some(zero_if(made, var));
    }
    // An inner call may write a value after this one is done with it, so returning empties them all again.
    let values = emptying.items().iter().flatten().cloned();
    let epilogue: Vec<Op> = values.chain(outermost.iter().map(|(&field, &made)| zero_if(made, whole(field)))).collect();

    let mut emptier = Emptier { emptying, cursor: liveness.cursor(), touched: Vec::new(), reversed: Vec::new() };
    for label in body.blocks.ids() {
        let ops = std::mem::take(&mut body.blocks[label].ops);
        let registers = &body.registers;
        let first_site = ops[0].1;
        emptier.cursor.go_to_end(label);
        for (op, site) in ops.into_iter().rev() {
            registers.uses(&op, |slot, _| emptier.touched.push(slot));
            emptier.empty_dead_values(site);
            emptier.cursor.step_back(&op, registers);
            let before = if let Op::Return { .. } = op { &epilogue[..] } else { &[] };
            emptier.reversed.push((op, site));
            emptier.reversed.extend(before.iter().rev().map(|op| (op.clone(), site)));
        }
        emptier.touched.extend(predecessors[label].iter().flat_map(|&from| &liveness.live_out[from]));
        emptier.empty_dead_values(first_site);
        body.blocks[label].ops = emptier.reversed.drain(..).rev().collect();
    }

    let claims = make_claims(&outermost, &mut body.registers, frame_count(code));
    let ops = &mut body.blocks[ENTRY].ops;
    let site = ops[0].1;
    ops.splice(..0, claims.into_iter().map(|op| (op, site)));
}

/// For each claim, the register that says whether this call made it.
type Outermost = IndexMap<FieldId, Slot>;

/// Walks a block from its end to its start.
struct Emptier<'a> {
    /// The op that empties each transient register's field.
    emptying: Table<Slot, Option<Op>>,
    cursor: LiveCursor<'a>,
    /// The registers that may have died just before the cursor.
    touched: Vec<Slot>,
    reversed: Vec<(Op, SiteId)>,
}

impl Emptier<'_> {
    fn empty_dead_values(&mut self, site: SiteId) {
        let ops = |slot: Slot| self.emptying[slot].as_ref();
        self.touched.retain(|&slot| ops(slot).is_some() && !self.cursor.is_live(slot));
        self.touched.sort_unstable();
        self.touched.dedup();
        self.reversed.extend(self.touched.drain(..).filter_map(ops).map(|op| (op.clone(), site)));
    }
}

/// The function's prologue: it writes each claim, and records whether this call is the one that made it.
fn make_claims(outermost: &Outermost, registers: &mut Registers, frame_count: NativeId) -> Vec<Op> {
    let now = registers.add(Kind::Plain);
    let mut ops = vec![
        Op::Native { results: thin_vec![now], native: frame_count, subject: None, args: ThinVec::new() },
        Op::Binary { op: BinaryOp::AddInt64, dst: now.into(), a: now.into(), b: Operand::constant(CLAIM_BASE) },
    ];
    for (&field, &made) in outermost {
        let claim = whole(field);
        ops.push(Op::Binary { op: BinaryOp::NotEqual, dst: made.into(), a: Operand::Var(claim), b: now.into() });
        ops.push(copy(Cell::Var(claim), now));
    }
    ops
}

/// Adds the native that gives the number of the current frame.
fn frame_count(code: &mut Code) -> NativeId {
    let node = "GetFrameCount".to_owned();
    code.natives.push(Native { node, form: 0, params: Vec::new(), inputs: Vec::new(), outputs: vec![TypeId::INT] })
}

fn whole(field: FieldId) -> Var {
    Var { field, offset: 0 }
}

fn zero_if(condition: Slot, var: Var) -> Op {
    Op::Select { dst: Cell::Var(var), condition: condition.into(), a: Operand::ZERO, b: Operand::Var(var) }
}
