//! Builds the graph of a function that no file has written: a single chain from `Entry` to `Return`.

use bpvm_vm::bytecode::{FunctionId, Id, Param};

use super::builder::{At, Builder};
use super::fit::Argument;
use super::graph::{Action, Callee, Graph, GraphKind, Link, LocalId, NodeId, Operand, Source};
use super::kinds::entry;
use super::scope::{Scope, Within};
use super::template::Template;
use crate::declare::signature::{Pin, PinRole};
use crate::declare::symbols::{Home, RoutineId, Symbols};
use crate::diagnostics::{Problems, Span};
use crate::model::expression::Word;

pub struct Script<'s, 'a> {
    pub builder: Builder<'s, 'a>,
    last: NodeId,
}

impl<'s, 'a> Script<'s, 'a> {
    pub fn new(symbols: &'s mut Symbols<'a>, problems: &'s mut Problems, function: FunctionId, span: Span) -> Self {
        let declared = &symbols.types.code.functions[function];
        let (graph, home) = (Graph::new(&declared.name, span, GraphKind::Function(function)), declared.class);
        let pin = |param: &Param| {
            let role = if param.by_ref { PinRole::Ref } else { PinRole::Value };
            Pin::new(&*param.name, param.ty).with_role(role)
        };
        let inputs: Vec<_> = declared.signature.params.iter().map(pin).collect();
        let outputs = declared.signature.outputs.iter().map(pin).collect();
        let within = Within::Function { inputs: Vec::new(), outputs };
        let scope = Scope::new(symbols, home.map_or(Home::Program, Home::Class), within);
        let mut builder = Builder::new(symbols, problems, scope, graph);
        inputs.iter().for_each(|pin| builder.local(pin, true));
        builder.at = At { name: "entry".into(), span, is_node: false, pin: None };
        let last = builder.declare(entry(&inputs), false);
        (builder.graph.entry, builder.graph.is_written) = (Some(last), false);
        Script { builder, last }
    }

    /// Says what the nodes that follow are to be called in a warning.
    pub fn visit(&mut self, name: &str, span: Span) {
        self.builder.at = At { name: name.into(), span, is_node: false, pin: None };
    }

    /// Adds an impure node to the chain.
    pub fn then(&mut self, template: Template, arguments: Vec<Option<Argument>>) -> NodeId {
        let At { name, span, .. } = self.builder.at.clone();
        let node = self.builder.add(template, Word { text: &name, span }, arguments);
        self.builder.graph.nodes[self.last].links[0] = Some(Link { node, pin: 0 });
        self.last = node;
        node
    }

    /// Ends the chain with a `Return` of the function's outputs.
    pub fn finish(mut self, outputs: Vec<Argument>) -> Graph {
        let Within::Function { outputs: pins, .. } = &self.builder.scope.within else {
            unreachable!("a script is a function")
        };
        self.builder.graph.results = pins.iter().map(|pin| Operand::new(pin.ty, Source::Default).into()).collect();
        self.then(Template::end(Action::Return, &["In"], pins), outputs.into_iter().map(Some).collect());
        self.builder.graph
    }
}

/// The body of a function that hands its inputs on to a method of Self, and drops the outputs.
pub fn adapter(symbols: &mut Symbols, problems: &mut Problems, function: FunctionId, routine: RoutineId) -> Graph {
    let declared = &symbols.routines[routine];
    let (name, span, method) = (declared.name.clone(), declared.span, declared.method);
    let mut template = Template::call(symbols, routine, None, false);
    template.action = Action::Call(method.map_or(Callee::Nothing, Callee::Message));
    let pins = template.signature.form().inputs.iter().enumerate();
    let arguments =
        pins.map(|(index, pin)| Some(Argument::new(Operand::new(pin.ty, Source::Local(LocalId::at(index))), span)));
    let arguments = arguments.collect();
    let mut script = Script::new(symbols, problems, function, span);
    script.visit(&name, span);
    script.then(template, arguments);
    script.finish(Vec::new())
}
