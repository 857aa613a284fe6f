//! Declares one function or macro, wherever it lives.

use std::rc::Rc;

use bpvm_vm::bytecode::TypeId;

use super::pins::{Declares, pins};
use super::signature::{Form, Pin, Signature};
use super::symbols::{Callable, Home, Macro, MacroId, Routine, RoutineKind, Symbols};
use super::types::UNKNOWN;
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::expression::Word;
use crate::model::require_identifier;
use crate::model::syntax::{self, Text};

/// A function or an interface's function, with no method or body yet.
pub fn routine<'a>(
    symbols: &mut Symbols<'a>,
    problems: &mut Problems,
    home: Home,
    name: &Text,
    kind: RoutineKind<'a>,
    (pure, inputs, outputs): (bool, &[Text], &[Text]),
) -> Routine<'a> {
    require_identifier(name.word(), problems);
    let inputs = pins(symbols, problems, home, Declares::FunctionInputs, inputs);
    let outputs = pins(symbols, problems, home, Declares::Values, outputs);
    Routine { name: (**name).into(), span: name.span, kind, home, pure, inputs, outputs, method: None, function: None }
}

/// An event, with no method or body yet.
pub fn event<'a>(
    symbols: &mut Symbols,
    problems: &mut Problems,
    home: Home,
    name: Word,
    params: &[Text],
) -> Routine<'a> {
    require_identifier(name, problems);
    Routine {
        name: name.text.into(),
        span: name.span,
        kind: RoutineKind::Event,
        home,
        pure: false,
        inputs: pins(symbols, problems, home, Declares::EventParams, params),
        outputs: Vec::new(),
        method: None,
        function: None,
    }
}

pub fn function<'a>(
    symbols: &mut Symbols<'a>,
    problems: &mut Problems,
    home: Home,
    entry: &'a syntax::Entry<syntax::Function>,
) -> Routine<'a> {
    let syntax::Function { pure, inputs, outputs, .. } = &entry.value;
    routine(symbols, problems, home, &entry.key, RoutineKind::Function(&entry.value), (*pure, inputs, outputs))
}

pub fn declare_macro<'a>(
    symbols: &mut Symbols<'a>,
    problems: &mut Problems,
    home: Home,
    name: Word,
    syntax: &'a syntax::Macro,
) -> MacroId {
    require_identifier(name, problems);
    let inputs = pins(symbols, problems, home, Declares::MacroPins, &syntax.inputs);
    let outputs = pins(symbols, problems, home, Declares::MacroPins, &syntax.outputs);
    let locals = pins(symbols, problems, home, Declares::MacroLocals, &syntax.locals);
    if !inputs.iter().any(|pin| symbols.types.is_generic(pin.ty))
        && let Some(pin) = outputs.iter().chain(&locals).find(|pin| symbols.types.is_generic(pin.ty))
    {
        problems.report(Problem::new(pin.span, format!("`{}` has no input that fixes `Wildcard`", name.text)));
    }
    let signature = Rc::new(Signature::mixed(vec![Form::new(inputs, outputs)]));
    symbols.macros.push(Macro { name: name.text.into(), span: name.span, home, syntax, signature, locals })
}

impl Symbols<'_> {
    /// A macro's pins or locals at a placing. A type that is too large is unknown; the placing reports it.
    pub fn fill_pins(&mut self, pins: &[Pin], wildcard: TypeId) -> Vec<Pin> {
        let fill = |pin: &Pin| Pin { ty: self.types.fill(pin.ty, [wildcard; 2]).unwrap_or(UNKNOWN), ..pin.clone() };
        pins.iter().map(fill).collect()
    }

    /// Where a function, event or macro is declared.
    pub fn span_of(&self, callable: Callable) -> Span {
        match callable {
            Callable::Routine(id) => self.routines[id].span,
            Callable::Macro(id) => self.macros[id].span,
            Callable::Library(_) => Span::NOWHERE,
        }
    }
}
