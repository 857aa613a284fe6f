//! Reads and writes operands, in registers and in the frame as the [demands](Demand) say.

use std::mem::offset_of;

use cranelift_codegen::ir::types::{F64, I64};
use cranelift_codegen::ir::{InstBuilder, Type, Value};

use super::Translator;
use super::emit::{At, Region};
use crate::bytecode::{Cell, Id, Kind, Operand, Slot, Var};
use crate::engine::jit::demand::{Class, Demand, Slots, bit, each};
use crate::engine::jit::runtime::Context;

impl Class {
    pub fn ty(self) -> Type {
        if self == Self::Float { F64 } else { I64 }
    }
}

impl Translator<'_, '_, '_, '_> {
    pub fn slot(&self, slot: Slot) -> At {
        let region = if self.demands.cached & bit(slot) != 0 { Region::Frame } else { Region::Places };
        At::new(region, self.frame, slot.index() * 8)
    }

    /// Of the instance whose slots these are.
    pub fn variable(&mut self, instance: Value, var: Var) -> At {
        // Far enough below the limit of an offset for any value to start there.
        match self.program.layout.offset(var) * 8 {
            offset @ ..0x4000_0000 => At::new(Region::Places, instance, offset),
            offset => At::new(Region::Places, self.emit.add(instance, offset as i64), 0),
        }
    }

    pub fn cell(&mut self, cell: Cell) -> At {
        match cell {
            Cell::Slot(slot) => self.slot(slot),
            Cell::Var(var) => self.variable(self.this, var),
        }
    }

    pub fn whole(&mut self, operand: Operand) -> Value {
        self.read(operand, Class::Whole)
    }

    /// A string or container is only borrowed.
    pub fn read(&mut self, operand: Operand, class: Class) -> Value {
        let at = match operand {
            Operand::Slot(slot) if self.demands.cached & bit(slot) != 0 => {
                debug_assert!(self.demands.before[self.label].in_register[class as usize] & bit(slot) != 0);
                return self.emit.builder.use_var(self.registers[slot.index()][class as usize]);
            }
            Operand::Constant(bits) if class == Class::Float => return self.emit.ins().f64const(f64::from_bits(bits)),
            Operand::Constant(bits) => return self.emit.word(bits as i64),
            Operand::Slot(slot) => self.slot(slot),
            Operand::Var(var) => self.variable(self.this, var),
            Operand::Text(text) => {
                At::new(Region::Tables, self.emit.given(offset_of!(Context, texts)), text.index() * 8)
            }
        };
        self.emit.load(class.ty(), at)
    }

    /// Like [`Translator::read`], with a count of its own.
    pub fn counted(&mut self, operand: Operand) -> Value {
        let value = self.whole(operand);
        if operand != Operand::ZERO && self.is_owned(operand) {
            self.emit.retain(value);
        }
        value
    }

    pub fn is_owned(&self, operand: impl Into<Operand>) -> bool {
        matches!(self.program.code.kind_of(self.function, operand.into()), Kind::Owned(_))
    }

    /// An owned cell takes over a count.
    pub fn write(&mut self, cell: impl Into<Cell>, value: Value) {
        match cell.into() {
            Cell::Slot(slot) if self.demands.cached & bit(slot) != 0 => {
                for class in
                    Class::ALL.into_iter().filter(|&class| self.after.in_register[class as usize] & bit(slot) != 0)
                {
                    let value = self.emit.cast(value, class.ty());
                    self.emit.builder.def_var(self.registers[slot.index()][class as usize], value);
                }
                if self.after.in_frame & bit(slot) != 0 {
                    self.emit.store(self.slot(slot), value);
                }
            }
            cell => {
                let at = self.cell(cell);
                if self.is_owned(cell) { self.emit.replace(at, value) } else { self.emit.store(at, value) }
            }
        }
    }

    /// Stores what only registers hold before the op at hand, so that the interpreter can run it.
    pub fn spill_registers(&mut self) {
        let before = self.demands.before[self.label];
        for slot in each(before.in_any_register() & !before.in_frame) {
            let value = self.read(slot.into(), before.class_for(slot.into()));
            self.emit.store(self.slot(slot), value);
        }
    }

    /// Loads the registers that are demanded, but for these slots.
    pub fn fill_registers(&mut self, demand: Demand, except: Slots) {
        for class in Class::ALL {
            for slot in each(demand.in_register[class as usize] & !except) {
                let value = self.emit.load(class.ty(), self.slot(slot));
                self.emit.builder.def_var(self.registers[slot.index()][class as usize], value);
            }
        }
    }
}
