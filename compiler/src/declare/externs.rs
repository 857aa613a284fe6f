//! Declares the host's layer of names, which lies between the program's and the library's.

use std::ops::Range;

use bpvm_vm::bytecode::{ClassId, Id, Type, TypeId};
use foldhash::{HashMap, HashSet};

use super::members::Members;
use super::merge::{Conflict, Merged, MergedClass};
use super::pins::{Declares, pins, written_type};
use super::signature::Pin;
use super::symbols::{Callable, Field, Home, Routine, RoutineId, RoutineKind, Symbols};
use super::types::UNKNOWN;
use super::{Declarer, routines};
use crate::diagnostics::{FileId, Problem, Span};
use crate::model::require_identifier;
use crate::model::syntax::{self, Entry, HostNode, Text};
use crate::names::Names;

/// What the `externs` of a program declare, besides the members of classes.
#[derive(Default)]
pub struct HostLayer {
    pub types: Names<(TypeId, Span)>,
    pub nodes: Names<Callable>,
    /// Where the defaults are written that see the host's names but not the program's.
    pub defaults: HashSet<Span>,
    pub conflicts: Vec<Conflict>,
    /// By the name in the declaration that is kept, the other files that declare the same extern.
    pub redeclarations: HashMap<Span, Vec<FileId>>,
    routines: Range<usize>,
}

/// A variable that the host keeps.
#[derive(Clone, Copy)]
pub struct Property<'a> {
    pub class: ClassId,
    pub syntax: &'a syntax::Property,
}

impl HostLayer {
    pub fn declares(&self, callable: Callable) -> bool {
        matches!(callable, Callable::Routine(id) if self.routines.contains(&id.index()))
    }
}

impl<'a> Symbols<'a> {
    /// The declaration of a node or method of the host.
    pub fn host_node(&self, id: RoutineId) -> Option<&'a HostNode> {
        if let RoutineKind::Host(node) = self.routines[id].kind { Some(node) } else { None }
    }
}

impl<'a> Declarer<'_, 'a> {
    /// Declares all but the properties, and gives the classes.
    pub(super) fn externs<'m>(&mut self, externs: &'m Merged<'a>) -> Vec<(ClassId, &'m MergedClass<'a>)> {
        let first = self.symbols.routines.len();
        self.enums(externs.enums.iter().copied());
        for name in &externs.handles {
            let ty = self.symbols.types.code.types.intern(Type::Handle { name: name.to_string() });
            self.name_type(name, ty);
        }
        let structs = self.name_structs(externs.structs.iter().copied());
        let interfaces: Vec<_> = externs.interfaces.iter().map(|(name, _)| self.add_class(name, true)).collect();
        let lineages: Vec<_> = externs.classes.iter().map(|class| (class.name, class.parent)).collect();
        let classes: Vec<_> =
            self.name_classes(&lineages).into_iter().map(|(id, index)| (id, &externs.classes[index])).collect();
        self.define_structs(&structs);
        for (id, (_, functions)) in interfaces.into_iter().zip(&externs.interfaces) {
            self.define_interface(id, functions.iter().copied());
        }
        externs.events.iter().for_each(|event| self.host_event(ClassId::ACTOR, event));
        externs.nodes.iter().for_each(|node| self.host_node(Home::Host, node));
        for &(id, class) in &classes {
            self.inherit(id, class.name, class.parent, &[]);
            for pin in pins(&mut self.symbols, self.problems, Home::Host, Declares::Values, &class.variables) {
                Members { symbols: &mut self.symbols, problems: self.problems, class: id }.field(pin, None);
            }
            class.events.iter().for_each(|event| self.host_event(id, event));
            class.methods.iter().for_each(|method| self.host_node(Home::Class(id), method));
        }
        self.symbols.host.routines = first..self.symbols.routines.len();
        classes
    }

    /// An instance stores no property, so their ids come after those of all the fields that it does store.
    pub(super) fn properties(&mut self, class: ClassId, declared: &MergedClass<'a>) {
        for &Entry { key, value } in &declared.properties {
            require_identifier(key.word(), self.problems);
            let ty = match &value.r#type {
                _ if self.problems.is_full() => UNKNOWN,
                Some(written) => written_type(&mut self.symbols, self.problems, Home::Host, written),
                None => {
                    let problem = Problem::new(key.span, format!("the property `{}` has no `type`", &**key));
                    self.problems.report(problem.help("write it like `(type: \"Float\")`"));
                    UNKNOWN
                }
            };
            if let Some(&first) = self.symbols.lineage(class).find_map(|class| class.fields.exact(key)) {
                self.problems.report(Problem::declared_twice(key, key.span, self.symbols.fields[first].pin.span));
                continue;
            }
            let (pin, property) = (Pin { span: key.span, ..Pin::new(&**key, ty) }, Property { class, syntax: value });
            let id = self.symbols.fields.push(Field { pin, params: None, property: Some(property) });
            self.symbols.classes[class].fields.set(key, id);
        }
    }

    fn host_event(&mut self, class: ClassId, Entry { key, value }: &Entry<Vec<Text>>) {
        let routine = routines::event(&mut self.symbols, self.problems, Home::Host, key.word(), value);
        let id = self.add_bodiless(class, routine);
        self.name_extern(Home::Class(class), key, id);
    }

    fn host_node(&mut self, home: Home, Entry { key, value: node }: &'a Entry<HostNode>) {
        let shape = (node.pure, &[][..], &node.outputs[..]);
        let routine =
            routines::routine(&mut self.symbols, self.problems, Home::Host, key, RoutineKind::Host(node), shape);
        let inputs = pins(&mut self.symbols, self.problems, Home::Host, Declares::HostInputs, &node.inputs);
        self.distinct_names(&node.exits);
        if node.pure && (node.latent || !node.exits.is_empty()) {
            let what = if node.latent { "be `latent`" } else { "have `exits`" };
            self.problems.report(Problem::new(key.span, format!("`{}` is `pure`, so it cannot {what}", &**key)));
        }
        let id = self.symbols.routines.push(Routine { home, inputs, ..routine });
        self.name_extern(home, key, id);
    }

    /// A node may not share its name with an event of every actor, which would hide it from them all.
    fn name_extern(&mut self, home: Home, name: &Text, id: RoutineId) {
        let class = home.class().unwrap_or(ClassId::ACTOR);
        if let Some(&first) = self.symbols.lineage(class).find_map(|class| class.callables.exact(name)) {
            self.problems.report(Problem::declared_twice(name, name.span, self.symbols.span_of(first)));
        } else if home == Home::Host {
            self.symbols.host.nodes.set(name, Callable::Routine(id));
        } else {
            self.symbols.classes[class].callables.set(name, Callable::Routine(id));
        }
    }
}
