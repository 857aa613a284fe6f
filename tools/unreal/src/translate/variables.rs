//! Reads and writes of variables, locals and the engine's properties.

use super::calls::Request;
use super::{Done, Translator};
use crate::declare::{Param, Storage, Variable};
use crate::draft::{Expr, Form, Item};
use crate::types::Ty;
use crate::unreal::{GraphKind, Member, Pin};

/// The most members and indices that a read passes through before it gets a node of its own.
pub const MAX_PATH: usize = 12;

enum Place {
    /// A local, or a variable that its bare name reaches.
    Named(Param),
    /// An input of the function.
    Input(Param),
    Of(Expr, Variable),
}

impl Translator<'_, '_> {
    pub(super) fn get(&mut self) -> Done {
        let node = self.node();
        let (member, (pin, own)) = (node.member("VariableReference"), node.outputs().next()?);
        let Some(place) = self.place(&member, &own.ty) else { return self.accessor("Get", &member) };
        let is_shown = node.is_pure() && (!node.is_linked(pin) || !node.comment().is_empty());
        let get = |kind: String| Item { first_output: ("Value".to_owned(), false), ..Item::new(kind, Form::Pure) };
        let value = match place {
            Place::Named(param) if is_shown => self.result(get(format!("Get {}", param.name))).typed(param.ty),
            Place::Named(param) | Place::Input(param) => Expr::Atom(param.name).typed(param.ty),
            Place::Of(target, Variable { param, owner, .. }) => {
                let expr = if is_shown || target.size() >= MAX_PATH || target == Expr::none() {
                    let kind = format!("Get {}.{}", self.program.schema.class(&owner), param.name);
                    self.result(get(kind).with("Target", target).named(format!("Get {}", param.name)))
                } else {
                    target.member(&param.name)
                };
                expr.typed(param.ty)
            }
        };
        if !node.is_pure() {
            let (kind, ty, exits) = match value.ty {
                Ty::Bool => ("Branch", Ty::Bool, ["True", "False"]),
                _ => ("IfValid", Ty::object("Object"), ["IsValid", "IsNotValid"]),
            };
            let tested = self.fit(value.clone(), &ty);
            let test = self.add(self.standard_item(kind, vec![tested]));
            self.begin(test);
            exits.into_iter().zip(node.exec(true)).for_each(|(name, (pin, _))| self.leave(test, name, pin));
        }
        self.give(pin, value);
        Some(())
    }

    pub(super) fn set(&mut self) -> Done {
        let node = self.node();
        let (member, (pin, own)) = (node.member("VariableReference"), node.inputs().next()?);
        let value = self.input(pin);
        let ty = if matches!(own.ty, Ty::Delegate(_)) { &value.ty } else { &own.ty }.clone();
        let Some(place) = self.place(&member, &ty) else { return self.accessor("Set", &member) };
        let (item, param, target) = match place {
            Place::Named(param) => (Item::impure(format!("Set {}", param.name)), param, Expr::this()),
            Place::Input(param) => (self.standard_item("Assign", vec![Expr::atom(&param.name)]), param, Expr::this()),
            Place::Of(target, Variable { param, owner, .. }) => {
                let kind = format!("Set {}.{}", self.program.schema.class(&owner), param.name);
                (Item::impure(kind).with("Target", target.clone()), param, target)
            }
        };
        let stored = if item.kind == "Assign" { Some(Expr::atom(&param.name)) } else { None };
        let item = item.with("Value", self.fit(value, &param.ty)).named(format!("Set {}", param.name));
        let item = self.add(item);
        self.begin(item);
        let last = self.notify(&member, item, target);
        self.go_on(last);
        self.give_first(stored.unwrap_or(Expr::output(item, "Value")).typed(param.ty));
        Some(())
    }

    /// Calls the function that a replicated variable has for its changes. Gives the last item.
    fn notify(&mut self, member: &Member, set: usize, target: Expr) -> usize {
        let variable = self.known_variable(member).filter(|_| !member.is_local);
        let function = variable.and_then(|variable| self.program.routine(&variable.owner, &variable.notify));
        let Some(function) = function.filter(|function| !function.is_pure) else { return set };
        let call = match target == Expr::this() {
            true => Item::impure(&function.name),
            false => Item::impure(format!("{}.{}", self.program.schema.class(&function.owner), function.name))
                .with("Self", target),
        };
        let call = self.add(call);
        self.chain(set, "Then", call);
        call
    }

    /// Writes `Value` to whatever is wired to the pin of this name.
    pub(super) fn assign(&mut self, name: &str) -> Done {
        let place = self.read_place(self.node().input(name)?);
        let value = self.read("Value", &place.ty)?;
        self.step(self.standard_item("Assign", vec![place.expr, value]));
        Some(())
    }

    pub(super) fn temporary(&mut self) -> Done {
        let (node, (_, pin)) = (self.node(), self.node().outputs().next()?);
        let wish = node.comment().lines().next().filter(|comment| comment.len() < 40).unwrap_or("Temporary");
        let param = self.local(&format!("\n{}", self.current), wish, &pin.ty);
        self.give_first(Expr::Atom(param.name).typed(param.ty))
    }

    /// A local that no entry declares. An event graph can have none, and uses a variable.
    pub(super) fn local(&mut self, key: &str, wish: &str, ty: &Ty) -> Param {
        let param = Param::new(wish, ty.clone());
        if self.graph.kind == GraphKind::Events {
            return self
                .program
                .add_variable(self.own_class(), &format!("\n{key}"), param, Storage::Stored)
                .param
                .clone();
        }
        let local = self.locals.entry(key.to_owned());
        local.or_insert_with(|| Param { name: self.local_names.claim_variable(wish), ..param }).clone()
    }

    fn known_variable(&self, member: &Member) -> Option<Variable> {
        let own = member.is_of_self.then(|| self.program.variable(self.own_class(), member.name)).flatten();
        own.or_else(|| self.program.variable(self.node().declarer(member).unwrap_or(self.own_class()), member.name))
    }

    /// `None` for a property of `Actor` or `Object`, to which nothing can be added.
    fn place(&mut self, member: &Member, ty: &Ty) -> Option<Place> {
        let key = member.name.to_lowercase();
        if member.is_local {
            if let Some(input) = self.routine.as_ref().and_then(|routine| routine.inputs.get(&key)) {
                return Some(Place::Input(input.clone()));
            }
            if self.graph.kind == GraphKind::Events {
                self.differs(format!("the local `{}` is a variable, as its function was not copied", member.name));
            }
            return Some(Place::Named(self.local(&key, member.name, ty)));
        }
        let (classes, class) = (self.program.schema.classes, self.node().declarer(member).unwrap_or(self.own_class()));
        let storage = match classes.is_ours(class) {
            true => Storage::Unsure,
            false if member.is_of_blueprint => Storage::Stored,
            false => Storage::Property { is_written: false },
        };
        let variable = match self.known_variable(member) {
            Some(variable) => variable,
            None if !classes.is_ours(class) && !classes.is_extern(class) || ty.has_wildcard() => return None,
            None => self.program.add_variable(class, member.name, Param::new(member.name, ty.clone()), storage).clone(),
        };
        let (node, graph) = (self.node(), self.graph);
        let is_taken_by_ref = |(_, pin): (usize, &Pin)| pin.links.iter().any(|&end| graph.pin(end).by_ref);
        if node.class == "VariableSet" || node.outputs().any(is_taken_by_ref) || ty.is_container() {
            self.program.mark_written(&variable.owner, member.name);
        }
        let target = self.target(&variable.owner, false).expr;
        let is_bare = target == Expr::this() && !self.local_names.has(&variable.param.name);
        Some(if is_bare { Place::Named(variable.param) } else { Place::Of(target, variable) })
    }

    fn accessor(&mut self, verb: &str, member: &Member) -> Done {
        let class = self.node().declarer(member).unwrap_or("Object");
        if self.node().outputs().any(|(_, pin)| pin.ty.is_container()) {
            self.differs(format!("`{}` is a copy from the host, so changing it in place has no effect", member.name));
        }
        self.call_extern(Request { class, name: &format!("{verb} {}", member.name), has_target: true, inputs: None });
        Some(())
    }
}
