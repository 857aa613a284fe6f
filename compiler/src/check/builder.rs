//! Adds checked nodes to a graph, and reports mistakes along with the node and pin that they are at.

use bpvm_vm::bytecode::TypeId;
use foldhash::HashMap;
use smallvec::{SmallVec, smallvec};

use super::argument::Argument;
use super::convert::Converter;
use super::details::require_in_range;
use super::gameplay_tags::{self, is_written_as_text};
use super::graph::{Action, Graph, Input, Local, Node, NodeId, Operand, Source};
use super::infer::{Inference, Typing};
use super::kinds::KindResolver;
use super::scope::Scope;
use super::template::Template;
use crate::declare::builtin::{Computation, EnumOperation};
use crate::declare::former::FormerNames;
use crate::declare::signature::{Pin, PinRole};
use crate::declare::symbols::Symbols;
use crate::declare::types::{TypeList, UNKNOWN, WILDCARD};
use crate::declare::uses::Referent;
use crate::diagnostics::{Problem, Problems, Span};
use crate::model::syntax::{Text, Word};
use crate::names::{Name, Names};

/// The type of an output whose node's inputs have not been looked at yet.
pub const PENDING: TypeId = WILDCARD;

/// The state of checking one graph.
pub struct Builder<'b, 'a> {
    pub symbols: &'b mut Symbols<'a>,
    pub problems: &'b mut Problems,
    pub scope: Scope,
    pub graph: Graph,
    /// The written nodes, by id. A node whose kind has an error is `None`, and its uses cause no further errors.
    pub ids: Names<Option<NodeId>>,
    pub former_ids: FormerNames,
    pub subject: Subject,
    /// In a macro, the placing that gave it its types, and a label for that. It is added to every report.
    pub placing: Option<(Span, String)>,
    /// The outputs that stand for an operand, such as that of a `Get`, by node and pin.
    aliases: HashMap<(NodeId, usize), Operand>,
}

/// The node or declaration that is being checked, which reports name.
#[derive(Clone)]
pub struct Subject {
    /// A node's id, or the name of a declaration that has a default.
    pub name: Name,
    pub span: Span,
    pub is_node: bool,
    pub pin: Option<Name>,
}

impl Subject {
    pub fn node(id: Name, span: Span) -> Self {
        Subject { name: id, span, is_node: true, pin: None }
    }
}

impl<'b, 'a> Builder<'b, 'a> {
    pub fn new(symbols: &'b mut Symbols<'a>, problems: &'b mut Problems, scope: Scope, graph: Graph) -> Self {
        let subject = Subject { name: graph.name.clone(), span: graph.span, is_node: false, pin: None };
        Builder {
            symbols,
            problems,
            scope,
            graph,
            ids: Names::default(),
            former_ids: FormerNames::default(),
            subject,
            placing: None,
            aliases: HashMap::default(),
        }
    }

    pub fn report(&mut self, mut problem: Problem) {
        if self.subject.is_node {
            let pin = self.subject.pin.as_ref().map(|pin| format!("pin `{pin}` of ")).unwrap_or_default();
            problem = problem.note(format!("at {pin}node `{}` in `{}`", self.subject.name, self.graph.name));
        }
        if let Some((span, label)) = &self.placing {
            problem = problem.also(*span, label);
        }
        self.problems.report(problem);
    }

    /// Unwraps an input. On an error, reports it and returns an operand of the error type.
    pub fn recover(&mut self, input: Result<Input, Problem>) -> Input {
        input.unwrap_or_else(|problem| {
            self.report(problem);
            Operand::UNKNOWN.into()
        })
    }

    /// Fails if `name` is the former id of a node.
    pub fn refuse_former_id(&self, name: Word) -> Result<(), Problem> {
        let is_id = |name: &str| self.ids.exact(name).is_some();
        match self.former_ids.find(name.text) {
            Some(former) if !is_id(name.text) && !is_id(&former.old) => Err(former.refuse(name)),
            _ => Ok(()),
        }
    }

    pub fn resolver(&mut self) -> KindResolver<'_, 'a> {
        KindResolver { symbols: self.symbols, problems: self.problems, scope: &self.scope }
    }

    pub fn converter(&mut self) -> Converter<'_, 'a> {
        Converter { symbols: self.symbols, graph: &mut self.graph }
    }

    /// Adds a node with no inputs or links yet.
    pub fn declare(&mut self, template: Template, inline: bool) -> NodeId {
        self.problems.spend(template.size(), self.subject.span);
        let Template { action, signature, aliases } = template;
        let output = |pin| signature.fixed_output(&self.symbols.types, pin).unwrap_or(PENDING);
        let mut outputs: TypeList = (0..signature.form().outputs.len()).map(output).collect();
        if let Action::SetMember(_) = action {
            outputs = smallvec![signature.form().inputs[1].ty];
        }
        let links = vec![None; signature.exec_outputs.len()];
        let node = Node {
            id: self.subject.name.clone(),
            span: self.subject.span,
            inline,
            is_disabled: false,
            action,
            signature,
            form: 0,
            params: [UNKNOWN; 2],
            inputs: Vec::new(),
            outputs,
            links,
        };
        let node = self.graph.nodes.push(node);
        self.aliases.extend(aliases.into_iter().map(|(pin, operand)| ((node, pin), operand)));
        node
    }

    /// Works out a node's types from the arguments on the pins that decide them.
    pub fn infer(&mut self, id: NodeId, name: Word, arguments: &[Option<Argument>]) -> Typing {
        let node = &self.graph.nodes[id];
        let mut inference = Inference { types: &mut self.symbols.types, graph: &self.graph, node, name, arguments };
        let (typing, problem) = inference.run();
        let widths = typing.inputs.iter().chain(&typing.outputs).map(|&ty| self.symbols.types.code.types.width(ty) / 4);
        self.problems.spend(widths.sum(), self.subject.span);
        let node = &mut self.graph.nodes[id];
        node.form = typing.form;
        node.params = typing.params;
        for (output, &ty) in node.outputs.iter_mut().zip(&typing.outputs).filter(|(output, _)| **output == PENDING) {
            *output = ty;
        }
        if let Some(problem) = problem {
            self.report(problem);
        }
        typing
    }

    /// Gives a node its inputs: each argument converted to its pin's type, or else the pin's default.
    pub fn connect(&mut self, id: NodeId, typing: &Typing, arguments: Vec<Option<Argument>>, span: Span) {
        let signature = self.graph.nodes[id].signature.clone();
        let inline = self.graph.nodes[id].inline;
        let is_set = matches!(self.graph.nodes[id].action, Action::Set);
        let takes_texts = matches!(self.graph.nodes[id].action, Action::Text { .. });
        let mut inputs = Vec::with_capacity(arguments.len() + usize::from(is_set));
        for ((pin, &ty), argument) in signature.forms[typing.form].inputs.iter().zip(&typing.inputs).zip(arguments) {
            if !inline {
                self.subject.pin = Some(pin.name.clone());
            }
            let input = match argument {
                // A text in a text stays one, so that it too follows the language.
                Some(argument) if takes_texts && ty == TypeId::STRING && argument.ty() == TypeId::TEXT => {
                    Ok(argument.input)
                }
                Some(argument) => self.converter().argument(argument, pin, ty),
                None if pin.is_target() => self.own_target(&signature.forms[typing.form].inputs, ty, span),
                None if pin.role == PinRole::Optional => Ok(Operand::new(ty, Source::Absent).into()),
                None => Ok(self.default(pin, ty)),
            };
            inputs.push(self.recover(input));
        }
        if is_set {
            inputs.push(self.output(id, 0).into());
        }
        self.graph.nodes[id].inputs = inputs;
        if let Err(problem) = self.require_valid_constant(&self.graph.nodes[id], span) {
            self.report(problem);
        }
    }

    /// Fails if the node makes a gameplay tag, a query or a variant out of a constant that stands for none.
    fn require_valid_constant(&self, node: &Node, span: Span) -> Result<(), Problem> {
        let ([input], Some(&ty)) = (&node.inputs[..], node.outputs.first()) else { return Ok(()) };
        match (&node.action, &input.operand.source) {
            (Action::Make, Source::Text(text)) if is_written_as_text(ty) => {
                gameplay_tags::require_valid(&self.symbols.gameplay_tags, text, ty, span)
            }
            (Action::Compute(Computation::Enum(EnumOperation::At)), &Source::Bits(position))
                if position >= self.symbols.variants[&ty].len() as u64 =>
            {
                let message =
                    format!("`{}` has no variant at position {}", self.symbols.types.spell(ty), position as i64);
                Err(Problem::new(span, message).listing("from 0, its variants are", self.symbols.variants[&ty].names()))
            }
            _ => Ok(()),
        }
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
        let mut steps = SmallVec::new();
        if !matches!(node.action, Action::Macro { .. }) {
            let split = node.inputs.len() - usize::from(target_first);
            let (others, target) = node.inputs.split_at_mut(split);
            for input in target.iter_mut().chain(others) {
                // Taking over the first list, not copying it, keeps a long sum linear.
                if steps.is_empty() {
                    std::mem::swap(&mut steps, &mut input.steps)
                } else {
                    steps.extend(std::mem::take(&mut input.steps))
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

    /// The input for an unwired target pin, which is Self. Messages call the pin `Self` if another of `pins` is `Target`.
    fn own_target(&mut self, pins: &[Pin], ty: TypeId, span: Span) -> Result<Input, Problem> {
        let name = if pins.iter().any(|pin| &*pin.name == "Target" && !pin.is_target()) { "Self" } else { "Target" };
        let this = self.scope.this(span).map_err(|problem| problem.help(format!("wire `{name}` to an object")))?;
        if !self.symbols.types.converts(this.ty, ty) {
            let message = format!("`{name}` is not wired, and Self is not {}", self.symbols.types.spell_one(ty));
            return Err(Problem::new(span, message));
        }
        Ok(Operand { ty, ..this }.into())
    }

    /// The pin's declared default, converted to `ty`. If it has none, the default of `ty`.
    pub fn default(&mut self, pin: &Pin, ty: TypeId) -> Input {
        match &pin.default {
            Some(text) => self.constant(text, pin, ty),
            None => Operand::new(ty, Source::Default).into(),
        }
    }

    /// Checks a constant expression for `pin`, in a scope that has no nodes or variables.
    pub fn constant(&mut self, text: &Text, pin: &Pin, ty: TypeId) -> Input {
        if !self.charge_expression(text) {
            return Operand::UNKNOWN.into();
        }
        let scope = std::mem::replace(&mut self.scope, Scope::of_constant(self.symbols, text.span));
        let is_node = std::mem::take(&mut self.subject.is_node);
        let argument = self.wire(text);
        let span = argument.span;
        let input = self.converter().argument(argument, pin, ty);
        let input = input.and_then(|input| require_in_range(self, pin, &input.operand, span).map(|()| input));
        let input = self.recover(input);
        self.scope = scope;
        self.subject.is_node = is_node;
        input
    }

    /// Adds an expression to the program's size before it is parsed. Returns false if checking should stop.
    pub fn charge_expression(&mut self, text: &Text) -> bool {
        self.problems.spend(text.len() / 4, self.subject.span);
        !self.problems.is_full()
    }

    /// Declares a local, or a function's input if `is_input` is set.
    pub fn local(&mut self, pin: &Pin, is_input: bool) {
        self.subject = Subject { name: pin.name.clone(), span: pin.span, is_node: false, pin: None };
        // An input's default is checked here too, though only its callers use it.
        let default = self.default(pin, pin.ty);
        let initial = if is_input { None } else { Some(default) };
        let id = self.graph.locals.push(Local { pin: pin.clone(), initial });
        self.name_local(pin, Source::Local(id));
    }

    /// Brings a local or an input into scope. It hides an earlier one with the same name.
    pub fn name_local(&mut self, pin: &Pin, source: Source) {
        self.problems.spend(pin.size() + self.symbols.types.code.types.width(pin.ty) / 4, pin.span);
        self.scope.locals.set(&pin.name, Operand::new(pin.ty, source));
        if self.symbols.uses.is_recording() {
            self.scope.referents.locals.set(&pin.name, Referent::Declared(pin.span, pin.name.clone()));
        }
    }
}
