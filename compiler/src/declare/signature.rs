//! The pins of a node: what every kind of node is reduced to before its wires and links are checked.

use bpvm_vm::bytecode::TypeId;
use bpvm_vm::catalog::Bound;

use super::types::{EXEC, TypeRules};
use crate::diagnostics::Span;
use crate::model::syntax::Text;
use crate::names::{Name, Names};

/// A data pin, or anything else that is declared like one: a variable, a local or a field.
#[derive(Clone, Debug)]
pub struct Pin {
    pub name: Name,
    pub span: Span,
    pub ty: TypeId,
    /// A constant expression, which is checked anew wherever it is needed.
    pub default: Option<Text>,
    pub role: PinRole,
}

/// How an input takes what it is wired to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PinRole {
    Value,
    /// The place itself, which must have exactly the pin's type.
    Ref,
    /// A function's array that is not marked `ref`: the place itself, or a copy if it has to be converted.
    Array,
    /// The object to act on, which is Self by default.
    Target,
    /// A `Target` that may also be an array of objects.
    Targets,
    /// A value that has no default, and may be left unwired.
    Optional,
}

impl Pin {
    pub fn new(name: impl Into<Name>, ty: TypeId) -> Self {
        Pin { name: name.into(), span: Span::NOWHERE, ty, default: None, role: PinRole::Value }
    }

    pub fn with_role(self, role: PinRole) -> Self {
        Pin { role, ..self }
    }

    pub fn by_ref(&self) -> bool {
        matches!(self.role, PinRole::Ref | PinRole::Array)
    }

    /// What a copy of it adds to the [size of a program](crate::diagnostics::Problems::spend).
    pub fn size(&self) -> usize {
        1 + (self.name.len() + self.default.as_ref().map_or(0, |text| text.len())) / 64
    }

    pub fn is_target(&self) -> bool {
        matches!(self.role, PinRole::Target | PinRole::Targets)
    }
}

/// All the pins of a node. Each table of names gives a pin's position among those of its kind.
#[derive(Debug, Default)]
pub struct Signature {
    pub exec_inputs: Names<usize>,
    pub exec_outputs: Names<usize>,
    pub inputs: Names<usize>,
    pub outputs: Names<usize>,
    /// The overloads: the sets of types that the data pins may have. There is at least one, and a placing takes the first that fits.
    pub forms: Vec<Form>,
}

/// One overload of a node.
#[derive(Clone, Debug)]
pub struct Form {
    pub inputs: Vec<Pin>,
    pub outputs: Vec<Pin>,
    /// What the first type parameter may stand for, and the second.
    pub bounds: [Bound; 2],
    /// What the first type parameter stands for, if the node's name says so and its pins are filled in already.
    pub settled: Option<TypeId>,
}

impl Form {
    pub fn new(inputs: Vec<Pin>, outputs: Vec<Pin>) -> Self {
        Form { inputs, outputs, bounds: [Bound::Any; 2], settled: None }
    }

    /// How many type parameters it has.
    pub fn arity(&self, types: &TypeRules) -> usize {
        (0..2).filter(|&param| self.inputs.iter().any(|pin| types.mentions(pin.ty, param))).count()
    }
}

impl Signature {
    pub fn new<N: Into<Name>>(
        exec_inputs: &[&str],
        exec_outputs: impl IntoIterator<Item = N>,
        forms: Vec<Form>,
    ) -> Self {
        let names = |pins: &[Pin]| Names::numbered(pins.iter().map(|pin| pin.name.clone()));
        let mut inputs = names(&forms[0].inputs);
        if let Some(target) = forms[0].inputs.iter().position(Pin::is_target) {
            _ = inputs.insert("Self", target);
        }
        let exec_inputs = Names::numbered(exec_inputs.iter().copied());
        let exec_outputs = Names::numbered(exec_outputs);
        Signature { exec_inputs, exec_outputs, inputs, outputs: names(&forms[0].outputs), forms }
    }

    /// A node with the exec pins `In` and `Then`, or with none if it is pure.
    pub fn simple(pure: bool, forms: Vec<Form>) -> Self {
        if pure { Self::new(&[], [""; 0], forms) } else { Self::new(&["In"], ["Then"], forms) }
    }

    /// Builds a signature from forms whose pins include the exec pins, as a macro declares them.
    pub fn mixed(mut forms: Vec<Form>) -> Self {
        let exec = |pins: &[Pin]| Names::numbered(pins.iter().filter(|pin| pin.ty == EXEC).map(|pin| pin.name.clone()));
        let exec_inputs = exec(&forms[0].inputs);
        let exec_outputs = exec(&forms[0].outputs);
        for form in &mut forms {
            form.inputs.retain(|pin| pin.ty != EXEC);
            form.outputs.retain(|pin| pin.ty != EXEC);
        }
        Signature { exec_inputs, exec_outputs, ..Self::simple(true, forms) }
    }

    /// The sum of the [sizes](Pin::size) of its pins.
    pub fn size(&self) -> usize {
        let exec = self.exec_inputs.names().chain(self.exec_outputs.names()).map(|name| 1 + name.len() / 64);
        exec.chain(self.form().inputs.iter().chain(&self.form().outputs).map(Pin::size)).sum()
    }

    pub fn is_pure(&self) -> bool {
        self.exec_inputs.is_empty() && self.exec_outputs.is_empty()
    }

    /// The type of an input, if it is the same at every placing.
    pub fn fixed_input(&self, types: &TypeRules, pin: usize) -> Option<TypeId> {
        self.fixed(types, |form| form.inputs[pin].ty)
    }

    /// The type of an output, if it is the same at every placing.
    pub fn fixed_output(&self, types: &TypeRules, pin: usize) -> Option<TypeId> {
        self.fixed(types, |form| form.outputs[pin].ty)
    }

    fn fixed(&self, types: &TypeRules, of: impl Fn(&Form) -> TypeId) -> Option<TypeId> {
        let ty = of(self.form());
        let is_fixed = !types.is_generic(ty) && self.forms.iter().all(|form| of(form) == ty);
        is_fixed.then_some(ty)
    }

    /// The first form, which has the same names, roles and defaults as the rest.
    pub fn form(&self) -> &Form {
        &self.forms[0]
    }
}
