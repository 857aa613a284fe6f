//! Reads an op's inputs with no branch on where each one lives: an operand is an index from one of four base addresses.
#![allow(unsafe_code)]

use std::cell::Cell;

use super::executable::{Base, ResolvedOperand};
use super::registers::Registers;

/// The address of each [`Base`]. Those of the frame and of Self are stale until [`OperandBases::at`] sets them.
pub struct OperandBases([Cell<*const u64>; 4]);

impl OperandBases {
    /// The slices are the world's texts and the program's constants. Neither moves or shrinks while a machine runs.
    #[inline(always)]
    pub fn new(texts: &[u64], constants: &[u64]) -> Self {
        let bases = Self([const { Cell::new(std::ptr::null()) }; 4]);
        bases.0[Base::Texts as usize].set(texts.as_ptr());
        bases.0[Base::Constants as usize].set(constants.as_ptr());
        bases
    }

    /// The reader for one op. It is good until this is called for another call's op.
    #[inline(always)]
    pub fn at(&self, at: Registers) -> Inputs<'_> {
        self.0[Base::Frame as usize].set(at.frame.as_ptr());
        self.0[Base::This as usize].set(at.this.as_ptr());
        Inputs {
            bases: self,
            #[cfg(debug_assertions)]
            at,
        }
    }
}

/// Reads the operands of the current op.
#[derive(Clone, Copy)]
pub struct Inputs<'m> {
    bases: &'m OperandBases,
    #[cfg(debug_assertions)]
    at: Registers,
}

impl Inputs<'_> {
    /// The address of an operand. Only a slot or a variable may be written through it.
    ///
    /// # Safety
    /// The cursor must be valid, and the operand must be of its op.
    #[inline(always)]
    pub unsafe fn address(self, operand: ResolvedOperand) -> *mut u64 {
        let index = operand.index as usize;
        // SAFETY: the verifier keeps slots, fields and texts in range, and decoding has added each constant.
        let address = unsafe { self.bases.0[operand.base as usize].get().add(index) }.cast_mut();
        #[cfg(debug_assertions)]
        match operand.base {
            // SAFETY: the operand is the current op's.
            Base::Frame => assert!(address == unsafe { self.at.frame.value(index) }),
            // SAFETY: the operand is the current op's.
            Base::This => assert!(address == unsafe { self.at.this.value(index) }),
            Base::Texts | Base::Constants => {}
        }
        address
    }

    /// The value of an operand, borrowed.
    ///
    /// # Safety
    /// The cursor must be valid, and the pointer must lead to one of its op's inputs.
    #[inline(always)]
    pub unsafe fn read(self, operand: *const ResolvedOperand) -> u64 {
        // SAFETY: an input is one live slot.
        unsafe { *self.address(*operand) }
    }

    /// Copies the values of consecutive inputs, borrowed.
    ///
    /// # Safety
    /// As for [`Inputs::read`], for each of them. `to` must have room for them.
    #[inline(always)]
    pub unsafe fn gather(self, first: *const ResolvedOperand, count: usize, to: *mut u64) {
        for index in 0..count {
            // SAFETY: the caller vouches for both ends.
            unsafe { to.add(index).write(self.read(first.add(index))) };
        }
    }
}
