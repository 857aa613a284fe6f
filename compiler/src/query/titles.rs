//! Queries about titles, which are what the `node` field of a node says.

use std::rc::Rc;

use bpvm_vm::bytecode::{ClassId, Type, TypeId};

use super::Query;
use super::item::{Item, ItemKind};
use crate::check::hooks;
use crate::check::machines::STATE_EVENTS;
use crate::check::placing::Placing;
use crate::declare::lookup::Definition;
use crate::declare::signature::Signature;
use crate::declare::symbols::{Callable, RoutineKind};
use crate::help::keyword_help;
use crate::model::keyword::{Keyword, WORDS, called_later, keyword, qualified};
use crate::model::members::{self, Access, MemberKind};
use crate::model::syntax::{Keyed, Node, Text, Word};
use crate::names::folded;

/// The keyword of a loop over an enum, which the checker tries only if the title means nothing else.
const FOR_EACH: &str = "ForEach ";

/// What the name in a title has to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wanted {
    /// It has no keyword.
    Callable,
    Event,
    Routine,
    Variable,
    Dispatcher,
    Class,
    Struct,
    StructOrEnum,
    Enum,
    NewName,
}

impl Query<'_, '_> {
    /// The names that may follow the keyword and the class that `typed` has, if any. Also gives where in `typed` they start.
    pub fn titles(&mut self, typed: &str) -> (usize, Vec<Item>) {
        // A keyword is one only if a name follows it.
        let text = self.written(&format!("{typed}_"));
        let (wanted, class, name) = split(&text);
        let start = text.len() - name.text.len();
        let head = &typed[..start];
        self.narrow_to(&typed[start..]);
        let class = class.map(|class| self.builder.symbols.expect_class(self.builder.scope.home, class).ok());
        let Some(class) = class.map_or(Some(None), |found| found.map(Some)) else { return (start, Vec::new()) };
        let mut items =
            self.resolve_all(self.candidates(wanted, class), |query, name| query.title(&format!("{head}{name}")));
        if class.is_none() && wanted == Wanted::Callable {
            items.extend(self.keyword_titles());
        }
        if class.is_none()
            && matches!(wanted, Wanted::Callable | Wanted::Routine | Wanted::Variable | Wanted::Dispatcher)
        {
            let classes = self.type_names(|ty| matches!(ty, Type::Object(_)));
            let qualifiers = self.resolve_all(classes, Self::type_named);
            items.extend(qualifiers.into_iter().map(|class| Item { name: format!("{}.", class.name), ..class }));
        }
        (start, items)
    }

    /// What a node with this title is, with its pins.
    pub fn title(&mut self, title: &str) -> Option<Item> {
        let text = self.written(title);
        let (wanted, class, name) = split(&text);
        let home = self.builder.scope.home;
        let class = class.and_then(|class| self.builder.symbols.expect_class(home, class).ok());
        if wanted == Wanted::Callable
            && !WORDS.contains(&title)
            && let Some(item) = self.call_in(class, name.text, false)
        {
            return Some(Item { name: title.to_owned(), ..item });
        }
        if wanted == Wanted::Event && self.state.is_some() && STATE_EVENTS.contains(&name.text) {
            let help = "A state begins with `Event Enter`, and ends with `Event Exit`.".to_owned();
            return Some(Item { help, ..Item::new(title, ItemKind::Event) });
        }
        // The checker gives an event that no graph declares its pins only if the node is disabled.
        let entry = Keyed { key: text.clone(), value: Node { disabled: true, ..Node::default() } };
        let template = self.builder.resolver().node(&entry, &text).ok()??;
        let owner = class.or(home.class());
        let (kind, help) = match wanted {
            Wanted::Variable | Wanted::Dispatcher => {
                let is_dispatcher = wanted == Wanted::Dispatcher;
                let field = owner
                    .and_then(|class| self.builder.symbols.use_field(class, name, is_dispatcher, Access::Public).ok());
                let kind = if is_dispatcher { ItemKind::Dispatcher } else { ItemKind::Variable };
                if field.is_some_and(|field| !self.may_use(field)) {
                    return None;
                }
                (kind, field.map(|field| self.help_of_field(field)))
            }
            Wanted::Event | Wanted::Routine | Wanted::NewName => {
                (ItemKind::Event, self.callable(owner, name).map(|callable| self.help_of_callable(callable)))
            }
            Wanted::Callable => (ItemKind::Keyword, None),
            _ => self.type_named(name.text).map_or((ItemKind::Type, None), |ty| (ty.kind, Some(ty.help))),
        };
        let first_word = title.split_whitespace().next();
        let of_keyword = || keyword_help().find(|node| node.name.split(' ').next() == first_word).map(|node| node.help);
        let help = help.filter(|help| !help.is_empty()).or_else(of_keyword).unwrap_or_default();
        Some(Item { help, ..self.with_pins(title, kind, &template.signature) })
    }

    /// The events that a transition may be tested at.
    pub fn events(&mut self) -> Vec<Item> {
        let mut events = self.titles("Event ").1;
        events.retain(|event| !STATE_EVENTS.contains(&&*event.name));
        events
    }

    /// The variables that a new object of this type can be given values for.
    pub fn variables_of(&mut self, object: TypeId) -> Vec<Item> {
        let Some(id) = self.class_of(object) else { return Vec::new() };
        let initial = members::all()
            .iter()
            .filter(|member| member.access == Access::Initial)
            .map(|member| member.name().to_owned());
        self.resolve_all(self.field_names(id, false).into_iter().chain(initial), |query, name| {
            query.variable_of(object, name)
        })
    }

    /// One of [`Query::variables_of`].
    pub fn variable_of(&mut self, object: TypeId, name: &str) -> Option<Item> {
        let (class, name) = (self.class_of(object)?, self.written(name));
        let symbols = &mut *self.builder.symbols;

        let field = symbols.use_field(class, name.word(), false, Access::Initial).ok()?;
        let ty = symbols.is_set_on_creation(field).then_some(symbols.fields[field].pin.ty)?;
        Some(Item { help: self.help_of_field(field), ..self.value(&name, ItemKind::Variable, ty) })
    }

    /// The event, function, macro or node with this name. In an expression, it must be pure and have an output.
    pub(super) fn call_in(&mut self, class: Option<ClassId>, name: &str, in_expression: bool) -> Option<Item> {
        let text = self.written(name);
        let callable = self.callable(class, text.word())?;
        let signature = self.signature(class, name)?;
        if in_expression && (!signature.is_pure() || signature.outputs.is_empty()) {
            return None;
        }
        let kind = match callable {
            Callable::Macro(_) => ItemKind::Macro,
            Callable::Routine(id) if matches!(self.builder.symbols.routines[id].kind, RoutineKind::Event) => {
                ItemKind::Event
            }
            _ => ItemKind::Function,
        };
        Some(Item { help: self.help_of_callable(callable), ..self.with_pins(name, kind, &signature) })
    }

    /// The pins of what a call by this name places, or of the struct that it makes.
    pub(super) fn signature(&mut self, class: Option<ClassId>, name: &str) -> Option<Rc<Signature>> {
        let text = self.written(name);
        let name = text.word();
        let template = match (class, self.callable(class, name)) {
            // Some of these have no pins until a placing names them, so their declarations say more.
            (_, Some(Callable::Library(index))) => return Some(self.builder.symbols.library_node(index).1),
            (Some(class), _) => self.builder.resolver().member(class, name),
            (None, _) => self.builder.resolver().callable(name, Placing::Call { count: 0, written: &[] }),
        };
        Some(template.ok()?.signature)
    }

    /// The names of the events, functions, macros and nodes that the graph sees, or that the class has.
    pub(super) fn callable_names(&self, class: Option<ClassId>) -> Vec<String> {
        let symbols = &*self.builder.symbols;
        let Some(class) = class else {
            return symbols.callable_names(self.builder.scope.home).map(str::to_owned).collect();
        };
        let own = symbols.lineage(class).flat_map(|class| class.callables.names()).map(str::to_owned);
        own.chain(self.standard_names(class, |kind| matches!(kind, MemberKind::Function(_) | MemberKind::Macro(_))))
            .collect()
    }

    /// The names of the variables that the class has, or else of its dispatchers.
    pub(super) fn field_names(&self, class: ClassId, dispatchers: bool) -> Vec<String> {
        let symbols = &*self.builder.symbols;
        let own = symbols.lineage(class).flat_map(|class| class.fields.iter());
        let own = own.filter(|&(_, &field)| symbols.fields[field].params.is_some() == dispatchers);
        let standard = self.standard_names(class, |kind| match kind {
            MemberKind::Variable(_) => !dispatchers,
            MemberKind::Dispatcher(_) => dispatchers,
            MemberKind::Function(_) | MemberKind::Macro(_) => false,
        });
        own.map(|(name, _)| name.to_string()).chain(standard).collect()
    }

    fn standard_names(&self, class: ClassId, is_wanted: impl Fn(&MemberKind) -> bool) -> Vec<String> {
        let code = &self.builder.symbols.types.code;
        let had = members::all().iter().filter(|member| member.class.is_some_and(|own| code.descends(class, own)));
        let offered = had.filter(|member| member.access == Access::Public && is_wanted(&member.kind));
        offered.map(|member| member.name().to_owned()).collect()
    }

    fn callable(&mut self, class: Option<ClassId>, name: Word) -> Option<Callable> {
        let (symbols, scope) = (&mut *self.builder.symbols, &self.builder.scope);
        let standard = match class {
            Some(class) => match symbols.standard_method(class, name.text, scope.access()) {
                None => return symbols.expect_member(class, name).ok(),
                member => member,
            },
            None => match symbols.look_up_callable(scope.home, name, false).ok()? {
                Some(Definition::Callable(callable)) => return Some(callable),
                _ => symbols.standard_node(scope.own_class(symbols), name.text, scope.access()),
            },
        };
        Some(symbols.declare_node(standard?))
    }

    fn candidates(&self, wanted: Wanted, class: Option<ClassId>) -> Vec<String> {
        let (symbols, scope) = (&*self.builder.symbols, &self.builder.scope);
        match (wanted, class.or(scope.home.class())) {
            (Wanted::Callable, _) if class.is_none() => {
                [self.callable_names(None), WORDS.map(String::from).into()].concat()
            }
            (Wanted::Callable | Wanted::Routine, Some(owner)) => self.callable_names(Some(owner)),
            (Wanted::Event, Some(owner)) => self.event_names(owner),
            (Wanted::Variable, owner) if class.is_none() => {
                let standard = owner.into_iter().flat_map(|owner| self.field_names(owner, false));
                scope.names(symbols).map(str::to_owned).chain(standard).collect()
            }
            (Wanted::Variable | Wanted::Dispatcher, Some(owner)) => {
                self.field_names(owner, wanted == Wanted::Dispatcher)
            }
            (Wanted::Class, _) => self.type_names(|ty| matches!(ty, Type::Object(_))),
            (Wanted::Struct, _) => self.type_names(|ty| matches!(ty, Type::Struct { .. })),
            (Wanted::StructOrEnum, _) => self.type_names(|ty| matches!(ty, Type::Struct { .. } | Type::Enum { .. })),
            (Wanted::Enum, _) => self.type_names(|ty| matches!(ty, Type::Enum { .. })),
            _ => Vec::new(),
        }
    }

    /// The class's events. An event graph is offered only those that it has no node for, but for the one being typed.
    fn event_names(&self, class: ClassId) -> Vec<String> {
        let symbols = &*self.builder.symbols;
        let own = &symbols.classes[class];
        let is_free = |name: &str| {
            let Ok(id) = hooks::event(symbols, class, Text::supplied(name).word()) else { return false };
            let has_node = own.callables.exact(name).is_some() && symbols.events.values().any(|&each| each == id);
            self.state.is_some() || !has_node || folded(name) == self.typed
        };
        let names = symbols.lineage(class).flat_map(|class| class.callables.names());
        let of_state = STATE_EVENTS.into_iter().filter(|_| self.state.is_some());
        names.filter(|name| is_free(name)).chain(of_state).map(str::to_owned).collect()
    }

    /// Each keyword that takes a name, and the whole titles that a graph most often needs.
    fn keyword_titles(&mut self) -> Vec<Item> {
        let with_name = keyword_help().filter_map(|node| {
            let (keyword, _) = node.name.split_once(' ')?;
            Some(Item { help: node.help.clone(), ..Item::new(&format!("{keyword} "), ItemKind::Keyword) })
        });
        let mut items: Vec<_> = with_name.collect();

        for (head, wanted) in [("Event", Wanted::Event), ("Get", Wanted::Variable), ("Set", Wanted::Variable)] {
            let titles = self.candidates(wanted, None).into_iter().map(|name| format!("{head} {name}"));
            items.extend(self.resolve_all(titles, Self::title));
        }
        items
    }
}

/// What a title's keyword asks for, the class that it names, and the name at its end.
fn split(text: &Text) -> (Wanted, Option<Word<'_>>, Word<'_>) {
    let (wanted, rest) = match (keyword(text), called_later(text), text.strip_prefix(FOR_EACH)) {
        (Some((keyword, rest)), ..) => (wanted_by(keyword), rest),
        (_, Some(rest), _) => (Wanted::Routine, rest),
        (.., Some(rest)) => (Wanted::Enum, text.slice(rest)),
        _ => (Wanted::Callable, text.slice(text)),
    };
    let (class, name) = qualified(text, rest);
    (wanted, class, name)
}

fn wanted_by(keyword: Keyword) -> Wanted {
    match keyword {
        Keyword::Event => Wanted::Event,
        Keyword::CustomEvent => Wanted::NewName,
        Keyword::Parent | Keyword::CreateEvent => Wanted::Routine,
        Keyword::Get | Keyword::Set => Wanted::Variable,
        Keyword::Make => Wanted::StructOrEnum,
        Keyword::Break => Wanted::Struct,
        Keyword::Cast | Keyword::Spawn | Keyword::Construct | Keyword::AddComponent => Wanted::Class,
        Keyword::Bind | Keyword::Unbind | Keyword::UnbindAll | Keyword::Call | Keyword::WaitFor => Wanted::Dispatcher,
    }
}
