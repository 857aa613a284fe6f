//! Declares the host's layer of names, which lies between the program's and the library's.

use bpvm_vm::bytecode::{ClassId, Type};

use super::declarer::Declarer;
use super::members::Members;
use super::merge::{Merged, MergedClass};
use super::pins::{DeclarationKind, pins, written_type};
use super::routines::{self, Header};
use super::signature::Pin;
use super::symbols::{Callable, Field, Home, Property, Routine, RoutineId, RoutineKind};
use super::types::UNKNOWN;
use crate::diagnostics::Problem;
use crate::model::require_identifier;
use crate::model::syntax::{HostNode, Keyed, Text};

impl<'a> Declarer<'_, 'a> {
    /// Declares every extern except the properties, and returns the host's classes for [`Self::properties`].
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
        for event in &externs.events {
            self.host_event(ClassId::ACTOR, event);
        }
        for node in &externs.nodes {
            self.host_node(Home::Host, node);
        }
        for &(id, class) in &classes {
            self.inherit(id, class.name, class.parent, &[]);
            for pin in pins(&mut self.symbols, self.problems, Home::Host, DeclarationKind::Values, &class.variables) {
                Members { symbols: &mut self.symbols, problems: self.problems, class: id }.field(pin, None);
            }
            for event in &class.events {
                self.host_event(id, event);
            }
            for method in &class.methods {
                self.host_node(Home::Class(id), method);
            }
        }
        self.symbols.host.routines = first..self.symbols.routines.len();
        classes
    }

    /// Declares the properties of a host's class. This runs last, so that a blueprint's own variable may hide one.
    pub(super) fn properties(&mut self, class: ClassId, declared: &MergedClass<'a>) {
        for &Keyed { key, value } in &declared.properties {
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
            let pin = Pin { span: key.span, ..Pin::new(&**key, ty) };
            let property = Property { class, syntax: value };
            let id = self.symbols.fields.push(Field { pin, params: None, property: Some(property) });
            self.symbols.classes[class].fields.set(key, id);
        }
    }

    fn host_event(&mut self, class: ClassId, Keyed { key, value }: &Keyed<Vec<Text>>) {
        let routine = routines::event(&mut self.symbols, self.problems, Home::Host, key.word(), value);
        let id = self.add_bodiless(class, routine);
        self.name_extern(Home::Class(class), key, id);
    }

    fn host_node(&mut self, home: Home, Keyed { key, value: node }: &'a Keyed<HostNode>) {
        // The inputs follow other rules than a function's, so they are resolved apart.
        let header = Header { name: key, pure: node.pure, inputs: &[], outputs: &node.outputs };
        let routine = routines::routine(&mut self.symbols, self.problems, Home::Host, RoutineKind::Host(node), header);
        let kind = if node.latent { DeclarationKind::LatentInputs } else { DeclarationKind::HostInputs };
        let inputs = pins(&mut self.symbols, self.problems, Home::Host, kind, &node.inputs);
        self.distinct_names(&node.exits);
        if node.pure && (node.latent || !node.exits.is_empty()) {
            let what = if node.latent { "be `latent`" } else { "have `exits`" };
            self.problems.report(Problem::new(key.span, format!("`{}` is `pure`, so it cannot {what}", &**key)));
        }
        if let Some(exit) = &node.target_lost {
            require_identifier(exit.word(), self.problems);
        }
        let exits: Vec<&str> = node.exits.iter().map(|exit| &**exit).collect();
        if let Some(mistake) = node.wait_rules().mistake(node.latent, home.class().is_some(), &exits) {
            self.problems.report(Problem::new(key.span, format!("`{}` is declared wrongly: {mistake}", &**key)));
        }
        let id = self.symbols.routines.push(Routine { home, inputs, ..routine });
        self.name_extern(home, key, id);
    }

    /// Gives an extern routine its name. A node may not share one with an event of `Actor`, which would hide it in every actor.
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
