//! Reads and writes of variables, locals and the engine's properties.

use super::externs::ExternRequest;
use super::translator::{GraphTranslator, Translated};
use crate::declare::{Param, Storage, Variable, key};
use crate::draft::{Expr, Item, Notation};
use crate::t3d::{GraphKind, Member, Node, Pin, PinRef};
use crate::types::Ty;

/// The most members and indices that a read passes through before it gets a node of its own.
pub const MAX_PATH: usize = 12;

/// How a graph file reaches a variable.
enum Place {
    /// A local, or a variable that its bare name reaches.
    Named(Param),
    /// An input of the function.
    Input(Param),
    /// A variable that is reached through an object.
    Of(Expr, Variable),
}

impl GraphTranslator<'_, '_> {
    pub(super) fn get(&mut self) -> Translated {
        let node = self.node();
        let member = node.member("VariableReference");
        let (pin, pin_info) = node.outputs().next()?;
        let is_timeline_call =
            |end: &PinRef| self.program.timeline_call(self.asset, self.graph, &self.graph.nodes[end.node]).is_some();
        // A timeline is a node here, and the calls that control it need no target.
        if !pin_info.links.is_empty() && pin_info.links.iter().all(is_timeline_call) {
            return self.set_first_output(Expr::none().typed(pin_info.ty.clone()));
        }
        let Some(place) = self.place(&member, &pin_info.ty) else { return self.accessor("Get", &member) };
        let is_shown = node.is_pure() && (!node.is_linked(pin) || !node.comment().is_empty());
        let get = |kind: String| Item { first_output: "Value".to_owned(), ..Item::new(kind, Notation::Pure) };
        let value = match place {
            Place::Named(param) if is_shown => self.add_value(get(format!("Get {}", param.name))).typed(param.ty),
            Place::Named(param) | Place::Input(param) => Expr::Atom(param.name).typed(param.ty),
            Place::Of(target, Variable { param, owner, .. }) => {
                let expr = if is_shown || target.size() >= MAX_PATH || target == Expr::none() {
                    let kind = format!("Get {}.{}", self.program.schema.class(&owner), param.name);
                    self.add_value(get(kind).with("Target", target).named(format!("Get {}", param.name)))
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
            let tested = self.coerce(value.clone(), &ty);
            let test = self.add(self.standard_item(kind, vec![tested]));
            self.map_first_exec_input(test);
            for (name, (pin, _)) in exits.into_iter().zip(node.exec(true)) {
                self.map_exec_output(test, name, pin);
            }
        }
        self.set_output(pin, value);
        Some(())
    }

    pub(super) fn set(&mut self) -> Translated {
        let node = self.node();
        let member = node.member("VariableReference");
        let (pin, pin_info) = node.inputs().next()?;
        let value = self.input(pin);
        let ty = if matches!(pin_info.ty, Ty::Delegate(_)) { &value.ty } else { &pin_info.ty }.clone();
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
        let item = item.with("Value", self.coerce(value, &param.ty)).named(format!("Set {}", param.name));
        let item = self.add(item);
        self.map_first_exec_input(item);
        let last = self.notify(&member, item, target);
        self.map_first_exec_output(last);
        self.set_first_output(stored.unwrap_or(Expr::output(item, "Value")).typed(param.ty));
        Some(())
    }

    /// Calls a replicated variable's `RepNotify` function after the item `set`. Returns the last item of the chain.
    fn notify(&mut self, member: &Member, set: usize, target: Expr) -> usize {
        if member.is_local {
            return set;
        }
        let variable = self.known_variable(member);
        let function = variable.and_then(|variable| self.program.routine(&variable.owner, &variable.notify));
        let Some(function) = function.filter(|function| !function.is_pure) else { return set };
        let call = if target == Expr::this() {
            Item::impure(&function.name)
        } else {
            Item::impure(format!("{}.{}", self.program.schema.class(&function.owner), function.name))
                .with("Self", target)
        };
        let call = self.add(call);
        self.link_items(set, "Then", call);
        call
    }

    /// Writes `Value` to whatever is wired to the pin of this name.
    pub(super) fn assign(&mut self, name: &str) -> Translated {
        let place = self.read_place(self.node().input(name)?);
        let value = self.read("Value", &place.ty)?;
        self.add_step(self.standard_item("Assign", vec![place.expr, value]));
        Some(())
    }

    pub(super) fn temporary(&mut self) -> Translated {
        let node = self.node();
        let (_, pin) = self.node().outputs().next()?;
        let preferred = node.comment().lines().next().filter(|comment| comment.len() < 40).unwrap_or("Temporary");
        let param = self.local(&format!("\n{}", self.current), preferred, &pin.ty);
        self.set_first_output(Expr::Atom(param.name).typed(param.ty))
    }

    /// Declares a local that the function's entry does not list. An event graph has no locals, so it gets a variable.
    pub(super) fn local(&mut self, key: &str, preferred: &str, ty: &Ty) -> Param {
        let param = Param::new(preferred, ty.clone());
        if self.graph.kind == GraphKind::Events {
            return self
                .program
                .add_variable(self.own_class(), &format!("\n{key}"), param, Storage::Stored)
                .param
                .clone();
        }
        let local = self.locals.entry(key.to_owned());
        local.or_insert_with(|| Param { name: self.local_names.claim_variable(preferred), ..param }).clone()
    }

    fn known_variable(&self, member: &Member) -> Option<Variable> {
        if member.is_of_self
            && let Some(variable) = self.program.variable(self.own_class(), member.name)
        {
            return Some(variable);
        }
        match self.node().declarer(member).unwrap_or(self.own_class()) {
            class if member.is_of_blueprint => self.program.variable(class, member.name),
            class => self.program.variable_or_standard(class, member.name),
        }
    }

    /// If `source` gets a variable whose default is unknown, says so on the current node. Only the first reader does.
    pub(super) fn note_unknown_default(&mut self, source: &Node) {
        let member = source.member("VariableReference");
        if source.class != "VariableGet" || member.is_local {
            return;
        }
        let class = source.declarer(&member).filter(|_| !member.is_of_self).unwrap_or(self.own_class());
        let known = self.program.variable(class, member.name);
        if let Some(variable) = known.filter(|variable| variable.storage == Storage::UnknownDefault) {
            self.program.variables[&key(&variable.owner, member.name)].storage = Storage::Stored;
            self.note_unknown(format!("the text gives no default for `{}`", variable.param.name));
        }
    }

    /// Resolves a variable, declaring it if it is new. `None` if it cannot be declared, as on `Actor` or `Object`.
    fn place(&mut self, member: &Member, ty: &Ty) -> Option<Place> {
        let key = member.name.to_lowercase();
        if member.is_local {
            if let Some(input) = self.routine.as_ref().and_then(|routine| routine.inputs.get(&key)) {
                return Some(Place::Input(input.clone()));
            }
            if self.graph.kind == GraphKind::Events {
                self.note_difference(format!(
                    "the local `{}` is a variable, as its function was not copied",
                    member.name
                ));
            }
            return Some(Place::Named(self.local(&key, member.name, ty)));
        }
        let classes = self.program.schema.classes;
        let class = self.node().declarer(member).unwrap_or(self.own_class());
        if member.name == "CustomTimeDilation" && !member.is_of_blueprint && classes.inherits(class, "Actor") {
            return None;
        }
        let storage = if classes.is_blueprint(class) {
            Storage::UnknownDefault
        } else if member.is_of_blueprint {
            Storage::Stored
        } else {
            Storage::Property { is_written: false }
        };
        let variable = match self.known_variable(member) {
            Some(variable) => variable,
            None if !classes.is_blueprint(class) && !classes.is_extern(class) || ty.has_wildcard() => return None,
            None => self.program.add_variable(class, member.name, Param::new(member.name, ty.clone()), storage).clone(),
        };
        let node = self.node();
        let graph = self.graph;
        let is_taken_by_ref = |(_, pin): (usize, &Pin)| pin.links.iter().any(|&end| graph.pin(end).by_ref);
        if node.class == "VariableSet" || node.outputs().any(is_taken_by_ref) || ty.is_container() {
            self.program.mark_written(&variable.owner, member.name);
        }
        let target = self.target(&variable.owner, false).expr;
        let is_bare = target == Expr::this() && !self.local_names.has(&variable.param.name);
        Some(if is_bare { Place::Named(variable.param) } else { Place::Of(target, variable) })
    }

    /// Reads or writes a property through an extern. `verb` is `Get` or `Set`.
    fn accessor(&mut self, verb: &str, member: &Member) -> Translated {
        let class = self.node().declarer(member).unwrap_or("Object");
        if member.name == "CustomTimeDilation" && self.standard_call(class, &format!("{verb}{}", member.name)).is_some()
        {
            return Some(());
        }
        if self.node().outputs().any(|(_, pin)| pin.ty.is_container()) {
            self.note_difference(format!(
                "`{}` is a copy from the host, so changing it in place has no effect",
                member.name
            ));
        }
        self.call_extern(ExternRequest { class, name: &format!("{verb} {}", member.name), has_target: true });
        Some(())
    }
}
