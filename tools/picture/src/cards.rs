//! Makes the diagram of one graph. Pins and their types come from the checked graph, and all else from the file, so that
//! what has a mistake is drawn as it was written.

use bpvm_compiler::check::graph::{Action, Graph, GraphKind, Node};
use bpvm_compiler::declare::builtin::Flow;
use bpvm_compiler::declare::signature::{Pin, PinRole};
use bpvm_compiler::declare::symbols::Home;
use bpvm_compiler::declare::types::{UNKNOWN, WILDCARD};
use bpvm_compiler::diagnostics::Span;
use bpvm_compiler::model::expression::{ExprKind, declaration, expression, mentions};
use bpvm_compiler::model::keyword::qualified;
use bpvm_compiler::model::syntax::{self, Keyed, Text};
use bpvm_compiler::names::{Found, Names, find_in};
use bpvm_vm::bytecode::{Type, TypeId};
use foldhash::{HashMap, HashSet};

use crate::index::ProgramIndex;
use crate::model::{Card, CardKind, Colour, Diagram, Endpoint, Field, OBJECT_COLOUR, Point, Shape, Socket, Wire};

/// The largest coordinate that is accepted in an `at` or a `size`.
const MAX_COORDINATE: f64 = 1e9;

/// A graph as its file has it.
pub struct SourceGraph<'w> {
    pub home: Home,
    pub nodes: &'w syntax::Graph,
    /// The inputs, if it is a macro.
    pub inputs: &'w [Pin],
}

pub struct DiagramBuilder<'c, 'a> {
    program: &'c ProgramIndex<'c, 'a>,
    home: Home,
    ids: Names<usize>,
    locals: Names<usize>,
    /// The checked node of each card. `None` if its `node` field has a mistake.
    nodes: Vec<Option<&'c Node>>,
    cards: Vec<Card>,
    wires: Vec<Wire>,
    /// The sockets that were added because the file names a pin that its node lacks.
    added_sockets: HashMap<(usize, Side, String), usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    ExecIn,
    ExecOut,
    DataIn,
    DataOut,
}

impl<'c, 'a> DiagramBuilder<'c, 'a> {
    pub fn diagram(program: &'c ProgramIndex<'c, 'a>, graph: &'c Graph, written: SourceGraph) -> Diagram {
        let checked: HashMap<Span, &Node> =
            graph.nodes.items().iter().filter(|node| !node.inline).map(|node| (node.span, node)).collect();
        let locals = graph.locals.items().iter().map(|local| &local.pin).chain(written.inputs);
        let mut builder = DiagramBuilder {
            program,
            home: written.home,
            ids: Names::numbered(written.nodes.iter().map(|entry| &*entry.key)),
            locals: Names::numbered(locals.map(|pin| pin.name.clone())),
            nodes: written.nodes.iter().map(|entry| checked.get(&entry.key.span).copied()).collect(),
            cards: Vec::new(),
            wires: Vec::new(),
            added_sockets: HashMap::default(),
        };
        builder.cards =
            written.nodes.iter().zip(&builder.nodes).map(|(entry, &node)| builder.card(entry, node)).collect();
        let mut reroutes = Vec::new();
        for (card, entry) in written.nodes.iter().enumerate() {
            let first = builder.wires.len();
            builder.link(card, &entry.value);
            builder.fill(card, &entry.value);
            reroutes.extend(builder.reroutes(first, &entry.value));
        }
        let source = program.sources.get(graph.span.file);
        Diagram {
            name: graph.name.clone(),
            what: match graph.kind {
                GraphKind::Events(_) if graph.state.is_some() => "state",
                GraphKind::Events(_) => "event graph",
                GraphKind::Function(_) => "function",
                GraphKind::Macro => "macro",
            },
            is_standard: written.home == Home::Library,
            file: source.map(|source| source.name.clone()).unwrap_or_default(),
            position: source.map(|source| source.position(graph.span.range().start)).unwrap_or_default(),
            cards: builder.cards,
            wires: builder.wires,
            reroutes,
            ..Diagram::default()
        }
    }

    fn card(&self, Keyed { key, value: written }: &Keyed<syntax::Node>, node: Option<&Node>) -> Card {
        let source = &self.program.sources[key.span.file];
        let (inputs, outputs) = node.map(|node| self.sockets(node)).unwrap_or_default();
        Card {
            id: (**key).into(),
            title: written.node.as_deref().unwrap_or("?").trim().to_owned()
                + if written.autoplay { ", autoplay" } else { "" },
            kind: node.map_or(CardKind::Unknown, kind),
            is_latent: node.is_some_and(|node| self.program.is_latent(node)),
            is_disabled: written.disabled,
            opens: node.and_then(|node| self.program.opens(node, self.home)),
            inputs,
            outputs,
            comment: written.comment.as_deref().filter(|text| !text.trim().is_empty()).map(str::to_owned),
            at: written.at.and_then(point),
            size: written.size.and_then(point).filter(|size| size.x > 0 && size.y > 0),
            written: source.position(key.span.range().start)..source.position(end_offset(key, written)),
            annotations: Vec::new(),
        }
    }

    /// Returns the input and the output sockets. On each side the exec pins come before the data pins.
    fn sockets(&self, node: &Node) -> (Vec<Socket>, Vec<Socket>) {
        let inputs = node.pins().iter().zip(&node.inputs).map(|(pin, input)| {
            let default = pin.default.as_deref().or(match (pin.role, input.operand.ty) {
                (PinRole::Target | PinRole::Targets, _) => Some("Self"),
                (PinRole::Value, TypeId::BOOL) => Some("false"),
                (PinRole::Value, TypeId::BYTE | TypeId::INT | TypeId::INT64 | TypeId::FLOAT) => Some("0"),
                _ => None,
            });
            Socket {
                field: default.map(|text| Field::Default(text.trim().to_owned())),
                is_minor: pin.role == PinRole::Optional && matches!(node.action, Action::Create { .. }),
                ..self.socket(pin, if input.operand.ty == UNKNOWN { pin.ty } else { input.operand.ty })
            }
        });
        let pins = &node.signature.forms[node.form].outputs;
        let outputs = pins.iter().zip(&node.outputs).enumerate().map(|(index, (pin, &ty))| Socket {
            is_minor: matches!(node.action, Action::Event(_)) && index + 1 == pins.len() && &*pin.name == "Delegate",
            ..self.socket(pin, if matches!(node.action, Action::SetMember(_)) { pin.ty } else { ty })
        });
        let exec = |pins: &Names<usize>| pins.iter().map(|(name, _)| Socket::exec(name.clone())).collect::<Vec<_>>();
        let mut outputs: Vec<_> = exec(&node.signature.exec_outputs).into_iter().chain(outputs).collect();
        if let Action::Macro { id, .. } = node.action {
            // Keep the declared order, so that a loop's `Index` is beside its `LoopBody`.
            let declared = self.program.symbols.macros[id].syntax.outputs.iter();
            let ranks = Names::numbered(declared.filter_map(|text| Some(declaration(text).ok()?.name.text)));
            for socket in &mut outputs {
                socket.rank = ranks.exact(&socket.name).map_or(usize::MAX, |&rank| rank);
            }
        }
        (exec(&node.signature.exec_inputs).into_iter().chain(inputs).collect(), outputs)
    }

    fn socket(&self, pin: &Pin, ty: TypeId) -> Socket {
        let types = &self.program.symbols.types;
        let (shape, item) = match types[ty] {
            Type::Array(item) => (Shape::Array, item),
            Type::Set(item) => (Shape::Set, item),
            Type::Map(key, value) => (Shape::Map(self.colour(value)), key),
            Type::Delegate(_) => (Shape::Delegate, ty),
            _ if pin.role == PinRole::Ref => (Shape::Reference, ty),
            _ => (Shape::Single, ty),
        };
        let ty = (ty != UNKNOWN).then(|| self.program.spell(ty));
        Socket { ty, shape, colour: self.colour(item), ..Socket::untyped(pin.name.clone()) }
    }

    /// Blueprint's hues, light enough to read on a dark background.
    fn colour(&self, ty: TypeId) -> Colour {
        let types = &self.program.symbols.types;
        match (ty, &types[ty]) {
            (_, &Type::Array(item) | &Type::Set(item) | &Type::Map(_, item)) => self.colour(item),
            _ if (UNKNOWN..=WILDCARD).contains(&ty) || types.is_generic(ty) => Socket::untyped("").colour,
            (TypeId::VECTOR, _) => "#ffca28",
            (TypeId::ROTATOR, _) => "#a3b4ff",
            (TypeId::TRANSFORM, _) => "#ff8a2b",
            (_, Type::Bool) => "#e5484d",
            (_, Type::Byte) => "#3fb8a8",
            (_, Type::Int) => "#22e0b0",
            (_, Type::Int64) => "#ace3af",
            (_, Type::Float) => "#9ff544",
            (_, Type::String) => "#f957d8",
            (_, Type::Name) => "#cb94fc",
            (_, Type::Enum { .. }) => "#1fa892",
            (_, Type::Struct { .. } | Type::Handle { .. }) => "#4d86f0",
            (_, Type::Object(_)) => OBJECT_COLOUR,
            (_, Type::Class(_)) => "#9a62f0",
            (_, Type::Delegate(_)) => "#ff6b5e",
        }
    }

    /// Finds the socket with this name, or the first if there is no name. One that the node lacks is added.
    fn endpoint(&mut self, card: usize, side: Side, name: Option<&str>) -> Endpoint {
        let known = self.nodes[card].and_then(|node| {
            let signature = &node.signature;
            let (pins, before) = match side {
                Side::ExecIn => (&signature.exec_inputs, 0),
                Side::ExecOut => (&signature.exec_outputs, 0),
                Side::DataIn => (&signature.inputs, signature.exec_inputs.len()),
                Side::DataOut => (&signature.outputs, signature.exec_outputs.len()),
            };
            let pin = name.map_or((!pins.is_empty()).then_some(0), |name| pins.find(name).one().copied());
            Some(before + pin?)
        });
        let Card { inputs, outputs, .. } = &mut self.cards[card];
        let socket = known.unwrap_or_else(|| {
            let (sockets, socket) = match side {
                Side::ExecIn => (inputs, Socket::exec(name.unwrap_or("In"))),
                Side::ExecOut => (outputs, Socket::exec(name.unwrap_or("Then"))),
                Side::DataIn => (inputs, Socket::untyped(name.unwrap_or("Value"))),
                Side::DataOut => (outputs, Socket::untyped(name.unwrap_or("ReturnValue"))),
            };
            *self.added_sockets.entry((card, side, socket.name.to_string())).or_insert_with(|| {
                sockets.push(socket);
                sockets.len() - 1
            })
        });
        Endpoint { card, socket }
    }

    fn connect(&mut self, from: Endpoint, to: Endpoint, is_exec: bool) {
        let colour = Some(self.cards[from.card].outputs[from.socket].colour);
        self.cards[from.card].outputs[from.socket].wire = colour;
        self.cards[to.card].inputs[to.socket].wire = colour;
        self.wires.push(Wire { from, to, is_exec });
    }

    /// Adds the exec wires that leave a card.
    fn link(&mut self, card: usize, written: &syntax::Node) {
        let has_choice = self.nodes[card].is_some_and(|node| node.signature.exec_outputs.len() > 1);
        let then = written.then.iter().map(|to| (has_choice.then_some("Then"), to));
        for (pin, to) in then.chain(written.exec.iter().map(|link| (Some(&*link.key), &link.value))) {
            let from = self.endpoint(card, Side::ExecOut, pin);
            let (id, pin) = match qualified(to, to.slice(to)) {
                (Some(id), pin) => (id.text, Some(pin.text)),
                (None, id) => (id.text, None),
            };
            if let Some(&target) = self.ids.find(id).one() {
                let to = self.endpoint(target, Side::ExecIn, pin);
                self.connect(from, to, true);
            }
        }
    }

    /// Puts the values and expressions on a card's inputs, with a wire from each output that they name.
    fn fill(&mut self, card: usize, written: &syntax::Node) {
        for Keyed { key, value } in &written.values {
            let socket = self.endpoint(card, Side::DataIn, Some(key)).socket;
            self.cards[card].inputs[socket].field = Some(Field::value(&value.literal));
        }
        for Keyed { key, value: text } in &written.wires {
            let to = self.endpoint(card, Side::DataIn, Some(key));
            let parsed = expression(text);
            let mut seen = HashSet::default();
            let mut names_pin = false;
            if let Ok(expr) = &parsed {
                mentions(expr, None, &mut |name, member| {
                    let Some((from, is_pin)) = self.output(name, member) else { return };
                    names_pin = is_pin;
                    if seen.insert(from) {
                        self.connect(from, to, false);
                    }
                });
            }
            let is_only_a_wire = match parsed.map(|expr| expr.kind) {
                Ok(ExprKind::Name(_)) => !seen.is_empty(),
                Ok(ExprKind::Member(whole, _)) => names_pin && matches!(whole.kind, ExprKind::Name(_)),
                _ => false,
            };
            self.cards[card].inputs[to.socket].field = (!is_only_a_wire).then(|| Field::expression(text));
        }
    }

    /// The reroute points of one node's wires, which start at the index `first`. Of the wires that an
    /// expression draws to one input, only the first takes them.
    fn reroutes(&self, first: usize, written: &syntax::Node) -> Vec<(usize, Vec<Point>)> {
        let keys = Names::numbered(written.reroutes.iter().map(|entry| &*entry.key));
        let mut used = HashSet::default();
        let mut reroutes = Vec::new();
        for (position, wire) in self.wires.iter().enumerate().skip(first) {
            let socket = if wire.is_exec {
                &self.cards[wire.from.card].outputs[wire.from.socket]
            } else {
                &self.cards[wire.to.card].inputs[wire.to.socket]
            };
            if let Some(&index) = keys.find(&socket.name).one()
                && used.insert(index)
            {
                reroutes.push((position, written.reroutes[index].value.0.iter().copied().filter_map(point).collect()));
            }
        }
        reroutes
    }

    /// Returns the output that `name` or `name.member` reads, and whether `member` names its pin. Returns `None` for a
    /// variable or an enum's variant.
    fn output(&mut self, name: &str, member: Option<&str>) -> Option<(Endpoint, bool)> {
        let symbols = self.program.symbols;
        let is_variable = || {
            let is_field =
                |class| !matches!(find_in(symbols.lineage(class).map(|class| &class.fields), name), Found::None);
            self.locals.loose(name).next().is_some()
                || matches!(self.home, Home::Class(class) if is_field(class))
                || self.home != Home::Library && symbols.constant_names.exact(name).is_some()
        };
        let &card = self.ids.exact(name).or_else(|| self.ids.find(name).one().filter(|_| !is_variable()))?;
        let has_pin = |pin: &&str| self.nodes[card].is_none_or(|node| node.signature.outputs.find(pin).one().is_some());
        let pin = member.filter(has_pin);
        let variants = symbols.find_type(self.home, name).and_then(|ty| symbols.variants.get(&ty));
        let is_variant = pin.is_none() && variants.zip(member).is_some_and(|(all, one)| all.find(one).one().is_some());
        if is_variant {
            return None;
        }
        Some((self.endpoint(card, Side::DataOut, pin), pin.is_some()))
    }
}

fn point((x, y): (f64, f64)) -> Option<Point> {
    let is_accepted = x.abs() <= MAX_COORDINATE && y.abs() <= MAX_COORDINATE;
    is_accepted.then(|| Point { x: x.round() as i64, y: y.round() as i64 })
}

fn kind(node: &Node) -> CardKind {
    match node.action {
        Action::Nothing if !node.is_pure() => CardKind::Event,
        Action::Nothing if node.outputs.is_empty() => CardKind::Comment,
        Action::Nothing | Action::Set | Action::GetMember(_) | Action::SetMember(_) => CardKind::Variable,
        Action::Event(_) => CardKind::Event,
        Action::Entry | Action::Return | Action::Inputs | Action::Outputs => CardKind::Terminal,
        Action::Flow(Flow::Delay(_) | Flow::DestroyActor | Flow::SetTickEnabled) => CardKind::Call,
        Action::Flow(_) | Action::Switch(_) | Action::Macro { .. } => CardKind::Flow,
        Action::Cast(_) => CardKind::Cast,
        Action::Make | Action::Break => CardKind::Struct,
        _ if node.is_pure() => CardKind::Pure,
        _ => CardKind::Call,
    }
}

/// The offset at which the last of a node's texts ends.
fn end_offset(id: &Text, node: &syntax::Node) -> usize {
    let single = [&node.node, &node.then, &node.comment].into_iter().flatten().chain(&*node.was);
    let entries = node.wires.iter().chain(&node.exec).map(|entry| &entry.value);
    let texts = single.chain(entries).chain(&node.params).chain(&node.allow).map(|text| text.span);
    let texts = texts.chain(node.reroutes.iter().map(|entry| entry.key.span));
    let spans = texts.chain(node.values.iter().map(|entry| entry.value.span));
    spans.fold(id.span, Span::max).range().end
}
