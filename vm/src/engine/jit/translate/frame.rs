//! Reads and writes operands, in registers or in the frame as their [`Liveness`] says.

use std::mem::offset_of;

use cranelift_codegen::ir::{InstBuilder, Value};

use super::emit::{MemRef, Region, register_type};
use super::translator::Translator;
use crate::bytecode::{Cell, Id, Kind, Operand, Slot, Var};
use crate::engine::jit::liveness::{Liveness, RegClass, SlotSet, bit, slots_in};
use crate::engine::jit::runtime::Context;

/// A larger offset is added to the base instead. This is far enough below `i32::MAX` for a value of any width to start
/// there.
const MAX_IMMEDIATE_OFFSET: usize = 0x4000_0000;

impl Translator<'_, '_, '_, '_> {
    /// Reads an operand. A string or container is only borrowed.
    pub fn read(&mut self, operand: Operand, class: RegClass) -> Value {
        let at = match operand {
            Operand::Slot(slot) if self.analysis.is_promoted(slot) => {
                debug_assert!(self.analysis.live_before[self.label].is_in_register(slot, class));
                return self.emit.builder.use_var(self.registers[slot.index()][class as usize]);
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

    /// Reads an operand, and takes a reference to it if it is a string or container.
    pub fn read_retained(&mut self, operand: Operand) -> Value {
        let value = self.read_int(operand);
        if operand != Operand::ZERO && self.is_owned(operand) {
            self.emit.retain(value);
        }
        value
    }

    /// Writes a cell. An owned cell takes over the caller's reference, and releases its old value.
    pub fn write(&mut self, cell: impl Into<Cell>, value: Value) {
        let cell = cell.into();
        if let Cell::Slot(slot) = cell
            && self.analysis.is_promoted(slot)
        {
            return self.write_promoted(slot, value);
        }
        let at = self.cell(cell);
        if self.is_owned(cell) { self.emit.replace(at, value) } else { self.emit.store(at, value) }
    }

    /// Writes a slot only to where later ops will look for it.
    fn write_promoted(&mut self, slot: Slot, value: Value) {
        for class in RegClass::ALL {
            if self.live_after.is_in_register(slot, class) {
                self.set_register(slot, class, value);
            }
        }
        if self.live_after.in_frame & bit(slot) != 0 {
            self.emit.store(self.slot(slot), value);
        }
    }

    pub fn set_register(&mut self, slot: Slot, class: RegClass, value: Value) {
        let value = self.emit.bitcast(value, register_type(class));
        self.emit.builder.def_var(self.registers[slot.index()][class as usize], value);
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

    /// Stores the slots that only registers hold before the current op, so that the interpreter can run it.
    pub fn spill_registers(&mut self) {
        let before = self.analysis.live_before[self.label];
        for slot in slots_in(before.in_any_register() & !before.in_frame) {
            let value = self.read(slot.into(), before.class_for(slot.into()));
            self.emit.store(self.slot(slot), value);
        }
    }

    /// Loads the live registers from the frame, except those of the slots in `except`.
    pub fn load_registers(&mut self, liveness: Liveness, except: SlotSet) {
        for class in RegClass::ALL {
            for slot in slots_in(liveness.in_register[class as usize] & !except) {
                let value = self.emit.load(register_type(class), self.slot(slot));
                self.emit.builder.def_var(self.registers[slot.index()][class as usize], value);
            }
        }
    }

    /// The memory of a slot in the frame.
    pub fn slot(&self, slot: Slot) -> MemRef {
        let region = if self.analysis.is_promoted(slot) { Region::Frame } else { Region::Places };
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
