//! Builds the graph of a function that no file has written.

use bpvm_vm::bytecode::{FunctionId, Id, Param};

use super::argument::Argument;
use super::builder::{Builder, Subject};
use super::generate::{Generator, Next};
use super::graph::{Action, Callee, Graph, GraphKind, Link, LocalId, NodeId, Operand, Source};
use super::kinds::entry;
use super::scope::{GraphContext, Scope};
use super::template::Template;
use crate::declare::signature::{Pin, PinRole};
use crate::declare::symbols::{Home, RoutineId, Symbols};
use crate::diagnostics::{Problems, Span};
use crate::model::syntax::Word;

/// Builds a function one node at a time.
pub struct SyntheticFunction<'s, 'a> {
    pub builder: Builder<'s, 'a>,
    /// The end of the chain so far.
    last: NodeId,
}

impl<'s, 'a> SyntheticFunction<'s, 'a> {
    pub fn new(symbols: &'s mut Symbols<'a>, problems: &'s mut Problems, function: FunctionId, span: Span) -> Self {
        let declared = &symbols.types.code.functions[function];
        let graph = Graph::new(&declared.name, span, GraphKind::Function(function));
        let home = declared.class;
        let pin = |param: &Param| {
            let role = if param.by_ref { PinRole::Ref } else { PinRole::Value };
            Pin::new(&*param.name, param.ty).with_role(role)
        };
        let inputs: Vec<_> = declared.signature.params.iter().map(pin).collect();
        let outputs = declared.signature.outputs.iter().map(pin).collect();
        let context = GraphContext::Function { inputs: Vec::new(), outputs };
        let scope = Scope::new(symbols, home.map_or(Home::Program, Home::Class), context);
        let mut builder = Builder::new(symbols, problems, scope, graph);
        for pin in &inputs {
            builder.local(pin, true);
        }
        builder.subject = Subject { name: "entry".into(), span, is_node: false, pin: None };
        let last = builder.declare(entry(&inputs), false);
        builder.graph.entry = Some(last);
        builder.graph.is_written = false;
        SyntheticFunction { builder, last }
    }

    /// Sets the name and span that messages give for the nodes that follow.
    pub fn visit(&mut self, name: &str, span: Span) {
        self.builder.subject = Subject { name: name.into(), span, is_node: false, pin: None };
    }

    /// Adds an impure node to the chain.
    pub fn then(&mut self, template: Template, arguments: Vec<Option<Argument>>) -> NodeId {
        let Subject { name, span, .. } = self.builder.subject.clone();
        let node = self.builder.add(template, Word { text: &name, span }, arguments);
        self.builder.graph.nodes[self.last].links[0] = Some(Link { node, pin: 0 });
        self.last = node;
        node
    }

    /// Ends the chain with nodes of any shape. `body` generates those, and returns the way into them.
    pub fn generate(mut self, body: impl FnOnce(&mut Generator) -> Next) -> Graph {
        self.default_results();
        let first = body(&mut Generator { builder: &mut self.builder });
        self.builder.graph.nodes[self.last].links[0] = first;
        self.builder.graph
    }

    /// Ends the chain with a `Return` of the function's outputs.
    pub fn finish(mut self, outputs: Vec<Argument>) -> Graph {
        let pins = self.default_results();
        self.then(Template::end(Action::Return, &["In"], &pins), outputs.into_iter().map(Some).collect());
        self.builder.graph
    }

    /// Makes a chain that ends with no `Return` give defaults. Returns the function's outputs.
    fn default_results(&mut self) -> Vec<Pin> {
        let GraphContext::Function { outputs: pins, .. } = &self.builder.scope.context else {
            unreachable!("a script is a function")
        };
        self.builder.graph.results = pins.iter().map(|pin| Operand::new(pin.ty, Source::Default).into()).collect();
        pins.clone()
    }
}

/// The body of a function that hands its inputs on to a method of Self, and drops the outputs.
pub fn adapter(symbols: &mut Symbols, problems: &mut Problems, function: FunctionId, routine: RoutineId) -> Graph {
    let declared = &symbols.routines[routine];
    let name = declared.name.clone();
    let span = declared.span;
    let method = declared.method;
    let mut template = Template::call(symbols, routine, None, false);
    template.action = Action::Call(method.map_or(Callee::Nothing, Callee::Message));
    let pins = template.signature.form().inputs.iter().enumerate();
    let arguments =
        pins.map(|(index, pin)| Some(Argument::new(Operand::new(pin.ty, Source::Local(LocalId::at(index))), span)));
    let arguments = arguments.collect();
    let mut body = SyntheticFunction::new(symbols, problems, function, span);
    body.visit(&name, span);
    body.then(template, arguments);
    body.finish(Vec::new())
}
