//! Makes the diagram of one graph. Pins and their types come from the checked graph, and all else from the file, so that
//! what has a mistake is drawn as it was written.

use bpvm_vm::bytecode::{Type, TypeId};
use foldhash::{HashMap, HashSet};

use super::gather::Survey;
use super::model::{Card, Colour, Diagram, End, Field, Kind, Point, Shape, Socket, Wire};
use bpvm_compiler::check::graph::{Action, Graph, GraphKind, Node};
use bpvm_compiler::declare::builtin::Flow;
use bpvm_compiler::declare::signature::{Pin, PinRole};
use bpvm_compiler::declare::symbols::Home;
use bpvm_compiler::declare::types::{UNKNOWN, WILDCARD};
use bpvm_compiler::diagnostics::Span;
use bpvm_compiler::model::expression::mentions;
use bpvm_compiler::model::expression::{ExprKind, declaration, expression};
use bpvm_compiler::model::keyword::qualified;
use bpvm_compiler::model::syntax::{self, Keyed, Literal, Text};
use bpvm_compiler::names::{Found, Names, find_in};

/// How far from the origin an `at` may be, and how large a `size`.
const FARTHEST: f64 = 1e9;

/// A graph as its file has it.
pub struct Written<'w> {
    pub home: Home,
    pub nodes: &'w syntax::Graph,
    /// Of a macro.
    pub inputs: &'w [Pin],
}

pub struct Cards<'c, 'a> {
    survey: &'c Survey<'c, 'a>,
    home: Home,
    ids: Names<usize>,
    locals: Names<usize>,
    /// For each card, unless its kind has a mistake.
    nodes: Vec<Option<&'c Node>>,
    cards: Vec<Card>,
    wires: Vec<Wire>,
    /// The sockets that the file names and their nodes lack.
    supposed: HashMap<(usize, Side, String), usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Side {
    ExecIn,
    ExecOut,
    DataIn,
    DataOut,
}

impl<'c, 'a> Cards<'c, 'a> {
    pub fn diagram(survey: &'c Survey<'c, 'a>, graph: &'c Graph, written: Written) -> Diagram {
        let checked: HashMap<Span, &Node> =
            graph.nodes.items().iter().filter(|node| !node.inline).map(|node| (node.span, node)).collect();
        let locals = graph.locals.items().iter().map(|local| &local.pin).chain(written.inputs);
        let mut all = Cards {
            survey,
            home: written.home,
            ids: Names::numbered(written.nodes.iter().map(|entry| &*entry.key)),
            locals: Names::numbered(locals.map(|pin| pin.name.clone())),
            nodes: written.nodes.iter().map(|entry| checked.get(&entry.key.span).copied()).collect(),
            cards: Vec::new(),
            wires: Vec::new(),
            supposed: HashMap::default(),
        };
        all.cards = written.nodes.iter().zip(&all.nodes).map(|(entry, &node)| all.card(entry, node)).collect();
        for (card, entry) in written.nodes.iter().enumerate() {
            all.link(card, &entry.value);
            all.fill(card, &entry.value);
        }
        let source = survey.sources.get(graph.span.file);
        Diagram {
            name: graph.name.clone(),
            what: match graph.kind {
                GraphKind::Events(_) => "event graph",
                GraphKind::Function(_) => "function",
                GraphKind::Macro => "macro",
            },
            is_standard: written.home == Home::Library,
            file: source.map(|source| source.name.clone()).unwrap_or_default(),
            position: source.map(|source| source.position(graph.span.range().start)).unwrap_or_default(),
            cards: all.cards,
            wires: all.wires,
            marks: Vec::new(),
        }
    }

    fn card(&self, Keyed { key, value: written }: &Keyed<syntax::Node>, node: Option<&Node>) -> Card {
        let point = |pair: Option<(f64, f64)>| {
            let (x, y) = pair.filter(|(x, y)| x.abs() <= FARTHEST && y.abs() <= FARTHEST)?;
            Some(Point { x: x.round() as i64, y: y.round() as i64 })
        };
        let source = &self.survey.sources[key.span.file];
        let (inputs, outputs) = node.map(|node| self.sockets(node)).unwrap_or_default();
        Card {
            id: (**key).into(),
            title: written.node.as_deref().unwrap_or("?").trim().to_owned(),
            kind: node.map_or(Kind::Unknown, kind),
            is_latent: node.is_some_and(|node| self.survey.is_latent(node)),
            opens: node.and_then(|node| self.survey.opens(node, self.home)),
            inputs,
            outputs,
            comment: written.comment.as_deref().filter(|text| !text.trim().is_empty()).map(str::to_owned),
            at: point(written.at),
            size: point(written.size).filter(|size| size.x > 0 && size.y > 0),
            written: source.position(key.span.range().start)..source.position(end(key, written)),
            marks: Vec::new(),
        }
    }

    /// On each side, the exec pins and then the data pins.
    fn sockets(&self, node: &Node) -> (Vec<Socket>, Vec<Socket>) {
        let inputs = node.pins().iter().zip(&node.inputs).map(|(pin, input)| {
            let default = pin.default.as_deref().or(match (pin.role, input.operand.ty) {
                (PinRole::Target | PinRole::Targets, _) => Some("Self"),
                (PinRole::Value, TypeId::BOOL) => Some("false"),
                (PinRole::Value, TypeId::INT | TypeId::INT64 | TypeId::FLOAT) => Some("0"),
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
            is_minor: matches!(node.action, Action::Event(_)) && index + 1 == pins.len(),
            ..self.socket(pin, if matches!(node.action, Action::SetMember(_)) { pin.ty } else { ty })
        });
        let exec = |pins: &Names<usize>| pins.iter().map(|(name, _)| Socket::exec(name.clone())).collect::<Vec<_>>();
        let mut outputs: Vec<_> = exec(&node.signature.exec_outputs).into_iter().chain(outputs).collect();
        if let Action::Macro { id, .. } = node.action {
            // As declared, so that a loop's `Index` is beside its `LoopBody`.
            let declared = self.survey.symbols.macros[id].syntax.outputs.iter();
            let ranks = Names::numbered(declared.filter_map(|text| Some(declaration(text).ok()?.name.text)));
            outputs.iter_mut().for_each(|socket| socket.rank = ranks.exact(&socket.name).map_or(0, |&rank| rank));
        }
        (exec(&node.signature.exec_inputs).into_iter().chain(inputs).collect(), outputs)
    }

    fn socket(&self, pin: &Pin, ty: TypeId) -> Socket {
        let types = &self.survey.symbols.types;
        let (shape, item) = match types[ty] {
            Type::Array(item) => (Shape::Array, item),
            Type::Set(item) => (Shape::Set, item),
            Type::Map(key, value) => (Shape::Map(self.colour(value)), key),
            Type::Delegate(_) => (Shape::Delegate, ty),
            _ if pin.role == PinRole::Ref => (Shape::Reference, ty),
            _ => (Shape::Single, ty),
        };
        let ty = (ty != UNKNOWN).then(|| self.survey.spell(ty));
        Socket { ty, shape, colour: self.colour(item), ..Socket::untyped(pin.name.clone()) }
    }

    /// Blueprint's hues, light enough to read on a dark ground.
    fn colour(&self, ty: TypeId) -> Colour {
        let types = &self.survey.symbols.types;
        match (ty, &types[ty]) {
            (_, &Type::Array(item) | &Type::Set(item) | &Type::Map(_, item)) => self.colour(item),
            _ if (UNKNOWN..=WILDCARD).contains(&ty) || types.is_generic(ty) => Socket::untyped("").colour,
            (TypeId::VECTOR, _) => "#ffca28",
            (TypeId::ROTATOR, _) => "#a3b4ff",
            (TypeId::TRANSFORM, _) => "#ff8a2b",
            (_, Type::Bool) => "#e5484d",
            (_, Type::Int) => "#22e0b0",
            (_, Type::Int64) => "#ace3af",
            (_, Type::Float) => "#9ff544",
            (_, Type::String) => "#f957d8",
            (_, Type::Name) => "#cb94fc",
            (_, Type::Enum { .. }) => "#1fa892",
            (_, Type::Struct { .. } | Type::Handle { .. }) => "#4d86f0",
            (_, Type::Object(_)) => "#1cb3f5",
            (_, Type::Class(_)) => "#9a62f0",
            (_, Type::Delegate(_)) => "#ff6b5e",
        }
    }

    /// The socket with this name, or the first if there is no name. One that the node lacks is added.
    fn end(&mut self, card: usize, side: Side, name: Option<&str>) -> End {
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
            *self.supposed.entry((card, side, socket.name.to_string())).or_insert_with(|| {
                sockets.push(socket);
                sockets.len() - 1
            })
        });
        End { card, socket }
    }

    fn connect(&mut self, from: End, to: End, is_exec: bool) {
        let colour = Some(self.cards[from.card].outputs[from.socket].colour);
        self.cards[from.card].outputs[from.socket].wire = colour;
        self.cards[to.card].inputs[to.socket].wire = colour;
        self.wires.push(Wire { from, to, is_exec });
    }

    fn link(&mut self, card: usize, written: &syntax::Node) {
        let has_choice = self.nodes[card].is_some_and(|node| node.signature.exec_outputs.len() > 1);
        let then = written.then.iter().map(|to| (has_choice.then_some("Then"), to));
        for (pin, to) in then.chain(written.exec.iter().map(|link| (Some(&*link.key), &link.value))) {
            let from = self.end(card, Side::ExecOut, pin);
            let (id, pin) = match qualified(to, to.slice(to)) {
                (Some(id), pin) => (id.text, Some(pin.text)),
                (None, id) => (id.text, None),
            };
            if let Some(&target) = self.ids.find(id).one() {
                let to = self.end(target, Side::ExecIn, pin);
                self.connect(from, to, true);
            }
        }
    }

    /// Puts the values and expressions on a card's inputs, with a wire from each output that they name.
    fn fill(&mut self, card: usize, written: &syntax::Node) {
        for Keyed { key, value } in &written.values {
            let text = match &value.literal {
                Literal::Bool(value) => value.to_string(),
                Literal::Integer(value) => value.to_string(),
                Literal::Float(value) => format!("{value:?}"),
                Literal::Text(text) => text.to_string(),
            };
            let socket = self.end(card, Side::DataIn, Some(key)).socket;
            self.cards[card].inputs[socket].field = Some(Field::Value(text));
        }
        for Keyed { key, value: text } in &written.wires {
            let (to, parsed) = (self.end(card, Side::DataIn, Some(key)), expression(text));
            let (mut seen, mut names_pin) = (HashSet::default(), false);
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
            self.cards[card].inputs[to.socket].field =
                (!is_only_a_wire).then(|| Field::Expression(text.trim().to_owned()));
        }
    }

    /// The output that `name` or `name.member` reads, unless that is a variable or a variant, and whether `member` is its name.
    fn output(&mut self, name: &str, member: Option<&str>) -> Option<(End, bool)> {
        let symbols = self.survey.symbols;
        let is_variable = || {
            let is_field =
                |class| !matches!(find_in(symbols.lineage(class).map(|class| &class.fields), name), Found::None);
            self.locals.loose(name).next().is_some() || matches!(self.home, Home::Class(class) if is_field(class))
        };
        let &card = self.ids.exact(name).or_else(|| self.ids.find(name).one().filter(|_| !is_variable()))?;
        let has_pin = |pin: &&str| self.nodes[card].is_none_or(|node| node.signature.outputs.find(pin).one().is_some());
        let pin = member.filter(has_pin);
        let variants = symbols.find_type(self.home, name).and_then(|ty| symbols.variants.get(&ty));
        let is_variant = pin.is_none() && variants.zip(member).is_some_and(|(all, one)| all.find(one).one().is_some());
        (!is_variant).then(|| (self.end(card, Side::DataOut, pin), pin.is_some()))
    }
}

fn kind(node: &Node) -> Kind {
    match node.action {
        Action::Nothing if node.outputs.is_empty() => Kind::Comment,
        Action::Nothing | Action::Set | Action::GetMember(_) | Action::SetMember(_) => Kind::Variable,
        Action::Event(_) => Kind::Event,
        Action::Entry | Action::Return | Action::Inputs | Action::Outputs => Kind::Terminal,
        Action::Flow(Flow::Delay(_) | Flow::DestroyActor | Flow::SetTickEnabled) => Kind::Call,
        Action::Flow(_) | Action::Switch(_) | Action::Macro { .. } => Kind::Flow,
        Action::Cast(_) => Kind::Cast,
        Action::Make | Action::Break => Kind::Struct,
        _ if node.is_pure() => Kind::Pure,
        _ => Kind::Call,
    }
}

/// The offset at which the last of a node's texts ends.
fn end(id: &Text, node: &syntax::Node) -> usize {
    let single = [&node.node, &node.then, &node.comment, &node.was].into_iter().flatten();
    let entries = node.wires.iter().chain(&node.exec).map(|entry| &entry.value);
    let texts = single.chain(entries).chain(&node.params).chain(&node.allow).map(|text| text.span);
    let spans = texts.chain(node.values.iter().map(|entry| entry.value.span));
    spans.fold(id.span, Span::max).range().end
}
