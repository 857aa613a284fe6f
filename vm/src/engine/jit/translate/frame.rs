//! Reads and writes operands, in registers or in the frame.

use std::mem::offset_of;

use cranelift_codegen::ir::{InstBuilder, Value};

use super::emit::{MemRef, Region, register_type};
use super::translator::Translator;
use crate::bytecode::{Cell, Id, Kind, Operand, Slot, Var};
use crate::engine::jit::liveness::{Liveness, RegClass, SlotSet, slots_in};
use crate::engine::jit::runtime::Context;
use crate::heap::Form;

/// A larger offset is added to the base instead. This is far enough below `i32::MAX` for a value of any width to start
/// there.
const MAX_IMMEDIATE_OFFSET: usize = 0x4000_0000;

impl Translator<'_, '_, '_, '_> {
    /// Reads an operand. A string or container is only borrowed.
    pub fn read(&mut self, operand: Operand, class: RegClass) -> Value {
        let at = match operand {
            Operand::Slot(slot) if self.analysis.registers.is_promoted(slot) => {
                let live = self.analysis.registers.live_before[self.label];
                let held_in = if live.is_in_register(slot, class) { class } else { live.class_for(slot.into()) };
                debug_assert!(live.is_in_register(slot, held_in));
                let value = self.emit.builder.use_var(self.registers[slot.index()][held_in as usize]);
                return self.emit.bitcast(value, register_type(class));
            }
            Operand::Constant(bits) if class == RegClass::Float => {
                return self.emit.ins().f64const(f64::from_bits(bits));
            }
            Operand::Constant(bits) => return self.emit.word(bits as i64),
            Operand::Slot(slot) => self.slot(slot),
            Operand::Var(var) => self.variable(self.this, var),
            Operand::Text(text) => {
                let texts = self.emit.context_field(offset_of!(Context, texts));
                MemRef::new(Region::Tables, texts, text.index() * 8)
            }
        };
        self.emit.load(register_type(class), at)
    }

    pub fn read_int(&mut self, operand: Operand) -> Value {
        self.read(operand, RegClass::Int)
    }

    /// Reads an operand in whichever class of register has it.
    pub fn read_any(&mut self, operand: Operand) -> Value {
        match operand {
            Operand::Slot(slot) => {
                self.read(operand, self.analysis.registers.live_before[self.label].class_for(slot.into()))
            }
            _ => self.read_int(operand),
        }
    }

    /// Like [`Self::read_any`], but takes a reference to a string or container.
    pub fn read_retained(&mut self, operand: Operand) -> Value {
        let value = self.read_any(operand);
        if operand != Operand::ZERO && self.is_owned(operand) {
            self.emit.retain(value);
        }
        value
    }

    /// Reads those of the operands that are containers, borrowed.
    pub fn read_containers(&mut self, operands: &[Operand]) -> Vec<Value> {
        let is_text = |ty| matches!(self.program.shapes[ty].form, Form::String | Form::Name);
        let is_container = |&operand: &Operand| matches!(self.program.code.kind_of(self.function, operand), Kind::Owned(ty) if !is_text(ty));
        let containers: Vec<Operand> = operands.iter().copied().filter(is_container).collect();
        containers.into_iter().map(|operand| self.read_int(operand)).collect()
    }

    /// Loads a value for a slot, into the class of register that later ops want.
    pub fn load_for(&mut self, slot: Slot, at: MemRef) -> Value {
        self.emit.load(register_type(self.live_after.class_for(slot.into())), at)
    }

    /// Writes a cell. An owned cell takes over the caller's reference, and releases its old value.
    pub fn write(&mut self, cell: impl Into<Cell>, value: Value) {
        let cell = cell.into();
        if let Cell::Slot(slot) = cell
            && self.analysis.registers.is_promoted(slot)
        {
            return self.set_registers(slot, self.live_after, value);
        }
        let at = self.cell(cell);
        if self.is_owned(cell) { self.emit.replace(at, value) } else { self.emit.store(at, value) }
    }

    /// Puts a promoted slot's value in each class of register in which it is live.
    pub fn set_registers(&mut self, slot: Slot, live: Liveness, value: Value) {
        for class in RegClass::ALL.into_iter().filter(|&class| live.is_in_register(slot, class)) {
            let value = self.emit.bitcast(value, register_type(class));
            self.emit.builder.def_var(self.registers[slot.index()][class as usize], value);
        }
    }

    pub fn is_owned(&self, operand: impl Into<Operand>) -> bool {
        matches!(self.program.code.kind_of(self.function, operand.into()), Kind::Owned(_))
    }

    /// Zeroes the slots that a new frame must start with empty.
    pub fn clear_slots(&mut self) {
        let zero = self.emit.word(0);
        for &slot in &self.linked_function.cleared {
            self.emit.store(self.slot(Slot(slot)), zero);
        }
    }

    /// Stores those of these slots that registers hold before the current op, for the interpreter to read.
    pub fn spill_registers(&mut self, slots: SlotSet) {
        for slot in slots_in(self.analysis.registers.live_before[self.label].in_any_register() & slots) {
            let value = self.read_any(slot.into());
            self.emit.store(self.slot(slot), value);
        }
    }

    /// Loads the live registers from the frame.
    pub fn load_registers(&mut self, live: Liveness) {
        for class in RegClass::ALL {
            for slot in slots_in(live.in_class(class)) {
                let value = self.emit.load(register_type(class), self.slot(slot));
                self.emit.builder.def_var(self.registers[slot.index()][class as usize], value);
            }
        }
    }

    /// The memory of a slot in the frame.
    pub fn slot(&self, slot: Slot) -> MemRef {
        let is_private = self.inlined.is_none() && self.analysis.registers.is_promoted(slot);
        let region = if is_private { Region::Frame } else { Region::Places };
        MemRef::new(region, self.frame, slot.index() * 8)
    }

    /// The memory of a variable, in the instance whose slots start at `vars`.
    pub fn variable(&mut self, vars: Value, var: Var) -> MemRef {
        let offset = self.program.layout.offset(var) * 8;
        if offset < MAX_IMMEDIATE_OFFSET {
            MemRef::new(Region::Places, vars, offset)
        } else {
            MemRef::new(Region::Places, self.emit.add(vars, offset as i64), 0)
        }
    }

    fn cell(&mut self, cell: Cell) -> MemRef {
        match cell {
            Cell::Slot(slot) => self.slot(slot),
            Cell::Var(var) => self.variable(self.this, var),
        }
    }
}
