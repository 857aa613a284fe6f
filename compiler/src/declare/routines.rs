//! Declares one function or macro, wherever it lives.

use std::rc::Rc;

use super::pins::{DeclarationKind, pins};
use super::signature::{Form, Pin, Signature};
use super::symbols::{Home, Macro, MacroId, Routine, RoutineKind, Symbols};
use super::types::{Params, UNKNOWN};
use crate::diagnostics::{Problem, Problems};
use crate::model::require_identifier;
use crate::model::syntax::{self, Text, Word};

/// What a file says of a function, apart from its body.
pub struct Header<'h> {
    pub name: &'h Text,
    pub pure: bool,
    pub inputs: &'h [Text],
    pub outputs: &'h [Text],
}

/// Resolves a header into a routine that has no method or body yet.
pub fn routine<'a>(
    symbols: &mut Symbols<'a>,
    problems: &mut Problems,
    home: Home,
    kind: RoutineKind<'a>,
    header: Header,
) -> Routine<'a> {
    let Header { name, pure, inputs, outputs } = header;
    require_identifier(name.word(), problems);
    let inputs = pins(symbols, problems, home, DeclarationKind::FunctionInputs, inputs);
    let outputs = pins(symbols, problems, home, DeclarationKind::Values, outputs);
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
        inputs: pins(symbols, problems, home, DeclarationKind::EventParams, params),
        outputs: Vec::new(),
        method: None,
        function: None,
    }
}

pub fn function<'a>(
    symbols: &mut Symbols<'a>,
    problems: &mut Problems,
    home: Home,
    entry: &'a syntax::Keyed<syntax::Function>,
) -> Routine<'a> {
    let syntax::Function { pure, inputs, outputs, .. } = &entry.value;
    let header = Header { name: &entry.key, pure: *pure, inputs, outputs };
    routine(symbols, problems, home, RoutineKind::Function(&entry.value), header)
}

pub fn declare_macro<'a>(
    symbols: &mut Symbols<'a>,
    problems: &mut Problems,
    home: Home,
    name: Word,
    syntax: &'a syntax::Macro,
) -> MacroId {
    require_identifier(name, problems);
    let inputs = pins(symbols, problems, home, DeclarationKind::MacroPins, &syntax.inputs);
    let outputs = pins(symbols, problems, home, DeclarationKind::MacroPins, &syntax.outputs);
    let locals = pins(symbols, problems, home, DeclarationKind::MacroLocals, &syntax.locals);
    if !inputs.iter().any(|pin| symbols.types.is_generic(pin.ty))
        && let Some(pin) = outputs.iter().chain(&locals).find(|pin| symbols.types.is_generic(pin.ty))
    {
        problems.report(Problem::new(pin.span, format!("`{}` has no input that fixes `Wildcard`", name.text)));
    }
    let signature = Rc::new(Signature::mixed(vec![Form::new(inputs, outputs)]));
    symbols.macros.push(Macro {
        name: name.text.into(),
        span: name.span,
        home,
        syntax,
        signature,
        locals,
        tracks: Rc::default(),
    })
}

impl Symbols<'_> {
    /// A macro's pins or locals with `Wildcard` replaced by `wildcard`. A type that gets too large becomes unknown, and is
    /// reported where the macro is placed.
    pub fn fill_pins(&mut self, pins: &[Pin], params: Params) -> Vec<Pin> {
        let fill = |pin: &Pin| Pin { ty: self.types.fill(pin.ty, params).unwrap_or(UNKNOWN), ..pin.clone() };
        pins.iter().map(fill).collect()
    }
}
