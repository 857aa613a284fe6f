//! Adds checked nodes that no file has written. It looks up no name of the program's, so a graph cannot hide what it uses.
//!
//! A chain is built from its end: each method takes what follows its node, and returns the way into that node.

use bpvm_vm::bytecode::TypeId;

use super::argument::Argument;
use super::builder::{Builder, Subject};
use super::graph::{Action, Input, Link, LocalId, NodeId, Operand, Source};
use super::scope::GraphContext;
use super::template::Template;
use crate::declare::builtin::{DelayKind, Flow};
use crate::declare::signature::{Form, Pin, PinRole, Signature};
use crate::declare::symbols::RoutineId;
use crate::diagnostics::Span;
use crate::model::syntax::Word;
use crate::names::Name;

/// Where a chain goes on, or `None` if it ends.
pub type Next = Option<Link>;

pub struct Generator<'g, 'b, 'a> {
    pub builder: &'g mut Builder<'b, 'a>,
}

impl Generator<'_, '_, '_> {
    /// Gives the nodes that follow the id and place of what the author wrote, which is how messages name them.
    pub fn stand_for(&mut self, id: &str, span: Span) {
        self.builder.subject = Subject::node(id.into(), span);
    }

    pub fn local(&mut self, pin: &Pin) -> Operand {
        let subject = self.builder.subject.clone();
        let id = LocalId(self.builder.graph.locals.len() as u32);
        self.builder.local(pin, false);
        self.builder.subject = subject;
        Operand::new(pin.ty, Source::Local(id))
    }

    /// Applies the standard pure node with this name.
    pub fn compute<const N: usize>(&mut self, node: &str, inputs: [Input; N]) -> Input {
        let span = self.builder.subject.span;
        let arguments = inputs.into_iter().map(|input| Argument::new(input, span)).collect();
        let result = self.builder.operator(Word { text: node, span }, arguments);
        self.builder.recover(result)
    }

    /// Adds an impure node, with a link for each of its first exec outputs.
    pub fn node(&mut self, template: Template, inputs: Vec<Input>, links: &[Next]) -> Next {
        let Subject { name, span, .. } = self.builder.subject.clone();
        let arguments = inputs.into_iter().map(|input| Some(Argument::new(input, span))).collect();
        let node = self.builder.add(template, Word { text: &name, span }, arguments);
        self.builder.subject.pin = None;
        self.builder.graph.nodes[node].links[..links.len()].copy_from_slice(links);
        Some(Link { node, pin: 0 })
    }

    /// Adds the node at which an event starts. It leads nowhere until it is [linked](Self::link).
    pub fn event(&mut self, id: RoutineId) -> NodeId {
        let template = Template::event(self.builder.symbols, id);
        self.builder.declare(template, false)
    }

    /// The parameters of an event, as the outputs of its node.
    pub fn parameters(&self, node: NodeId, event: RoutineId) -> Vec<Input> {
        let count = self.builder.symbols.routines[event].inputs.len();
        (0..count).map(|pin| self.builder.output(node, pin).into()).collect()
    }

    /// Says where a node's first exec output leads.
    pub fn link(&mut self, node: NodeId, next: Next) {
        self.builder.graph.nodes[node].links[0] = next;
    }

    /// Adds a node that only passes a chain on, once it has been [linked](Self::link). A cycle needs one.
    pub fn label(&mut self) -> Link {
        let node = self.builder.declare(flow(Action::Flow(Flow::Sequence), Vec::new(), ["Then0"]), false);
        Link { node, pin: 0 }
    }

    pub fn branch(&mut self, condition: Input, then: Next, otherwise: Next) -> Next {
        let pins = vec![Pin::new("Condition", TypeId::BOOL)];
        self.node(flow(Action::Flow(Flow::Branch), pins, ["True", "False"]), vec![condition], &[then, otherwise])
    }

    /// Goes on at the case whose number an `Int` or a variant has.
    pub fn switch(&mut self, selection: &Operand, cases: &[(usize, Next)], otherwise: Next) -> Next {
        let constants = cases.iter().map(|&(case, _)| Some(Operand::bits(selection.ty, case as u64))).chain([None]);
        let exits = cases.iter().map(|(case, _)| case.to_string()).chain(["Default".to_owned()]);
        let links: Vec<Next> = cases.iter().map(|&(_, next)| next).chain([otherwise]).collect();
        let template = flow(Action::Switch(constants.collect()), vec![Pin::new("Selection", selection.ty)], exits);
        self.node(template, vec![selection.clone().into()], &links)
    }

    /// Adds a `CancellableDelay`.
    pub fn delay(&mut self, seconds: Input, next: Next) -> Next {
        let form = Form::new(vec![Pin::new("Duration", TypeId::FLOAT)], Vec::new());
        let signature = Signature::new(&["In", "Cancel"], ["Completed"], vec![form]);
        self.node(Template::new(Action::Flow(Flow::Delay(DelayKind::Plain)), signature), vec![seconds], &[next])
    }

    /// Runs each of the chains in turn.
    pub fn sequence(&mut self, chains: impl IntoIterator<Item = Next>) -> Next {
        let chains: Vec<Next> = chains.into_iter().filter(Option::is_some).collect();
        if chains.len() <= 1 {
            return chains.first().copied().flatten();
        }
        let outputs = (0..chains.len()).map(|index| format!("Then{index}"));
        self.node(flow(Action::Flow(Flow::Sequence), Vec::new(), outputs), Vec::new(), &chains)
    }

    pub fn assign(&mut self, place: &Operand, value: impl Into<Input>, next: Next) -> Next {
        let pins = vec![Pin::new("Target", place.ty).with_role(PinRole::Ref), Pin::new("Value", place.ty)];
        self.node(flow(Action::Flow(Flow::Assign), pins, ["Then"]), vec![place.clone().into(), value.into()], &[next])
    }

    /// Calls an event of Self.
    pub fn call(&mut self, event: RoutineId, inputs: Vec<Input>, next: Next) -> Next {
        let template = Template::call(self.builder.symbols, event, None, false);
        self.node(template, inputs, &[next])
    }

    /// Returns from a function with these outputs.
    pub fn give(&mut self, values: Vec<Input>) -> Next {
        let GraphContext::Function { outputs, .. } = &self.builder.scope.context else {
            unreachable!("only a function returns")
        };
        self.node(Template::end(Action::Return, &["In"], outputs), values, &[])
    }
}

pub fn float(value: f64) -> Input {
    Operand::bits(TypeId::FLOAT, value).into()
}

/// The template of a node with one exec input.
fn flow<N: Into<Name>>(action: Action, inputs: Vec<Pin>, exits: impl IntoIterator<Item = N>) -> Template {
    Template::new(action, Signature::new(&["In"], exits, vec![Form::new(inputs, Vec::new())]))
}
