//! Queries about the names in wire expressions.

use bpvm_vm::bytecode::{ClassId, FieldId, Type, TypeId};

use super::Query;
use super::item::{Item, ItemKind};
use crate::check::details::require_field;
use crate::check::graph::{Operand, Source};
use crate::check::hooks;
use crate::check::template::Template;
use crate::declare::types::UNKNOWN;
use crate::diagnostics::Span;
use crate::model::expression::CONSTANTS;
use crate::names::Names;

impl Query<'_, '_> {
    /// All that may start an expression. Given a type, also the `id.Pin`s and `Enum.Variant`s that have it.
    pub fn names(&mut self, wanted: Option<TypeId>) -> Vec<Item> {
        let (symbols, scope) = (&*self.builder.symbols, &self.builder.scope);
        let ids = self.builder.ids.names().filter(|_| !scope.constant);
        let mut names: Vec<String> = scope.names(symbols).chain(ids).chain(CONSTANTS).map(str::to_owned).collect();
        names.extend(scope.home.class().into_iter().flat_map(|class| self.field_names(class, false)));
        names.extend(wanted.into_iter().flat_map(|ty| self.paths_to(ty)));
        let mut items = self.resolve_all(names, |query, name| query.name(None, name));
        items.extend(self.resolve_all(self.callable_names(None), |query, name| query.call_in(None, name, true)));
        let types = self.type_names(|ty| matches!(ty, Type::Struct { .. } | Type::Enum { .. }));
        items.extend(self.resolve_all(types, Self::type_named));
        items
    }

    /// All that may follow a dot after the expression `whole`.
    pub fn members(&mut self, whole: &str) -> Vec<Item> {
        let ty = self.type_of(whole);
        let symbols = &*self.builder.symbols;
        let pins = self.placed(whole).into_iter().flat_map(|node| node.signature.outputs.names());
        let variants = symbols.find_type(self.builder.scope.home, whole).and_then(|ty| symbols.variants.get(&ty));
        let fields = ty.and_then(|ty| symbols.structs.get(&ty)).map(|declared| &declared.names);
        let class = ty.and_then(|ty| self.class_of(ty));
        let mut names: Vec<_> =
            pins.chain(variants.into_iter().chain(fields).flat_map(Names::names)).map(str::to_owned).collect();
        names.extend(class.into_iter().flat_map(|class| self.field_names(class, false)));
        let mut items = self.resolve_all(names, |query, name| query.name(Some(whole), name));
        if class.is_some() {
            items.extend(self.resolve_all(self.callable_names(class), |query, name| query.call_in(class, name, true)));
        }
        items
    }

    /// What a name stands for, alone or after the expression `whole` and a dot.
    pub fn name(&mut self, whole: Option<&str>, name: &str) -> Option<Item> {
        let operand = self.check(&whole.map_or_else(|| name.to_owned(), |whole| format!("{whole}.{name}")))?;
        let symbols = &*self.builder.symbols;
        let is_pin =
            whole.and_then(|id| self.placed(id)).is_some_and(|node| node.signature.outputs.find(name).one().is_some());
        let is_node = whole.is_none() && name.split('.').next().is_some_and(|id| self.builder.ids.exact(id).is_some());
        let (kind, help) = match &operand.source {
            &(Source::Variable(field) | Source::Member(_, field)) if !self.may_use(field) => return None,
            _ if is_pin => (ItemKind::Pin, String::new()),
            _ if is_node => (ItemKind::Node, String::new()),
            _ if whole.is_none() && CONSTANTS.contains(&name) => (ItemKind::Keyword, String::new()),
            &(Source::Variable(field) | Source::Member(_, field)) => (ItemKind::Variable, self.help_of_field(field)),
            Source::Local(_) | Source::Input(_) => (ItemKind::Parameter, String::new()),
            &Source::Constant(id) => (ItemKind::Constant, self.help_of(&symbols.constants[id].pin.name)),
            Source::Field(whole, _) => {
                (ItemKind::Field, self.help_of(&format!("{}.{name}", symbols.types.spell(whole.ty))))
            }
            Source::Bits(_) => (ItemKind::Variant, String::new()),
            Source::Output(..) => (ItemKind::Node, String::new()),
            _ => (ItemKind::Variable, String::new()),
        };
        Some(Item { help, ..self.value(name, kind, operand.ty) })
    }

    /// What a name before a parenthesis stands for, alone or after the expression `target` and a dot.
    pub fn call(&mut self, target: Option<&str>, name: &str) -> Option<Item> {
        let class = self.class_of_target(target)?;
        self.call_in(class, name, false).or_else(|| self.type_named(name))
    }

    /// The type that a call wants for the argument at `position`, if that is always the same.
    pub fn type_of_argument(&mut self, target: Option<&str>, name: &str, position: usize) -> Option<TypeId> {
        let class = self.class_of_target(target)?;
        let signature = self.signature(class, name).filter(|signature| position < signature.form().inputs.len())?;
        signature.fixed_input(&self.builder.symbols.types, position)
    }

    /// The type of an expression, if it has no mistakes.
    pub fn type_of(&mut self, expression: &str) -> Option<TypeId> {
        self.check(expression).map(|operand| operand.ty).filter(|&ty| ty != UNKNOWN)
    }

    /// Lets expressions read an event's parameters by its name, as the condition of a transition on that event may.
    pub fn hear(&mut self, event: &str) {
        let name = self.written(event);
        let Some(class) = self.builder.scope.home.class() else { return };
        let Ok(event) = hooks::event(self.builder.symbols, class, name.word()) else { return };
        let template = Template::event(self.builder.symbols, event);
        self.builder.subject.name = self.builder.symbols.routines[event].name.clone();
        let node = self.builder.declare(template, false);
        _ = self.builder.ids.insert(self.builder.subject.name.clone(), Some(node));
    }

    pub(super) fn may_use(&self, field: FieldId) -> bool {
        require_field(self.builder.symbols, field, self.builder.scope.home, Span::NOWHERE).is_ok()
    }

    fn check(&mut self, expression: &str) -> Option<Operand> {
        let text = self.written(expression);
        let operand = self.builder.wire(&text).input.operand;
        (self.builder.problems.errors() == 0).then_some(operand)
    }

    /// The variants of the type, and the nodes' outputs that convert to it, as expressions.
    fn paths_to(&self, ty: TypeId) -> Vec<String> {
        let symbols = &*self.builder.symbols;
        let variants = symbols.variants.get(&ty).into_iter().flat_map(Names::names);
        let mut paths: Vec<_> = variants.map(|variant| format!("{}.{variant}", symbols.types.spell(ty))).collect();
        for node in self.builder.graph.nodes.items().iter().filter(|node| !node.inline && !self.builder.scope.constant)
        {
            let outputs = node.signature.outputs.names().zip(&node.outputs);
            let fitting = outputs.filter(|&(_, &output)| output != UNKNOWN && self.converts(output, ty));
            paths.extend(fitting.map(|(pin, _)| format!("{}.{pin}", node.id)));
        }
        paths
    }

    /// The class of a call's target, if it has one. Fails if the target is no object.
    fn class_of_target(&mut self, target: Option<&str>) -> Option<Option<ClassId>> {
        let Some(target) = target else { return Some(None) };
        let ty = self.type_of(target)?;
        self.class_of(ty).map(Some)
    }

    pub(super) fn class_of(&self, ty: TypeId) -> Option<ClassId> {
        if let Type::Object(class) = self.builder.symbols.types[ty] { Some(class) } else { None }
    }
}
