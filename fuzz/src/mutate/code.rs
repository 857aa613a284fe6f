//! Changes one op, or one entry of a table, and leaves the rest readable.

use bpvm_vm::bytecode::{Cell, Code, Function, Label, Op, Operand, Part, PartMut, Slot, Var};
use fastrand::Rng;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::nudge;

const EDGES: [i64; 12] =
    [0, 1, 2, 3, -1, 1 << 31, (1 << 31) - 1, -(1 << 31), 1 << 32, (1 << 32) + 1, i64::MAX, i64::MIN];

pub fn mutate(input: &[u8], dice: &mut Rng) -> Option<Vec<u8>> {
    let mut code = crate::bytecode::decode(input)?;
    match dice.u8(..28) {
        0 => {
            // The types come first, and can be changed only as bytes.
            let mut bytes = input.to_vec();
            let types = Code { types: code.types, ..Code::default() }.to_bytes().len();
            let built_in = Code::default().to_bytes().len();
            nudge(bytes.get_mut(built_in / 2..types.min(input.len()))?, dice)?;
            return Some(bytes);
        }
        1 => alter(code.classes.items_mut(), dice)?,
        2 | 3 => alter(code.fields.items_mut(), dice)?,
        4 => alter(code.methods.items_mut(), dice)?,
        5 => alter(code.natives.items_mut(), dice)?,
        6 => match dice.u8(..5) {
            0 => alter(code.externs.items_mut(), dice)?,
            1 => alter(code.waits.items_mut(), dice)?,
            2 => alter(code.sites.items_mut(), dice)?,
            3 => alter(&mut code.renames, dice)?,
            _ => code.lanes ^= true,
        },
        7..11 => graft(&mut code, dice)?,
        11 | 12 => scribble(&mut code, dice)?,
        13 => {
            let ops = dice.choice(code.functions.items_mut())?.ops.items_mut();
            let places: Vec<_> = ops.iter_mut().filter_map(Op::place_mut).collect();
            dice.choice(places)?.ty = dice.choice(code.types.ids())?;
        }
        14 => dice.choice(code.classes.items_mut())?.setup.push(dice.choice(code.functions.ids().collect::<Vec<_>>())?),
        _ => function(dice.choice(code.functions.items_mut())?, dice)?,
    }
    Some(code.to_bytes())
}

/// Makes one item a copy of another, swaps two, or changes a byte of one.
fn alter<T: Clone + Serialize + DeserializeOwned>(items: &mut [T], dice: &mut Rng) -> Option<()> {
    let (at, other) = (dice.choice(0..items.len())?, dice.usize(..items.len()));
    match dice.u8(..8) {
        0 => items[at] = items[other].clone(),
        1 => items.swap(at, other),
        _ => {
            let mut bytes = postcard::to_stdvec(&items[at]).ok()?;
            nudge(&mut bytes, dice)?;
            // Another variant may have more fields.
            bytes.extend((0..8).map(|_| dice.u8(..3)));
            items[at] = postcard::from_bytes(&bytes).ok()?;
        }
    }
    Some(())
}

fn function(function: &mut Function, dice: &mut Rng) -> Option<()> {
    match dice.u8(..12) {
        0 => alter(function.slots.items_mut(), dice),
        1 if dice.bool() => alter(std::slice::from_mut(&mut function.signature), dice),
        1 => alter(std::slice::from_mut(&mut function.class), dice),
        2..6 => alter(function.ops.items_mut(), dice),
        6 => {
            let copy = dice.choice(function.ops.items())?.clone();
            insert(function, copy, dice)
        }
        _ => part(function, dice),
    }
}

/// Puts an op of one function into another, on slots of the kinds that it had.
fn graft(code: &mut Code, dice: &mut Rng) -> Option<()> {
    let donor = dice.choice(code.functions.items())?;
    let (mut op, kinds) = (dice.choice(donor.ops.items())?.clone(), donor.slots.clone());
    let function = dice.choice(code.functions.items_mut())?;
    op.parts_mut(&mut |part| match part {
        PartMut::In(Operand::Slot(slot))
        | PartMut::Cell(Cell::Slot(slot))
        | PartMut::Out(slot)
        | PartMut::Root(slot)
        | PartMut::Ref(slot) => {
            let Some(&kind) = kinds.get(*slot) else { return };
            let alike: Vec<_> = function.slots.ids().filter(|&own| function.slots[own] == kind).collect();
            *slot = dice.choice(alike).unwrap_or_else(|| function.slots.push(kind));
        }
        PartMut::Label(label) => *label = Label(dice.u32(..=function.ops.len() as u32)),
        _ => {}
    });
    insert(function, op, dice)
}

/// Writes to one slot of a field, which may be a part that no graph can name.
fn scribble(code: &mut Code, dice: &mut Rng) -> Option<()> {
    let function = dice.choice(code.functions.items_mut())?;
    let own: Vec<_> = code.fields.iter().filter(|(_, field)| Some(field.class) == function.class).collect();
    let (field, declared) = dice.choice(own)?;
    let width = code.types.get(declared.ty).map(|_| code.types.width(declared.ty))?;
    let dst = Cell::Var(Var { field, offset: dice.choice(0..width)? as u32 });
    let bits = if dice.bool() { 0 } else { dice.choice(EDGES)? as u64 };
    insert(function, Op::Move { dst, src: Operand::Constant(bits) }, dice)
}

/// The other ops lead where they did.
fn insert(function: &mut Function, op: Op, dice: &mut Rng) -> Option<()> {
    let mut ops = std::mem::take(&mut function.ops).into_items();
    let at = dice.choice(0..ops.len())?;
    for other in &mut ops {
        other.parts_mut(&mut |part| match part {
            PartMut::Label(label) if label.0 as usize > at => label.0 = label.0.saturating_add(1),
            _ => {}
        });
    }
    ops.insert(at, op);
    function.ops = ops.into();
    function.sites.push(*function.sites.items().first()?);
    Some(())
}

/// Makes an op read, write or lead to something else that its function has.
fn part(function: &mut Function, dice: &mut Rng) -> Option<()> {
    let float = dice.choice([f64::NAN, f64::INFINITY, -1.0, 1e-300, 1e300, 0.5])?;
    let mut operands = vec![Operand::Constant(dice.choice(EDGES)? as u64), Operand::constant(float)];
    let (slot, label) = (Slot(dice.u32(..function.slots.len().max(1) as u32)), dice.choice(0..function.ops.len())?);
    let mut vars = Vec::new();
    for op in function.ops.items() {
        op.parts(&mut |part| match part {
            Part::In(&operand) => operands.push(operand),
            Part::Var(&var) => vars.push(var),
            _ => {}
        });
    }
    let mut parts = Vec::new();
    dice.choice(function.ops.items_mut())?.parts_mut(&mut |part| parts.push(part));
    match dice.choice(parts)? {
        PartMut::In(operand) => {
            let choices = [operands[0], operands[1], slot.into(), *dice.choice(&operands)?];
            *operand = dice.choice(choices)?;
        }
        PartMut::Out(own) | PartMut::Root(own) | PartMut::Ref(own) => *own = slot,
        PartMut::Cell(cell) => *cell = slot.into(),
        PartMut::Var(var) => *var = dice.choice(vars)?,
        PartMut::Label(own) => *own = Label(label as u32),
    }
    Some(())
}
