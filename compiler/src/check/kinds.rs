//! Finds what the `node` field of a node, or a name before a parenthesis, stands for.

use bpvm_vm::bytecode::{ClassId, Id, Type, TypeId};

use super::graph::{Action, Callee, Dispatch, LocalId, Source};
use super::placing::Placing;
use super::scope::{GraphContext, Scope, variable};
use super::standard::intrinsic;
use super::template::Template;
use super::variadic::with_pins;
use crate::declare::builtin::Builtin;
use crate::declare::former::Namespace;
use crate::declare::uses::Referent;

use crate::declare::lifecycle::standard_event;
use crate::declare::lookup::Definition;
use crate::declare::signature::Pin;
use crate::declare::symbols::{Callable, Home, LibraryNode, RoutineId, Symbols};
use crate::diagnostics::{Problem, Problems};
use crate::model::keyword::{KEYWORDS, Keyword, WORDS, called_later, keyword, qualified};
use crate::model::members::StandardMember;
use crate::model::syntax::{Keyed, Node, Text, Word};
use crate::names::loosely_equal;

pub struct KindResolver<'r, 'a> {
    pub symbols: &'r mut Symbols<'a>,
    pub problems: &'r mut Problems,
    pub scope: &'r Scope,
}

impl KindResolver<'_, '_> {
    /// Resolves the `node` field of a node: first as a keyword, and then as a name. Returns `None` for an event whose
    /// declaration was refused.
    pub fn node(&mut self, entry: &Keyed<Node>, text: &Text) -> Result<Option<Template>, Problem> {
        let keyword_problem = match self.keyword_node(entry, text) {
            Some(Ok(template)) => return Ok(template),
            Some(Err(problem)) if problem.is_conclusive() => return Err(problem),
            Some(Err(problem)) => Some(problem),
            None => None,
        };
        let by_name = match qualified(text, text.slice(text)) {
            (Some(class), name) => self.class(class).and_then(|class| self.member(class, name)),
            (None, name) => self.callable(name, Placing::Node(&entry.value)),
        };
        match by_name {
            Ok(template) => {
                if let Some(problem) = keyword_problem {
                    self.problems.dismiss(problem);
                }
                Ok(Some(template))
            }
            Err(problem) if problem.is_conclusive() => Err(problem),
            Err(problem) => {
                let Some(name) = called_later(text) else { return Err(keyword_problem.unwrap_or(problem)) };
                for problem in keyword_problem.into_iter().chain([problem]) {
                    self.problems.dismiss(problem);
                }
                self.call_later(text, name).map(Some)
            }
        }
    }

    fn call_later(&mut self, text: &Text, name: Word) -> Result<Template, Problem> {
        let (class, name) = self.split(text, name)?;
        let id = self.any_routine(class.map_or_else(|| self.scope.class(name), Ok)?, name)?;
        let Some(method) = self.symbols.routines[id].method.filter(|_| self.symbols.host_node(id).is_none()) else {
            let message = format!("`{}` is a method of the host, so it cannot be called later", name.text);
            return Err(Problem::new(name.span, message).help("call it from a `CustomEvent`, and call that later"));
        };
        Ok(Template::call_later(self.symbols, id, method, class))
    }

    /// Reads the `node` field as a keyword and what follows it. Returns `None` if it starts with no keyword.
    fn keyword_node(&mut self, entry: &Keyed<Node>, text: &Text) -> Option<Result<Option<Template>, Problem>> {
        Some(match keyword(text) {
            Some((keyword @ (Keyword::Event | Keyword::CustomEvent), name)) => self.event(keyword, name, entry),
            Some((keyword, name)) => self.keyword(keyword, text, name, &entry.value).map(Some),
            None => {
                let word = WORDS.iter().find(|word| loosely_equal(word, text))?;
                self.word(word, text.word(), &entry.value).map(Some)
            }
        })
    }

    /// Resolves a name with no class before it, in the blueprint, the program, the host and the library in turn.
    pub fn callable(&mut self, name: Word, placing: Placing) -> Result<Template, Problem> {
        let home = self.scope.home;
        if let Home::Class(class) = home {
            self.symbols.refuse_former_member(class, Namespace::Callables, name)?;
        }
        match self.symbols.look_up_callable(home, name, matches!(placing, Placing::Call { .. }))? {
            Some(Definition::Callable(callable)) => {
                self.symbols.uses.note(name, Referent::Callable(callable));
                self.place(callable, name, placing)
            }
            Some(Definition::Type(ty, _)) => {
                self.symbols.uses.note(name, Referent::Type(ty));
                Ok(Template::make(self.symbols, ty))
            }
            None if let Some(template) = self.standard(name) => Ok(template),
            None => self
                .of_enum(name, placing)?
                .ok_or_else(|| self.symbols.unless_inherited(home, self.unknown(name, placing))),
        }
    }

    /// The standard member with this name, in the outermost layer of all. One of a class has a `Target`.
    fn standard(&mut self, name: Word) -> Option<Template> {
        if self.scope.home == Home::Library
            && let Some(template) = intrinsic(self.symbols, name.text)
        {
            return Some(template);
        }
        let member = self.symbols.standard_node(self.scope.own_class(self.symbols), name.text, self.scope.access())?;
        Some(self.place_standard(member, name))
    }

    fn place_standard(&mut self, member: &'static StandardMember, name: Word) -> Template {
        let callable = self.symbols.declare_node(member);
        self.symbols.uses.note(name, Referent::Callable(callable));
        Template::standard(self.symbols, callable, member.class)
    }

    /// An event or function of an object.
    pub fn member(&mut self, class: ClassId, name: Word) -> Result<Template, Problem> {
        self.symbols.refuse_former_member(class, Namespace::Callables, name)?;
        if let Some(member) = self.symbols.standard_method(class, name.text, self.scope.access()) {
            return Ok(self.place_standard(member, name));
        }
        let id = self.routine(class, name)?;
        Ok(Template::call(self.symbols, id, Some(class), self.symbols.routines[id].pure))
    }

    /// A built-in node by its exact name, whatever the program's own names hide.
    pub fn builtin(&mut self, name: Word, placing: Placing) -> Result<Template, Problem> {
        let callable = *self.symbols.library.nodes.exact(name.text).expect("the node is built in");
        self.place(callable, name, placing)
    }

    fn place(&mut self, callable: Callable, name: Word, placing: Placing) -> Result<Template, Problem> {
        self.symbols.require_callable(callable, self.scope.home, name.span)?;
        let (action, signature) = match callable {
            Callable::Routine(id) => return Ok(Template::call(self.symbols, id, None, self.symbols.routines[id].pure)),
            Callable::Macro(id) => (Action::Macro { id, body: None }, self.symbols.macros[id].signature.clone()),
            Callable::Library(index) => match self.symbols.library_node(index) {
                (LibraryNode::Macro(id), signature) => (Action::Macro { id, body: None }, signature),
                (LibraryNode::Catalog(index), signature) => (Action::Catalog(index), signature),
                (LibraryNode::Builtin(node), signature) => match node.builtin {
                    Builtin::Flow(flow) => (Action::Flow(flow), signature),
                    Builtin::Value(computation) => (Action::Compute(computation), signature),
                },
            },
        };
        with_pins(Template::new(action, signature), name, placing)
    }

    pub fn routine(&self, class: ClassId, name: Word) -> Result<RoutineId, Problem> {
        let member = self.symbols.expect_member(class, name)?;
        self.symbols.uses.note(name, Referent::Callable(member));
        self.symbols.require_callable(member, self.scope.home, name.span)?;
        match member {
            Callable::Routine(id) => Ok(id),
            _ => {
                let problem = Problem::new(name.span, format!("`{}` is a macro, not an event or function", name.text));
                Err(problem.help("a blueprint's macro is placed by its name alone, in that blueprint or a child"))
            }
        }
    }

    /// Resolves the name after `Event` or `Parent`.
    fn overridable(&self, class: ClassId, name: Word) -> Result<RoutineId, Problem> {
        self.routine(class, name).or_else(|problem| match standard_event(name.text) {
            Some(text) => self.routine(class, Word { text, ..name }).map_err(|_| problem),
            None => Err(problem),
        })
    }

    /// The error for a name that stands for nothing.
    fn unknown(&self, name: Word, placing: Placing) -> Problem {
        let what = if matches!(placing, Placing::Call { .. }) { "pure node, function or struct" } else { "node" };
        let problem = Problem::new(name.span, format!("there is no {what} named `{}`", name.text));
        let mut owners = self
            .symbols
            .classes
            .iter()
            .filter(|(_, class)| matches!(class.callables.exact(name.text), Some(Callable::Routine(_))));
        if let Some((owner, _)) = owners.next() {
            let owner = self.symbols.class_name(owner);
            return problem.help(format!("`{owner}` has one; call it as `{owner}.{}`, on a target", name.text));
        } else if let Some((keyword, _)) = KEYWORDS.iter().find(|(keyword, _)| loosely_equal(keyword, name.text)) {
            return problem.help(format!("`{keyword}` needs a name after it"));
        } else if loosely_equal("CallLater", name.text) {
            return problem.help("`CallLater` needs the name of an event after it");
        }
        let mut others: Vec<String> = WORDS.map(String::from).to_vec();
        match (placing, name.text.split_once(' ')) {
            (Placing::Call { .. }, _) => {
                others = self.symbols.structs.keys().map(|&ty| self.symbols.types.spell(ty)).collect()
            }
            (_, Some((_, rest))) => others.extend(KEYWORDS.iter().map(|(keyword, _)| format!("{keyword} {rest}"))),
            (_, None) => {}
        }
        problem
            .suggest(name.text, others.iter().map(String::as_str).chain(self.symbols.callable_names(self.scope.home)))
    }

    /// Resolves one of the keywords that take no name.
    fn word(&mut self, word: &str, written: Word, node: &Node) -> Result<Template, Problem> {
        let misplaced = |place| Problem::new(written.span, format!("`{word}` belongs in {place}"));
        match (word, &self.scope.context) {
            ("Comment", _) => Ok(Template::nothing()),
            ("Assign" | "Switch", _) => self.builtin(Word { text: word, ..written }, Placing::Node(node)),
            ("Entry", GraphContext::Function { inputs, .. }) => Ok(entry(inputs)),
            ("Return", GraphContext::Function { outputs, .. }) => Ok(Template::end(Action::Return, &["In"], outputs)),
            ("Entry" | "Return", _) => Err(misplaced("a function")),
            (_, &GraphContext::Macro { id, params }) => {
                let signature = self.symbols.macros[id].signature.clone();
                Ok(if word == "Inputs" {
                    let pins = self.symbols.fill_pins(&signature.form().inputs, params);
                    Template::start(Action::Inputs, signature.exec_inputs.names(), pins, Source::Input)
                } else {
                    let pins = self.symbols.fill_pins(&signature.form().outputs, params);
                    Template::end(Action::Outputs, &signature.exec_outputs.names().collect::<Vec<_>>(), &pins)
                })
            }
            _ => Err(misplaced("a macro")),
        }
    }

    fn event(&mut self, keyword: Keyword, name: Word, entry: &Keyed<Node>) -> Result<Option<Template>, Problem> {
        let (GraphContext::Events, Home::Class(class)) = (&self.scope.context, self.scope.home) else {
            return Err(Problem::new(name.span, "an event belongs in the `graph` of a blueprint"));
        };
        if let Some(&id) = self.symbols.events.get(&entry.key.span) {
            return Ok(Some(Template::event(self.symbols, id)));
        } else if keyword == Keyword::Event {
            let id = self.overridable(class, name).map_err(|problem| match self.overridable(ClassId::ACTOR, name) {
                Ok(_) => problem.help("only an actor has this event"),
                Err(_) => problem.help(format!("`CustomEvent {}` declares a new event", name.text)),
            })?;
            if entry.value.disabled && self.symbols.routines[id].method.is_some() {
                return Ok(Some(Template { action: Action::Nothing, ..Template::event(self.symbols, id) }));
            } else if entry.value.disabled {
                return Err(Problem::new(name.span, format!("`{}` is a method of the host, not an event", name.text)));
            }
        }
        Ok(None)
    }

    fn keyword(&mut self, keyword: Keyword, text: &Text, name: Word, node: &Node) -> Result<Template, Problem> {
        let home = self.scope.home;
        let structure = |ty, kind: &Type| (matches!(kind, Type::Struct { .. }) && ty != TypeId::TEXT).then_some(ty);
        let dispatch = match keyword {
            Keyword::Make => {
                return Ok(Template::make(self.symbols, self.symbols.expect_type(home, name, "struct", structure)?));
            }
            Keyword::Break => {
                return Ok(Template::split(self.symbols, self.symbols.expect_type(home, name, "struct", structure)?));
            }
            Keyword::Cast => return Ok(Template::cast(self.symbols, self.symbols.expect_class(home, name)?)),
            Keyword::Spawn | Keyword::Construct | Keyword::AddComponent => return self.create(keyword, name, node),
            Keyword::Parent => return self.parent(name),
            Keyword::Get | Keyword::Set => return self.variable(text, name, keyword == Keyword::Set, node),
            Keyword::Bind => Some(Dispatch::Bind),
            Keyword::Unbind => Some(Dispatch::Unbind),
            Keyword::UnbindAll => Some(Dispatch::UnbindAll),
            Keyword::Call => Some(Dispatch::Call),
            Keyword::WaitFor => Some(Dispatch::WaitFor),
            Keyword::CreateEvent | Keyword::Event | Keyword::CustomEvent => None,
        };
        let (class, name) = self.split(text, name)?;
        let owner = class.map_or_else(|| self.scope.class(name), Ok)?;
        Ok(match dispatch {
            Some(dispatch) => {
                let field = self.symbols.use_field(owner, name, true, self.scope.access())?;
                Template::dispatcher(self.symbols, dispatch, field, class)
            }
            None => {
                let routine = self.bindable(owner, name)?;
                Template::create_event(self.symbols, routine, class)
            }
        })
    }

    /// An event or function of the class, or else a standard function.
    fn any_routine(&mut self, class: ClassId, name: Word) -> Result<RoutineId, Problem> {
        self.symbols.refuse_former_member(class, Namespace::Callables, name)?;
        if let Some(member) = self.symbols.standard_method(class, name.text, self.scope.access())
            && let Callable::Routine(id) = self.symbols.declare_node(member)
        {
            self.symbols.uses.note(name, Referent::Callable(Callable::Routine(id)));
            return Ok(id);
        }
        self.routine(class, name)
    }

    /// An event or function that a delegate can name.
    fn bindable(&mut self, class: ClassId, name: Word) -> Result<RoutineId, Problem> {
        let id = self.any_routine(class, name)?;
        if self.symbols.host_node(id).is_some() {
            let problem =
                Problem::new(name.span, format!("`{}` is a method of the host, so no delegate can name it", name.text));
            return Err(problem.help("call it from a `CustomEvent`, and use that"));
        }
        Ok(id)
    }

    fn split<'t>(&self, text: &Text, name: Word<'t>) -> Result<(Option<ClassId>, Word<'t>), Problem> {
        let (class, name) = qualified(text, name);
        Ok((class.map(|class| self.class(class)).transpose()?, name))
    }

    /// Resolves the class before the dot in a `node` field.
    fn class(&self, name: Word) -> Result<ClassId, Problem> {
        self.symbols.expect_class(self.scope.home, name).map_err(|problem| {
            let Some(variable) = self.scope.exact(self.symbols, name.text) else { return problem };
            let problem = Problem::new(name.span, format!("`{}` is a variable, and a class belongs here", name.text));
            problem.help(match self.symbols.types[variable.ty] {
                Type::Object(class) => {
                    format!("write `{}` here, and wire `{}` to `Target`", self.symbols.class_name(class), name.text)
                }
                _ => "a wire reads a part of a variable, and `Assign` writes one".to_owned(),
            })
        })
    }

    fn variable(&mut self, text: &Text, name: Word, write: bool, node: &Node) -> Result<Template, Problem> {
        let (class, name) = self.split(text, name)?;
        let place = match class {
            // `Set Owner` may be a loose spelling of the graph's own `SetOwner`, which no standard variable may hide.
            None if matches!(self.symbols.look_up_callable(self.scope.home, text.word(), false), Ok(Some(_))) => {
                self.scope.expect_own(self.symbols, name)?
            }
            None => self.scope.expect(self.symbols, name)?,
            Some(class) => {
                let field = self.symbols.use_field(class, name, false, self.scope.access())?;
                let class_type = self.symbols.types.object(class);
                let on_self = node.pins().all(|pin| write && loosely_equal(pin, "Value"))
                    && self.scope.this.is_some_and(|this| self.symbols.types.converts(this, class_type));
                // Self's own variable needs no handle, and so can still be reached after Self has been destroyed.
                match variable(self.symbols, field).filter(|_| on_self) {
                    Some(place) => place,
                    None => return Ok(Template::member(self.symbols, class, field, write)),
                }
            }
        };
        self.scope.note_place(self.symbols, name, &place);
        Ok(if write { Template::set(place) } else { Template::get(place) })
    }

    fn parent(&mut self, name: Word) -> Result<Template, Problem> {
        let Home::Class(class) = self.scope.home else {
            return Err(Problem::new(name.span, "`Parent` belongs in a blueprint"));
        };
        let code = &self.symbols.types.code;
        let inherited = self.overridable(code.classes[class].parent.unwrap_or(ClassId::OBJECT), name);
        let (id, function) = match inherited {
            Ok(id) if self.symbols.is_abstract(id) => {
                let problem =
                    Problem::new(name.span, format!("`{}` is abstract, so the parent has no body for it", name.text));
                return Err(problem.also(self.symbols.routines[id].span, "declared here"));
            }
            Ok(id) => (id, self.symbols.routines[id].function),
            Err(problem) => {
                let mut interfaces = code.classes[class].interfaces.iter();
                let found = interfaces.find_map(|&each| self.symbols.classes[each].callables.find(name.text).one());
                let Some(&Callable::Routine(prototype)) = found else { return Err(problem) };
                self.symbols.uses.note(name, Referent::Callable(Callable::Routine(prototype)));
                self.problems.dismiss(problem);
                (prototype, None)
            }
        };
        let mut template = Template::call(self.symbols, id, None, self.symbols.routines[id].pure);
        if let Action::Call(callee) = &mut template.action {
            *callee = function.map_or(Callee::Nothing, Callee::Function);
        }
        Ok(template)
    }
}

/// The template of a function's `Entry`.
pub fn entry(inputs: &[Pin]) -> Template {
    Template::start(Action::Entry, ["Then"].into_iter(), inputs.to_vec(), |index| Source::Local(LocalId::at(index)))
}
