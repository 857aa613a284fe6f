//! Adds checked nodes to a graph, and reports mistakes along with the node and pin that they are at.

use bpvm_vm::bytecode::TypeId;
use foldhash::HashMap;

use super::convert::Converter;
use super::fit::{Argument, Fitter, Typing};
use super::graph::{Action, Graph, Input, Local, Node, NodeId, Operand, Source};
use super::kinds::Resolver;
use super::scope::Scope;
use super::template::Template;
use crate::declare::former::FormerNames;
use crate::declare::signature::{Pin, PinRole};
use crate::declare::symbols::Symbols;
use crate::declare::types::{UNKNOWN, WILDCARD};
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::expression::Word;
use crate::model::syntax::Text;
use crate::names::{Name, Names};

/// The type of an output whose node's inputs have not been looked at yet.
pub const PENDING: TypeId = WILDCARD;

pub struct Builder<'b, 'a> {
    pub symbols: &'b mut Symbols<'a>,
    pub problems: &'b mut Problems,
    pub scope: Scope,
    pub graph: Graph,
    /// The written nodes. One whose kind has a mistake is `None`, and any use of it is let through.
    pub ids: Names<Option<NodeId>>,
    pub former_ids: FormerNames,
    pub at: At,
    /// Added to every report: how a macro came to have the types that it is checked with.
    pub placing: Option<(Span, String)>,
    aliases: HashMap<(NodeId, usize), Operand>,
}

/// What is being checked.
#[derive(Clone)]
pub struct At {
    /// A node's id; else the name of something with a default.
    pub name: Name,
    pub span: Span,
    pub is_node: bool,
    pub pin: Option<Name>,
}

impl<'b, 'a> Builder<'b, 'a> {
    pub fn new(symbols: &'b mut Symbols<'a>, problems: &'b mut Problems, scope: Scope, graph: Graph) -> Self {
        let at = At { name: graph.name.clone(), span: graph.span, is_node: false, pin: None };
        Builder {
            symbols,
            problems,
            scope,
            graph,
            ids: Names::default(),
            former_ids: FormerNames::default(),
            at,
            placing: None,
            aliases: HashMap::default(),
        }
    }

    pub fn report(&mut self, mut problem: Problem) {
        if self.at.is_node {
            let pin = self.at.pin.as_ref().map(|pin| format!("pin `{pin}` of ")).unwrap_or_default();
            problem = problem.note(format!("at {pin}node `{}` in `{}`", self.at.name, self.graph.name));
        }
        if let Some((span, label)) = &self.placing {
            problem = problem.also(*span, label);
        }
        self.problems.report(problem);
    }

    /// Reports a mistake, and goes on with something that fits anywhere.
    pub fn recover(&mut self, input: Result<Input, Problem>) -> Input {
        input.unwrap_or_else(|problem| {
            self.report(problem);
            Operand::UNKNOWN.into()
        })
    }

    /// Fails if `name` would have found a node before that was given another id.
    pub fn refuse_former_id(&self, name: Word) -> Result<(), Problem> {
        let is_id = |name: &str| self.ids.exact(name).is_some();
        match self.former_ids.find(name.text) {
            Some(former) if !is_id(name.text) && !is_id(&former.old) => Err(former.refuse(name)),
            _ => Ok(()),
        }
    }

    pub fn resolver(&mut self) -> Resolver<'_, 'a> {
        Resolver { symbols: self.symbols, problems: self.problems, scope: &self.scope }
    }

    pub fn converter(&mut self) -> Converter<'_, 'a> {
        Converter { symbols: self.symbols, graph: &mut self.graph }
    }

    /// Adds a node with no inputs or links yet.
    pub fn declare(&mut self, template: Template, inline: bool) -> NodeId {
        self.problems.spend(template.size(), self.at.span);
        let Template { action, signature, aliases } = template;
        let output = |pin| signature.fixed_output(&self.symbols.types, pin).unwrap_or(PENDING);
        let mut outputs: Vec<_> = (0..signature.form().outputs.len()).map(output).collect();
        if let Action::SetMember(_) = action {
            outputs = vec![signature.form().inputs[1].ty];
        }
        let links = vec![None; signature.exec_outputs.len()];
        let (id, span, inputs) = (self.at.name.clone(), self.at.span, Vec::new());
        let node = Node { id, span, inline, action, signature, form: 0, params: [UNKNOWN; 2], inputs, outputs, links };
        let node = self.graph.nodes.push(node);
        self.aliases.extend(aliases.into_iter().map(|(pin, operand)| ((node, pin), operand)));
        node
    }

    /// Works out a node's types from the arguments on the pins that decide them.
    pub fn infer(&mut self, id: NodeId, name: Word, arguments: &[Option<Argument>]) -> Typing {
        let node = &self.graph.nodes[id];
        let mut fitter = Fitter { types: &mut self.symbols.types, graph: &self.graph, node, name, arguments };
        let (typing, problem) = fitter.fit();
        let widths = typing.inputs.iter().chain(&typing.outputs).map(|&ty| self.symbols.types.code.types.width(ty) / 4);
        self.problems.spend(widths.sum(), self.at.span);
        let node = &mut self.graph.nodes[id];
        (node.form, node.params) = (typing.form, typing.params);
        for (output, &ty) in node.outputs.iter_mut().zip(&typing.outputs).filter(|(output, _)| **output == PENDING) {
            *output = ty;
        }
        problem.into_iter().for_each(|problem| self.report(problem));
        typing
    }

    /// Gives a node its inputs: each argument converted to its pin's type, or else the pin's default.
    pub fn connect(&mut self, id: NodeId, typing: &Typing, arguments: Vec<Option<Argument>>, span: Span) {
        let (signature, inline) = (self.graph.nodes[id].signature.clone(), self.graph.nodes[id].inline);
        let mut inputs = Vec::with_capacity(arguments.len());
        for ((pin, &ty), argument) in signature.forms[typing.form].inputs.iter().zip(&typing.inputs).zip(arguments) {
            if !inline {
                self.at.pin = Some(pin.name.clone());
            }
            let input = match argument {
                Some(argument) => self.converter().argument(argument, pin, ty),
                None if pin.is_target() => self.own_target(&signature.forms[typing.form].inputs, ty, span),
                None if pin.role == PinRole::Optional => Ok(Operand::new(ty, Source::Absent).into()),
                None => Ok(self.default(pin, ty)),
            };
            inputs.push(self.recover(input));
        }
        if let Action::Set = self.graph.nodes[id].action {
            inputs.push(self.output(id, 0).into());
        }
        self.graph.nodes[id].inputs = inputs;
    }

    /// Adds a node along with its inputs.
    pub fn add(&mut self, template: Template, name: Word, mut arguments: Vec<Option<Argument>>) -> NodeId {
        arguments.resize_with(template.signature.form().inputs.len(), || None);
        let inline = template.signature.is_pure();
        let id = self.declare(template, inline);
        let typing = self.infer(id, name, &arguments);
        self.connect(id, &typing, arguments, name.span);
        id
    }

    /// Adds a pure node to an expression, and gives its first output. If `target_first` is set, the expression of its
    /// last pin is written before the others, and so runs before them.
    pub fn step(
        &mut self,
        template: Template,
        name: Word,
        arguments: Vec<Option<Argument>>,
        target_first: bool,
    ) -> Input {
        let id = self.add(template, name, arguments);
        let node = &mut self.graph.nodes[id];
        let mut steps = Vec::new();
        if !matches!(node.action, Action::Macro { .. }) {
            let split = node.inputs.len() - usize::from(target_first);
            let (others, target) = node.inputs.split_at_mut(split);
            for input in target.iter_mut().chain(others) {
                // Taking over the first list, not copying it, keeps a long sum linear.
                if steps.is_empty() {
                    std::mem::swap(&mut steps, &mut input.steps)
                } else {
                    steps.append(&mut input.steps)
                }
            }
        }
        steps.push(id);
        Input { steps, operand: self.output(id, 0) }
    }

    pub fn output(&self, id: NodeId, pin: usize) -> Operand {
        let stored = Operand::new(self.graph.nodes[id].outputs[pin], Source::Output(id, pin));
        match self.graph.nodes[id].action {
            Action::SetMember(field) => {
                Operand::new(self.symbols.fields[field].pin.ty, Source::Member(stored.into(), field))
            }
            _ => self.aliases.get(&(id, pin)).cloned().unwrap_or(stored),
        }
    }

    /// Self, for a target that is not wired. If one of the other `pins` is called `Target`, it is called `Self`.
    fn own_target(&mut self, pins: &[Pin], ty: TypeId, span: Span) -> Result<Input, Problem> {
        let name = if pins.iter().any(|pin| &*pin.name == "Target" && !pin.is_target()) { "Self" } else { "Target" };
        let this = self.scope.this(span).map_err(|problem| problem.help(format!("wire `{name}` to an object")))?;
        if !self.symbols.types.converts(this.ty, ty) {
            let message = format!("`{name}` is not wired, and Self is not {}", self.symbols.types.spell_one(ty));
            return Err(Problem::new(span, message));
        }
        Ok(Operand { ty, ..this }.into())
    }

    /// The pin's declared default as a `ty`, or else that type's.
    pub fn default(&mut self, pin: &Pin, ty: TypeId) -> Input {
        pin.default.as_ref().map_or(Operand::new(ty, Source::Default).into(), |text| self.constant(text, pin, ty))
    }

    /// A constant expression, for `pin`.
    pub fn constant(&mut self, text: &Text, pin: &Pin, ty: TypeId) -> Input {
        if !self.affords_expression(text) {
            return Operand::UNKNOWN.into();
        }
        let scope = std::mem::replace(&mut self.scope, Scope::of_constant(self.symbols, text.span));
        let is_node = std::mem::take(&mut self.at.is_node);
        let argument = self.wire(text);
        let input = self.converter().argument(argument, pin, ty);
        let input = self.recover(input);
        (self.scope, self.at.is_node) = (scope, is_node);
        input
    }

    /// Counts an expression before it is parsed, and says whether that is worth doing.
    pub fn affords_expression(&mut self, text: &Text) -> bool {
        self.problems.spend(text.len() / 4, self.at.span);
        !self.problems.is_full()
    }

    /// DeclarationKind a function's input, or else a local.
    pub fn local(&mut self, pin: &Pin, is_input: bool) {
        self.at = At { name: pin.name.clone(), span: pin.span, is_node: false, pin: None };
        let initial = Some(self.default(pin, pin.ty)).filter(|_| !is_input);
        let id = self.graph.locals.push(Local { pin: pin.clone(), initial });
        self.name_local(pin, Source::Local(id));
    }

    /// A local that is named later hides an input.
    pub fn name_local(&mut self, pin: &Pin, source: Source) {
        self.problems.spend(pin.size() + self.symbols.types.code.types.width(pin.ty) / 4, pin.span);
        self.scope.locals.set(&pin.name, Operand::new(pin.ty, source));
    }
}
