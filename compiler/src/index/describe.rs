//! Makes the symbol for a referent, the first time that it is asked for.

use bpvm_vm::bytecode::{ClassId, FieldId, Id, MethodId, Type, TypeId};
use foldhash::HashMap;

use super::Index;
use super::symbol::{Origin, Place, Symbol, SymbolId, SymbolKind};
use crate::declare::signature::{Pin, PinRole};
use crate::declare::symbols::{Callable, Home, MacroId, RoutineId, RoutineKind, Symbols};
use crate::declare::uses::{Referent, Side, is_of_program};
use crate::diagnostics::Span;
use crate::help::{PinHelp, library_help};
use crate::model::members;
use crate::model::standard::STANDARD_FILES;
use crate::model::syntax::Word;
use crate::names::{Name, Names};

pub struct Describer<'d, 'a> {
    pub symbols: &'d mut Symbols<'a>,
    pub index: &'d mut Index,
    /// The symbols so far. One may be here under several referents.
    pub known: HashMap<Referent, SymbolId>,
    /// The routine that declares each method. Any later one overrides it.
    pub originals: HashMap<MethodId, RoutineId>,
    /// The standard pins so far, by path and type.
    standard_pins: HashMap<(String, Side, TypeId), SymbolId>,
}

impl<'d, 'a> Describer<'d, 'a> {
    pub fn new(symbols: &'d mut Symbols<'a>, index: &'d mut Index) -> Self {
        let mut originals = HashMap::default();
        for (id, routine) in symbols.routines.iter() {
            if let Some(method) = routine.method {
                originals.entry(method).or_insert(id);
            }
        }
        Describer { symbols, index, known: HashMap::default(), originals, standard_pins: HashMap::default() }
    }

    /// There is none for a part of a declaration that was refused.
    pub fn symbol(&mut self, referent: &Referent) -> Option<SymbolId> {
        if let Some(&id) = self.known.get(referent) {
            return Some(id);
        }
        let id = match *referent {
            Referent::Type(ty) => self.ty(ty),
            Referent::Part(ty, position) => self.part(ty, position)?,
            Referent::Field(field) => self.field(field),
            Referent::Callable(Callable::Routine(id)) => self.routine(id),
            Referent::Callable(Callable::Macro(id)) => self.graph_macro(id),
            Referent::Callable(Callable::Library(index)) => self.library_node(index)?,
            Referent::Constant(id) => {
                let constant = &self.symbols.constants[id];
                let kind = if constant.table.is_some() { SymbolKind::Table } else { SymbolKind::Constant };
                self.add_pin(kind, None, &constant.pin.clone())
            }
            Referent::StandardPin { ref node, side, ref name, ty } => {
                return Some(self.standard_pin(node, side, name, ty));
            }
            Referent::Declared(..) | Referent::MacroPin(..) | Referent::Placed(..) | Referent::SameAs(_) => {
                return None;
            }
        };
        self.known.insert(referent.clone(), id);
        Some(id)
    }

    /// Adds a symbol, unless one with this name is declared at its span already.
    pub fn add(&mut self, kind: SymbolKind, owner: Option<SymbolId>, name: Word, detail: String) -> SymbolId {
        let id = SymbolId::at(self.index.symbols.len());
        if is_of_program(name.span) {
            let first = *self.known.entry(Referent::Declared(name.span, name.text.into())).or_insert(id);
            if first != id {
                return first;
            }
        }
        let within = owner.map(|owner| &self.index.symbols[owner]);
        let path = within.map_or_else(|| name.text.to_owned(), |owner| format!("{}.{}", owner.path, name.text));
        let origin = match within.map(|owner| owner.origin) {
            _ if !is_of_program(name.span) => Origin::Standard,
            Some(Origin::Host | Origin::Standard) => Origin::Host,
            _ if self.symbols.is_of_game(name.span) => Origin::Game,
            _ => Origin::Program,
        };
        let has_details =
            !matches!(kind, SymbolKind::Node | SymbolKind::Input | SymbolKind::Output | SymbolKind::Local);
        let details = &self.symbols.types.code.details;
        let described = details.binary_search_by(|each| each.name.cmp(&path)).ok().filter(|_| has_details);
        self.index.symbols.push(Symbol {
            kind,
            name: name.text.to_owned(),
            path,
            origin,
            place: self.place(name),
            detail,
            help: described.map(|position| details[position].help.clone()).unwrap_or_default(),
            owner,
            inherits: None,
            family: id,
            made_of: Vec::new(),
        })
    }

    /// Where a name is written. Its span may also hold quotes or brackets, or a qualifier before it.
    pub fn place(&self, name: Word) -> Option<Place> {
        let whole = self.whole(name.span)?;
        let start = self.index.text(whole).rfind(name.text).map(|at| whole.start + at);
        Some(start.map_or(whole, |start| Place { start, end: start + name.text.len(), ..whole }))
    }

    /// The place of a span, if that is in one of the index's files.
    pub fn whole(&self, span: Span) -> Option<Place> {
        let file = span.file.index().checked_sub(STANDARD_FILES)?;
        self.index.files.get(file)?.text.get(span.range())?;
        Some(Place { file, start: span.range().start, end: span.range().end })
    }

    pub fn class(&mut self, class: ClassId) -> Option<SymbolId> {
        let ty = self.symbols.types.object(class);
        self.symbol(&Referent::Type(ty))
    }

    pub fn add_pin(&mut self, kind: SymbolKind, owner: Option<SymbolId>, pin: &Pin) -> SymbolId {
        self.add(kind, owner, Word { text: &pin.name, span: pin.span }, self.spell_type(pin))
    }

    fn ty(&mut self, ty: TypeId) -> SymbolId {
        let name = self.symbols.types.spell(ty);
        let declared = |layer: &Names<(TypeId, Span)>| layer.exact(&name).copied().filter(|found| found.0 == ty);
        let of_host = declared(&self.symbols.host.types);
        let span = declared(&self.symbols.type_names).or(of_host).map_or(Span::NOWHERE, |(_, span)| span);
        let (kind, parent) = match self.symbols.types[ty] {
            Type::Object(class) if self.symbols.types.code.classes[class].is_interface => (SymbolKind::Interface, None),
            Type::Object(class) => {
                let kind = match self.symbols.classes[class].syntax {
                    Some(entry) if entry.value.actors.is_some() => SymbolKind::Level,
                    Some(_) => SymbolKind::Blueprint,
                    None => SymbolKind::Class,
                };
                (kind, self.symbols.types.code.classes[class].parent)
            }
            Type::Struct { .. } => (SymbolKind::Struct, None),
            Type::Enum { .. } => (SymbolKind::Enum, None),
            _ => (SymbolKind::Type, None),
        };
        let detail = parent.map(|parent| self.symbols.class_name(parent).to_owned()).unwrap_or_default();
        let inherits = parent.and_then(|parent| self.class(parent));
        let id = self.add(kind, None, Word { text: &name, span }, detail);
        self.index.symbols[id].inherits = inherits;
        if of_host.is_some() {
            self.index.symbols[id].origin = Origin::Host;
        }
        id
    }

    /// A field, or a variant that no file declares.
    fn part(&mut self, ty: TypeId, position: usize) -> Option<SymbolId> {
        let owner = self.symbol(&Referent::Type(ty));
        if let Some(declared) = self.symbols.structs.get(&ty) {
            return Some(self.add_pin(SymbolKind::Field, owner, &declared.fields[position].clone()));
        }
        let name = self.symbols.variants.get(&ty)?.name_at(position);
        Some(self.add(SymbolKind::Variant, owner, Word { text: &name, span: Span::NOWHERE }, String::new()))
    }

    fn field(&mut self, id: FieldId) -> SymbolId {
        let field = &self.symbols.fields[id];
        let (pin, params, property) = (field.pin.clone(), field.params.clone(), field.property);
        let class = property.map_or_else(|| self.symbols.types.code.fields[id].class, |property| property.class);
        let owner = self.class(class);
        if let Some(params) = params {
            let name = Word { text: &pin.name, span: pin.span };
            let symbol = self.add(SymbolKind::Dispatcher, owner, name, self.spell_pins(&params, &[]));
            self.add_pins(SymbolKind::Input, symbol, &params);
            return symbol;
        }
        if self.symbols.classes[class].level.as_ref().is_some_and(|level| level.field == id) {
            return self.add_pin(SymbolKind::Variable, owner, &Pin { span: Span::NOWHERE, ..pin });
        }
        let kind = match id {
            _ if self.symbols.machines.contains_key(&id) => SymbolKind::Machine,
            _ if self.symbols.managed.contains(&id) => SymbolKind::Component,
            _ => SymbolKind::Variable,
        };
        let symbol = self.add_pin(kind, owner, &pin);
        self.set_help(symbol, property.and_then(|property| property.syntax.help.as_deref()));
        symbol
    }

    fn routine(&mut self, id: RoutineId) -> SymbolId {
        let routine = self.symbols.routines[id].clone();
        let owner = routine.home.class().and_then(|class| self.class(class));
        let original = routine.method.map(|method| self.originals[&method]).filter(|&original| original != id);
        let inherits = original.and_then(|original| self.symbol(&Referent::Callable(Callable::Routine(original))));
        let kind = match routine.kind {
            RoutineKind::Event => SymbolKind::Event,
            RoutineKind::Generated if routine.home == Home::Program => SymbolKind::Curve,
            _ => SymbolKind::Function,
        };
        // The name of a standard event may include its class.
        let name = Word { text: routine.name.rsplit('.').next().unwrap_or_default(), span: routine.span };
        let purity = if routine.pure { "pure " } else { "" };
        let detail = format!("{purity}{}", self.spell_pins(&routine.inputs, &routine.outputs));
        let symbol = self.add(kind, owner, name, detail);
        self.index.symbols[symbol].inherits = inherits;
        if self.symbols.host.declares(Callable::Routine(id)) {
            self.index.symbols[symbol].origin = Origin::Host;
        }
        let of_host = self.symbols.host_node(id).and_then(|node| node.help.as_deref());
        self.set_help(symbol, of_host.or(self.standard_help(Callable::Routine(id), routine.span)));
        self.add_pins(SymbolKind::Input, symbol, &routine.inputs);
        self.add_pins(SymbolKind::Output, symbol, &routine.outputs);
        symbol
    }

    fn graph_macro(&mut self, id: MacroId) -> SymbolId {
        let declared = &self.symbols.macros[id];
        let (name, span, home, syntax) = (declared.name.clone(), declared.span, declared.home, declared.syntax);
        let owner = home.class().and_then(|class| self.class(class));
        let [inputs, outputs] = [&syntax.inputs, &syntax.outputs].map(|pins| pins.iter().map(|pin| pin.to_string()));
        let symbol = self.add(SymbolKind::Macro, owner, Word { text: &name, span }, signature(inputs, outputs));
        self.set_help(symbol, self.standard_help(Callable::Macro(id), span));
        symbol
    }

    fn library_node(&mut self, index: usize) -> Option<SymbolId> {
        let node = library_help(self.symbols, index)?;
        let spell = PinHelp::to_string;
        let detail = signature(node.inputs.iter().map(spell), node.outputs.iter().map(spell));
        let symbol = self.add(SymbolKind::Function, None, Word { text: &node.name, span: Span::NOWHERE }, detail);
        self.set_help(symbol, Some(&node.help));
        Some(symbol)
    }

    /// Its path starts with the `node` field of its node.
    fn standard_pin(&mut self, (span, id): &(Span, Name), side: Side, name: &str, ty: TypeId) -> SymbolId {
        let node = self.known.get(&Referent::Declared(*span, id.clone()));
        let key = (format!("{}.{name}", node.map_or(&**id, |&node| &self.index.symbols[node].detail)), side, ty);
        if let Some(&known) = self.standard_pins.get(&key) {
            return known;
        }
        let symbol = self.add_pin(pin_kind(side), None, &Pin::new(name, ty));
        self.index.symbols[symbol].path.clone_from(&key.0);
        self.standard_pins.insert(key, symbol);
        symbol
    }

    fn add_pins(&mut self, kind: SymbolKind, owner: SymbolId, pins: &[Pin]) {
        for pin in pins.iter().filter(|pin| is_of_program(pin.span)) {
            self.add_pin(kind, Some(owner), pin);
        }
    }

    fn standard_help(&self, callable: Callable, declared: Span) -> Option<&'static str> {
        if is_of_program(declared) {
            return None;
        }
        let (&member, _) = self.symbols.standard.callables.iter().find(|&(_, &each)| each == callable)?;
        members::all()[member].help()
    }

    pub fn set_help(&mut self, symbol: SymbolId, help: Option<&str>) {
        if let Some(help) = help {
            help.clone_into(&mut self.index.symbols[symbol].help);
        }
    }

    fn spell_type(&self, pin: &Pin) -> String {
        let default = pin.default.as_ref().map(|default| format!(" = {}", default.trim())).unwrap_or_default();
        self.symbols.types.spell(pin.ty) + &default
    }

    fn spell_pins(&self, inputs: &[Pin], outputs: &[Pin]) -> String {
        let spell = |pin: &Pin| {
            let mark = if pin.role == PinRole::Ref { "ref " } else { "" };
            format!("{mark}{}: {}", pin.name, self.spell_type(pin))
        };
        signature(inputs.iter().map(spell), outputs.iter().map(spell))
    }
}

pub fn pin_kind(side: Side) -> SymbolKind {
    if side == Side::Input { SymbolKind::Input } else { SymbolKind::Output }
}

fn signature(inputs: impl Iterator<Item = String>, outputs: impl Iterator<Item = String>) -> String {
    let inputs = Vec::from_iter(inputs).join(", ");
    let outputs = Vec::from_iter(outputs).join(", ");
    if outputs.is_empty() { format!("({inputs})") } else { format!("({inputs}) -> ({outputs})") }
}
