//! Calls of the blueprints' own functions and events, and of whatever needs the engine.

use super::{Done, Translator};
use crate::declare::{Kind, Param, Routine, params};
use crate::draft::{Expr, Form, Goal, Item, Typed};
use crate::kismet;
use crate::naming::folded;
use crate::types::Ty;
use crate::unreal::{GraphKind, Pin, class_name, last_name};

/// Classes of node that are known to do nothing but call the engine.
const ENGINE_NODES: &str = "CreateWidget GetDataTableRow ConvertAsset";

/// An extern that a node asks for.
#[derive(Default)]
pub struct Request<'a> {
    /// Where Unreal declares it.
    pub class: &'a str,
    pub name: &'a str,
    /// Whether it is called on an object of that class.
    pub has_target: bool,
    /// The data inputs, if not all are meant.
    pub inputs: Option<Vec<usize>>,
}

impl Translator<'_, '_> {
    pub(super) fn call_function(&mut self) -> Done {
        let node = self.node();
        let member = node.member("FunctionReference");
        let class = node.declarer(&member).unwrap_or(&self.asset.name);
        let own = member.is_of_self.then(|| self.program.routine(&self.asset.name, member.name)).flatten();
        if let Some(routine) = own.or_else(|| self.program.routine(class, member.name)) {
            return self.call_own(&routine);
        }
        let start = self.items.len();
        let mut lineage = self.program.schema.classes.lineage(class);
        let declarer = lineage.find(|class| kismet::find(class, member.name).next().is_some());
        if declarer.and_then(|class| self.library_call(class, member.name)).is_none() {
            self.items.truncate(start);
            self.pins = Default::default();
            if self.program.schema.classes.is_ours(class) {
                self.differs(format!("`{}` was not copied, so it is an extern", member.name));
            }
            self.call_extern(Request { class, name: member.name, has_target: !node.is_static(), inputs: None });
        }
        Some(())
    }

    pub(super) fn call_parent(&mut self) -> Done {
        let member = self.node().member("FunctionReference");
        let parent = self.program.schema.classes.parent(self.own_class())?;
        let is_inherited = |routine: &std::rc::Rc<Routine>| routine.owner != self.asset.name;
        let own = || self.program.routine(self.own_class(), member.name).filter(is_inherited);
        let Some(routine) = self.program.routine(parent, member.name).or_else(own) else {
            // The editor puts this call in every child, even if the parent's script is empty.
            let is_known = !member.is_of_blueprint || self.program.schema.classes.is_ours(member.class);
            if member.name == "UserConstructionScript" && is_known {
                let (item, (pin, _)) = (self.nothing(), self.node().exec(true).next()?);
                self.begin(item);
                self.leave(item, "Then0", pin);
                return Some(());
            }
            let name = format!("Parent{}", member.name.trim_start_matches("Receive"));
            self.call_extern(Request { class: member.class, name: &name, has_target: true, inputs: None });
            return Some(());
        };
        if member.is_of_blueprint && !self.program.schema.classes.is_ours(member.class) {
            self.differs(format!("`{}` was not imported, so its body does not run", member.class));
        }
        let item = self.place_call(&routine, format!("Parent {}", routine.name), None);
        let item = self.add(Item { form: if routine.is_pure { Form::Pure } else { Form::Impure }, stem: None, ..item });
        self.finish_call(&routine, item, &Ty::Wildcard);
        Some(())
    }

    /// A node of a class that has no meaning without the engine.
    pub(super) fn engine_node(&mut self) {
        let node = self.node();
        let text = |key| node.object.text(key);
        let result = node.outputs().next().map(|(_, pin)| pin);
        let (class, name) = match node.class {
            _ if !text("ProxyFactoryFunctionName").is_empty() => {
                (class_name(text("ProxyFactoryClass")), text("ProxyFactoryFunctionName").to_owned())
            }
            "GenericCreateObject" => ("", "ConstructObject".to_owned()),
            "GetNumEnumEntries" => ("", format!("Count {}", last_name(text("Enum")))),
            "GetInputActionValue" => ("", format!("Get {}", last_name(text("InputAction")))),
            "GetClassDefaults" => {
                let class = node.inputs().next().map(|(_, pin)| class_name(&pin.value));
                ("", format!("Get {} Class Defaults", class.unwrap_or_default()))
            }
            "PropertyAccess" => {
                ("", format!("Get {}", node.object.all("Path").map(|step| step.text()).collect::<Vec<_>>().join(" ")))
            }
            "Literal" => ("", format!("Get {}", last_name(text("ObjectRef")))),
            class if class.contains("Subsystem") => {
                ("", format!("Get {}", result.and_then(|pin| pin.ty.class()).unwrap_or(class)))
            }
            class => {
                if !node.is_latent() && !ENGINE_NODES.split(' ').any(|known| known == class) {
                    self.differs(format!("nothing here stands for this `{class}`, so it is an extern"));
                }
                ("", class.to_owned())
            }
        };
        self.call_extern(Request { class, name: &name, ..Request::default() });
    }

    /// An extern has one exec input, so there is one for each that the node is entered at.
    pub(super) fn call_extern(&mut self, request: Request) {
        let node = self.node();
        let mut entries: Vec<_> = node.exec(false).filter(|&(pin, _)| node.is_linked(pin)).collect();
        if node.exec(false).count() < 2 || entries.is_empty() {
            return self.call_extern_at(&request, node.exec(false).next().map(|(pin, _)| pin));
        }
        if entries.len() > 1 {
            self.differs("it is an extern for each exec input, and the outputs are those of the first");
        }
        entries.reverse();
        for (pin, own) in entries {
            self.call_extern_at(
                &Request { name: &format!("{} {}", request.name, own.name), inputs: None, ..request },
                Some(pin),
            );
        }
    }

    fn call_extern_at(&mut self, request: &Request, entry: Option<usize>) {
        let (node, classes) = (self.node(), self.program.schema.classes);
        let is_task = node.is_latent() && node.input("LatentInfo").is_none();
        let at_once = node.output("then").filter(|_| is_task && node.exec(true).count() > 1);
        let exits: Vec<_> = node.exec(true).filter(|&(pin, _)| Some(pin) != at_once).collect();
        let is_method = request.has_target && classes.is_extern(request.class);
        let wanted = self.extern_signature(request, if exits.len() > 1 { &exits } else { &[] }, is_method);
        let routine = self.program.require(request.class, wanted);
        let several = !routine.is_pure && !routine.is_latent && exits.len() < 2;
        let mut target = request.has_target.then(|| self.target(request.class, several));
        let mut each = None;
        if let Some(target) = target.as_mut().filter(|target| !is_method && target.ty.is_container()) {
            let item = self.add(self.standard_item("ForEachLoop", vec![target.expr.clone()]));
            (target.expr, each) = (Expr::output(item, "ArrayElement"), Some(item));
        }
        let item = self.place_call(&routine, routine.name.clone(), target.map(|target| target.expr));
        let item = self.add(item);
        self.give_results(&routine, item, &Ty::Wildcard).into_iter().for_each(|(pin, value)| self.give(pin, value));
        let mut first = each.unwrap_or(item);
        for &(pin, own) in &exits {
            match (each, routine.outputs.get(&own.key())) {
                (Some(each), _) => self.leave(each, "Completed", pin),
                (None, exit) => self.leave(item, exit.map_or("Then", |exit| &exit.name), pin),
            }
        }
        each.into_iter().for_each(|each| self.chain(each, "LoopBody", item));
        if let Some(pin) = at_once {
            self.differs("it goes on once, by one exit, and is not started again while it waits");
            if node.is_linked(pin) {
                first = self.add(Item::standard("Sequence", Form::Impure).leading("Then0", item));
                self.leave(first, "Then1", pin);
            }
        }
        entry.into_iter().for_each(|pin| self.enter(pin, Goal::first(first)));
        let is_changed =
            |pin: &Pin| pin.by_ref && pin.is_fed() && pin.ty.class().is_none() && !matches!(pin.ty, Ty::Delegate(_));
        for (_, pin) in node.inputs().filter(|(_, pin)| is_changed(pin) && !node.is_pure()) {
            self.differs(format!("the host gets a copy of `{}`, and cannot change it", pin.name));
        }
    }

    fn extern_signature(&self, request: &Request, exits: &[(usize, &Pin)], is_method: bool) -> Routine {
        let node = self.node();
        let is_meant = |(pin, _): &(usize, &Pin)| request.inputs.as_ref().is_none_or(|meant| meant.contains(pin));
        let mut inputs = params(node.inputs().filter(is_meant), &["Self"]);
        let mut outputs = params(exits.iter().copied().chain(node.outputs()), &[]);
        for (pin, own) in node.inputs().filter(is_meant) {
            let source = own.links.first().and_then(|source| self.values.get(source));
            match (&own.ty, source) {
                (Ty::Delegate(_), Some(source)) => inputs[&own.key()].ty = source.ty.clone(),
                // Unreal shows the result as the class that is picked, which is no part of the function.
                (Ty::Class(base), _) if self.pin(pin).is_set() => {
                    let picked = source.map_or(Some(class_name(&own.value)), |source| source.ty.class());
                    let widen = |leaf: &Ty| {
                        if matches!(leaf, Ty::Object(_)) && leaf.class() == picked {
                            Ty::object(base)
                        } else {
                            leaf.clone()
                        }
                    };
                    outputs.values_mut().for_each(|output| output.ty = output.ty.map(&widen));
                }
                _ => {}
            }
        }
        if request.has_target && !is_method {
            let name = if inputs.values().any(|input| folded(&input.name) == "target") { "Self" } else { "Target" };
            inputs.insert("self".to_owned(), Param::new(name, Ty::object(request.class)));
        }
        let concrete = |leaf: &Ty| if *leaf == Ty::Wildcard { Ty::String } else { leaf.clone() };
        inputs.values_mut().chain(outputs.values_mut()).for_each(|param| param.ty = param.ty.map(&concrete));
        let full = [request.class, request.name].join(".");
        Routine {
            name: request.name.to_owned(),
            owner: if is_method { request.class.to_owned() } else { String::new() },
            is_pure: node.is_pure(),
            is_latent: node.is_latent() && !node.is_pure() && self.graph.kind != GraphKind::Function,
            help: format!("Unreal's {}.", full.trim_start_matches('.')),
            inputs,
            outputs,
            ..Routine::default()
        }
    }

    fn call_own(&mut self, routine: &Routine) -> Done {
        if self.node().is_pure() && !routine.is_pure {
            return None;
        }
        let target = (!routine.owner.is_empty()).then(|| self.target(&routine.owner, !routine.is_pure).expr);
        let item = self.place_call(routine, routine.name.clone(), target);
        let item = self.add(item);
        self.finish_call(routine, item, &Ty::Wildcard);
        Some(())
    }

    /// An item with the node's inputs on the pins of `routine`.
    pub(super) fn place_call(&mut self, routine: &Routine, mut kind: String, target: Option<Expr>) -> Item {
        let (mut given, mut wildcard) = (Vec::new(), None);
        for (pin, own) in self.node().inputs() {
            let Some((at, _, param)) = routine.inputs.get_full(&own.key()) else { continue };
            let expr = if param.ty.has_wildcard() && wildcard.is_none() {
                wildcard = Some(at);
                self.read_exactly(pin)
            } else {
                let value = self.input(pin);
                if param.by_ref { self.exact(value, &param.ty) } else { self.fit(value, &param.ty) }
            };
            given.push((at, expr));
        }
        let mut target = target;
        if let Some(at) = routine.inputs.get_index_of("self") {
            given.extend(target.take().map(|target| (at, target)));
        }
        given.sort_by_key(|&(at, _)| at);
        given.dedup_by_key(|(at, _)| *at);
        let is_whole = given.iter().enumerate().all(|(position, (at, expr))| position == *at && *expr != Expr::Unset);
        let target = target.filter(|target| *target != Expr::this() || routine.kind == Kind::Message);
        let form = match &target {
            _ if !routine.is_pure => Form::Impure,
            _ if !is_whole || matches!(routine.kind, Kind::Macro | Kind::Message) => Form::Pure,
            Some(target) if *target == Expr::none() => Form::Pure,
            Some(_) => Form::Method(routine.name.clone()),
            None => Form::Call(routine.name.clone()),
        };
        if target.is_some() {
            let (keyword, name) = kind.split_at(kind.rfind(' ').map_or(0, |space| space + 1));
            kind = format!("{keyword}{}.{name}", self.program.schema.class(&routine.owner));
        }
        let mut item = routine.item(kind, form);
        for (at, expr) in given {
            let param = &routine.inputs[at];
            if routine.is_pure || param.default.is_some() || !self.program.schema.is_zero(&param.ty, &expr) {
                item.inputs.push((param.name.clone(), expr));
            }
        }
        let is_taken = routine.inputs.values().any(|input| folded(&input.name) == "target");
        item.inputs.extend(target.map(|target| (if is_taken { "Self" } else { "Target" }.to_owned(), target)));
        item
    }

    fn give_results(&mut self, routine: &Routine, item: usize, wildcard: &Ty) -> Vec<(usize, Typed)> {
        let filled = |ty: &Ty| ty.map(&|leaf| if *leaf == Ty::Wildcard { wildcard.clone() } else { leaf.clone() });
        let result = |(pin, own): (usize, &Pin)| {
            let param = routine.outputs.get(&own.key())?;
            Some((pin, Expr::output(item, &param.name).typed(filled(&param.ty))))
        };
        self.node().outputs().filter_map(result).collect()
    }

    /// Joins an item that calls `routine` to the node's exec pins and outputs.
    pub(super) fn finish_call(&mut self, routine: &Routine, item: usize, wildcard: &Ty) {
        let (node, results) = (self.node(), self.give_results(routine, item, wildcard));
        if routine.is_pure && !node.is_pure() {
            return self.store(results, &routine.name);
        }
        results.into_iter().for_each(|(pin, value)| self.give(pin, value));
        if routine.kind != Kind::Macro {
            self.begin(item);
            return self.go_on(item);
        }
        for (pin, own) in node.exec(false) {
            if let Some((at, _, param)) = routine.inputs.get_full(&own.key()) {
                self.enter(pin, Goal(item, if at == 0 { String::new() } else { param.name.clone() }));
            }
        }
        for (pin, own) in node.exec(true) {
            routine.outputs.get(&own.key()).into_iter().for_each(|exit| self.leave(item, &exit.name, pin));
        }
    }
}
