//! The value or wire on an input pin, before its conversion to the pin's type.

use bpvm_vm::bytecode::{Type, TypeId};

use super::graph::Input;
use crate::declare::types::TypeRules;
use crate::diagnostics::Span;

/// What is given for an input pin, before it is converted to the pin's type.
pub struct Argument {
    pub input: Input,
    pub span: Span,
    /// Whether it is from `values`, where a string may name a variant or a class.
    pub is_from_values: bool,
}

impl Argument {
    pub fn new(input: impl Into<Input>, span: Span) -> Self {
        Argument { input: input.into(), span, is_from_values: false }
    }

    pub fn ty(&self) -> TypeId {
        self.input.operand.ty
    }

    /// Whether it is a string from `values` that can name a variant or class of type `ty`.
    pub fn names_a(&self, types: &TypeRules, ty: TypeId) -> bool {
        self.is_from_values && self.ty() == TypeId::STRING && (types.is_enum(ty) || matches!(types[ty], Type::Class(_)))
    }
}
