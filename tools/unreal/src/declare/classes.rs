//! Infers the class hierarchy. The text seldom names a parent, but each wire shows that one class is assignable to
//! another.

use std::collections::BTreeSet;

use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};

use crate::report::Notes;
use crate::t3d::{Asset, AssetKind, COMPONENT, Graph, Node, class_name, engine_classes};
use crate::types::Ty;

/// The most ancestors that a class is given.
const MAX_DEPTH: usize = 64;

/// Classes and interfaces, under the names that Unreal gives them.
#[derive(Default)]
pub struct Classes {
    /// The parent of each class. A class with no entry inherits from `Object`.
    parents: IndexMap<String, String>,
    imported: HashSet<String>,
    interfaces: HashSet<String>,
}

impl Classes {
    /// Infers the hierarchy. It also retypes each pin and variable that holds an interface to hold any object.
    pub fn infer(assets: &mut [Asset], notes: &mut Notes) -> Self {
        let mut classes = Classes { interfaces: interfaces(assets), ..Classes::default() };
        let erase_interfaces = |ty: &mut Ty| {
            *ty = ty.map(&|leaf| match leaf {
                Ty::Object(class) if classes.is_interface(class) => Ty::object("Object"),
                Ty::Class(class) if classes.is_interface(class) => Ty::Class("Object".into()),
                _ => leaf.clone(),
            });
        };
        for asset in &mut *assets {
            for variable in asset.variables.iter_mut() {
                erase_interfaces(&mut variable.ty);
            }
            for graph in &mut asset.graphs {
                for local in graph.locals.iter_mut() {
                    erase_interfaces(&mut local.ty);
                }
                for pin in graph.nodes.iter_mut().flat_map(|node| &mut node.pins) {
                    erase_interfaces(&mut pin.ty);
                }
            }
        }
        let blueprints = || assets.iter().filter(|asset| asset.kind == AssetKind::Class);
        classes.imported = blueprints().map(|asset| asset.name.clone()).collect();
        classes.parents = engine_classes().map(|(child, parent)| (child.to_owned(), parent.to_owned())).collect();
        for asset in blueprints().filter(|asset| !asset.parent.is_empty()) {
            classes.parents.insert(asset.name.clone(), asset.parent.clone());
        }
        let mut constraints = Constraints { classes, required_ancestors: IndexMap::new() };
        for asset in &*assets {
            for (_, template) in asset.components() {
                constraints.require(class_name(&template.class), COMPONENT);
            }
            for graph in asset.graphs.iter() {
                constraints.gather(asset, graph);
            }
        }
        let mut classes = constraints.solve();
        for asset in blueprints() {
            classes.make_actor(asset, notes);
        }
        classes
    }

    pub fn parent(&self, class: &str) -> Option<&str> {
        if class == "Object" {
            return None;
        }
        Some(self.parents.get(class).map_or("Object", String::as_str))
    }

    /// The class itself, and then its ancestors up to `Object`.
    pub fn ancestry<'a>(&'a self, class: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(class), |class| self.parent(class)).take(MAX_DEPTH + 3)
    }

    pub fn inherits(&self, class: &str, ancestor: &str) -> bool {
        self.ancestry(class).any(|each| each == ancestor)
    }

    /// A class and all that inherit from it.
    pub fn subtree<'a>(&'a self, class: &'a str) -> impl Iterator<Item = &'a str> {
        let in_subtree = self.parents.keys().filter(move |each| *each != class && self.inherits(each, class));
        std::iter::once(class).chain(in_subtree.map(String::as_str))
    }

    pub fn is_interface(&self, class: &str) -> bool {
        self.interfaces.contains(class)
    }

    /// Whether the class is imported, or inherits from one that is. An extern class cannot have a blueprint as parent.
    pub fn is_blueprint(&self, class: &str) -> bool {
        self.ancestry(class).any(|each| self.imported.contains(each))
    }

    pub fn is_extern(&self, class: &str) -> bool {
        !matches!(class, "Object" | "Actor" | COMPONENT) && !self.is_blueprint(class) && !self.is_interface(class)
    }

    /// Replaces each blueprint class in `ty` with its nearest ancestor that an extern can name.
    pub fn widen(&self, ty: &Ty) -> Ty {
        let wider = |class: &str| self.ancestry(class).find(|each| !self.is_blueprint(each)).unwrap_or("Object").into();
        ty.map(&|leaf| match leaf {
            Ty::Object(class) => Ty::Object(wider(class)),
            Ty::Class(class) => Ty::Class(wider(class)),
            _ => leaf.clone(),
        })
    }

    /// Whether a pin of type `to` accepts a `from` without a conversion.
    pub fn is_assignable(&self, from: &Ty, to: &Ty) -> bool {
        match (from, to) {
            (Ty::Object(from), Ty::Object(to)) | (Ty::Class(from), Ty::Class(to)) => self.inherits(from, to),
            (Ty::Array(from), Ty::Array(to)) if matches!(**to, Ty::Object(_)) => self.is_assignable(from, to),
            _ => from == to,
        }
    }

    /// Makes a blueprint inherit from `Actor` unless it is an actor or a component already. Only an actor can be run
    /// by itself, and has the events that a widget needs.
    fn make_actor(&mut self, asset: &Asset, notes: &mut Notes) {
        let root = self.ancestry(&asset.name).take_while(|&each| each != "Object").last().unwrap_or("Actor").to_owned();
        if root == "Actor" || root == COMPONENT || self.imported.contains(&root) && self.parents.contains_key(&root) {
            return;
        }
        if root != asset.name {
            notes.note_difference(
                &asset.origin,
                format!("`{root}` is an actor here, so that its child can run by itself"),
            );
        }
        self.parents.insert(root, "Actor".to_owned());
    }
}

/// The names that the text shows to be interfaces.
fn interfaces(assets: &[Asset]) -> HashSet<String> {
    let mut found = Vec::new();
    for asset in assets {
        found.extend(asset.interfaces.iter().map(String::as_str));
        if asset.kind == AssetKind::Interface {
            found.push(&*asset.name);
        }
        for node in asset.nodes() {
            let is_call = node.class == "Message" || node.object.get("bIsInterfaceCall").is_true();
            if is_call {
                found.push(node.member("FunctionReference").class);
            }
            // A pasted event does not say whether an interface or a parent declares it, so go by naming conventions.
            let declarer = overridden(node);
            let is_named_so = ["BPI_", "BI_", "I_"].iter().any(|start| declarer.starts_with(start));
            if is_named_so || declarer.ends_with("Interface") {
                found.push(declarer);
            }
            let of_any_object = node.pins.iter().filter(|pin| *pin.ty.element() == Ty::object("Object"));
            found.extend(of_any_object.map(|pin| class_name(&pin.type_path)));
        }
    }
    let classes: HashSet<&str> =
        assets.iter().filter(|asset| asset.kind != AssetKind::Interface).map(|asset| &*asset.name).collect();
    let mut found: HashSet<String> = found.into_iter().map(str::to_owned).collect();
    found.retain(|name| !matches!(&**name, "" | "Object" | "Actor") && !classes.contains(&**name));
    found.insert("Interface".to_owned());
    found
}

/// The class that declares the event or function that `node` overrides, or an empty string.
pub fn overridden<'t>(node: &Node<'t>) -> &'t str {
    match node.class {
        "Event" => node.member("EventReference").class,
        "FunctionEntry" => node.member("FunctionReference").class,
        _ => "",
    }
}

/// The subclass constraints that the graphs imply.
struct Constraints {
    /// The hierarchy so far.
    classes: Classes,
    /// For each class whose parent is not known, the classes that it must inherit from.
    required_ancestors: IndexMap<String, IndexSet<String>>,
}

impl Constraints {
    fn gather(&mut self, asset: &Asset, graph: &Graph) {
        for node in &graph.nodes {
            if asset.kind == AssetKind::Class {
                let keys = ["FunctionReference", "VariableReference", "DelegateReference"];
                let is_inherited = keys.iter().any(|key| node.object.get(key).get("bSelfContext").is_true());
                let target = node.target().filter(|pin| is_inherited && pin.value.is_empty());
                self.require(&asset.name, target.and_then(|pin| pin.ty.class()).unwrap_or_default());
                self.require(&asset.name, overridden(node));
                if node.class == "CallParentFunction" {
                    self.require(&asset.name, node.member("FunctionReference").class);
                }
            }
            for pin in &node.pins {
                let Some(class) = pin.ty.element().class() else { continue };
                let is_engine_component = pin.type_path.starts_with("/Script/") && class.ends_with("Component");
                if is_engine_component || pin.is_output && node.class.starts_with("AddComponent") {
                    self.require(class, COMPONENT);
                }
                if pin.is_output {
                    if node.class.starts_with("SpawnActor") {
                        self.require(class, "Actor");
                    }
                } else if matches!(pin.ty, Ty::Class(_)) {
                    self.require(class_name(&pin.value), class);
                }
                for source in pin.links.iter().map(|&end| graph.pin(end)).filter(|source| source.is_output) {
                    self.require(source.ty.element().class().unwrap_or_default(), class);
                }
            }
        }
    }

    /// Records that `class` inherits from `ancestor`, unless the known parents settle that.
    fn require(&mut self, class: &str, ancestor: &str) {
        let Classes { parents, .. } = &self.classes;
        let is_class = |name: &str| !matches!(name, "" | "Object") && !self.classes.is_interface(name);
        if is_class(ancestor) && !self.classes.inherits(class, ancestor) {
            let open = self.classes.ancestry(class).find(|each| !parents.contains_key(*each));
            if let Some(open) = open.filter(|open| is_class(open)) {
                self.required_ancestors.entry(open.to_owned()).or_default().insert(ancestor.to_owned());
            }
        }
    }

    /// Picks a parent for each class. With single inheritance its required ancestors form a chain, so the lowest
    /// becomes its parent, and must in turn inherit from the others.
    fn solve(mut self) -> Classes {
        let order = self.children_first();
        for (rank, class) in order.iter().enumerate() {
            let mut required_ancestors =
                self.required_ancestors.swap_remove(class).unwrap_or_default().into_iter().collect::<Vec<_>>();
            required_ancestors.retain(|ancestor| order.get_index_of(ancestor) > Some(rank));
            required_ancestors.sort_by_key(|ancestor| order.get_index_of(ancestor));
            if let Some((parent, others)) = required_ancestors.split_first() {
                for other in others.iter().take(MAX_DEPTH) {
                    self.require(parent, other);
                }
                self.classes.parents.insert(class.clone(), parent.clone());
            }
        }
        // Break the cycles of blueprints that name one another as parents.
        for class in &order {
            if self.classes.ancestry(class).count() > MAX_DEPTH {
                self.classes.parents.insert(class.clone(), "Actor".to_owned());
            }
        }
        self.classes
    }

    /// Sorts the classes topologically, each before its ancestors. Ties go to blueprints first and engine classes last.
    fn children_first(&self) -> IndexSet<String> {
        let known = self.classes.parents.iter();
        let edges = known.chain(
            self.required_ancestors
                .iter()
                .flat_map(|(class, required_ancestors)| required_ancestors.iter().map(move |up| (class, up))),
        );
        // For each class: how many of its children are not yet in the order, and its ancestors.
        let mut graph = IndexMap::<&String, (usize, Vec<&String>)>::new();
        for (class, ancestor) in edges {
            graph.entry(class).or_default().1.push(ancestor);
            graph.entry(ancestor).or_default().0 += 1;
        }
        let key = |index: usize, class: &String, children: usize| {
            let is_known = self.classes.parents.contains_key(class) || class == "Object";
            (children > 0, !self.classes.imported.contains(class), is_known, index)
        };
        let mut waiting: BTreeSet<_> =
            graph.iter().enumerate().map(|(index, (class, (children, _)))| key(index, class, *children)).collect();
        let mut order = IndexSet::new();
        while let Some((.., index)) = waiting.pop_first() {
            if let Some((&class, _)) = graph.get_index(index) {
                order.insert(class.clone());
            }
            for ancestor in std::mem::take(&mut graph[index].1) {
                let Some((index, _, (children, _))) = graph.get_full_mut(ancestor) else { continue };
                *children -= 1;
                if *children == 0 && waiting.remove(&key(index, ancestor, 1)) {
                    waiting.insert(key(index, ancestor, 0));
                }
            }
        }
        order
    }
}
