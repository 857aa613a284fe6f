//! Works out which class inherits from which. The text seldom says, but every wire shows that one class fits another.

use std::collections::BTreeSet;

use foldhash::HashSet;
use indexmap::{IndexMap, IndexSet};

use crate::report::Notes;
use crate::types::Ty;
use crate::unreal::{Asset, AssetKind, Graph, Node, class_name, engine_classes};

/// The most ancestors that a class is given.
const MAX_DEPTH: usize = 64;

/// Classes and interfaces, under the names that Unreal gives them.
#[derive(Default)]
pub struct Classes {
    /// One that is not here inherits from `Object`.
    parents: IndexMap<String, String>,
    imported: HashSet<String>,
    interfaces: HashSet<String>,
}

impl Classes {
    /// Also makes each pin that holds an interface hold any object.
    pub fn survey(assets: &mut [Asset], notes: &mut Notes) -> Self {
        let mut classes = Classes { interfaces: interfaces(assets), ..Classes::default() };
        let plain = |ty: &mut Ty| {
            *ty = ty.map(&|leaf| match leaf {
                Ty::Object(class) if classes.is_interface(class) => Ty::object("Object"),
                Ty::Class(class) if classes.is_interface(class) => Ty::Class("Object".into()),
                _ => leaf.clone(),
            });
        };
        for asset in &mut *assets {
            asset.variables.iter_mut().for_each(|variable| plain(&mut variable.ty));
            for graph in &mut asset.graphs {
                graph.locals.iter_mut().for_each(|local| plain(&mut local.ty));
                graph.nodes.iter_mut().flat_map(|node| &mut node.pins).for_each(|pin| plain(&mut pin.ty));
            }
        }
        let blueprints = || assets.iter().filter(|asset| asset.kind == AssetKind::Class);
        classes.imported = blueprints().map(|asset| asset.name.clone()).collect();
        classes.parents = engine_classes().map(|(child, parent)| (child.to_owned(), parent.to_owned())).collect();
        for asset in blueprints().filter(|asset| !asset.parent.is_empty()) {
            classes.parents.insert(asset.name.clone(), asset.parent.clone());
        }
        let mut evidence = Evidence { classes, above: IndexMap::new() };
        for asset in &*assets {
            asset.graphs.iter().for_each(|graph| evidence.gather(asset, graph));
        }
        let mut classes = evidence.solve();
        blueprints().for_each(|asset| classes.make_actor(asset, notes));
        classes
    }

    pub fn parent(&self, class: &str) -> Option<&str> {
        (class != "Object").then(|| self.parents.get(class).map_or("Object", String::as_str))
    }

    /// The class itself comes first, and `Object` last.
    pub fn lineage<'a>(&'a self, class: &'a str) -> impl Iterator<Item = &'a str> {
        std::iter::successors(Some(class), |class| self.parent(class)).take(MAX_DEPTH + 3)
    }

    pub fn inherits(&self, class: &str, ancestor: &str) -> bool {
        self.lineage(class).any(|each| each == ancestor)
    }

    /// A class and all that inherit from it.
    pub fn family<'a>(&'a self, class: &'a str) -> impl Iterator<Item = &'a str> {
        let below = self.parents.keys().filter(move |each| *each != class && self.inherits(each, class));
        std::iter::once(class).chain(below.map(String::as_str))
    }

    pub fn is_interface(&self, class: &str) -> bool {
        self.interfaces.contains(class)
    }

    /// Whether it becomes a blueprint. No extern can inherit from one.
    pub fn is_ours(&self, class: &str) -> bool {
        self.lineage(class).any(|each| self.imported.contains(each))
    }

    pub fn is_extern(&self, class: &str) -> bool {
        !matches!(class, "Object" | "Actor") && !self.is_ours(class) && !self.is_interface(class)
    }

    /// The nearest type that an extern can name.
    pub fn widen(&self, ty: &Ty) -> Ty {
        let wider = |class: &str| self.lineage(class).find(|each| !self.is_ours(each)).unwrap_or("Object").into();
        ty.map(&|leaf| match leaf {
            Ty::Object(class) => Ty::Object(wider(class)),
            Ty::Class(class) => Ty::Class(wider(class)),
            _ => leaf.clone(),
        })
    }

    /// Whether a pin of type `to` takes a `from` as it is.
    pub fn fits(&self, from: &Ty, to: &Ty) -> bool {
        match (from, to) {
            (Ty::Object(from), Ty::Object(to)) | (Ty::Class(from), Ty::Class(to)) => self.inherits(from, to),
            (Ty::Array(from), Ty::Array(to)) if matches!(**to, Ty::Object(_)) => self.fits(from, to),
            _ => from.is_same(to),
        }
    }

    /// Only an actor can be run by itself, and has the events that a component or widget needs.
    fn make_actor(&mut self, asset: &Asset, notes: &mut Notes) {
        let root = self.lineage(&asset.name).take_while(|&each| each != "Object").last().unwrap_or("Actor").to_owned();
        if root == "Actor" || self.imported.contains(&root) && self.parents.contains_key(&root) {
            return;
        }
        if root != asset.name {
            notes.differs(&asset.origin, format!("`{root}` is an actor here, so that its child can run by itself"));
        }
        self.parents.insert(root, "Actor".to_owned());
    }
}

fn interfaces(assets: &[Asset]) -> HashSet<String> {
    let mut found = Vec::new();
    for asset in assets {
        found.extend(asset.interfaces.iter().map(String::as_str));
        found.extend((asset.kind == AssetKind::Interface).then_some(&*asset.name));
        for node in asset.nodes() {
            let is_call = node.class == "Message" || node.object.get("bIsInterfaceCall").is_true();
            found.extend(is_call.then(|| node.member("FunctionReference").class));
            // Nothing but its name tells the interface of a pasted event from a parent.
            let declarer = overridden(node);
            let is_named_so = ["BPI_", "BI_", "I_"].iter().any(|start| declarer.starts_with(start));
            found.extend((is_named_so || declarer.ends_with("Interface")).then_some(declarer));
            let of_any_object = node.pins.iter().filter(|pin| *pin.ty.item() == Ty::object("Object"));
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

/// The class that declares the event or function which a node starts, or nothing.
pub fn overridden<'t>(node: &Node<'t>) -> &'t str {
    match node.class {
        "Event" => node.member("EventReference").class,
        "FunctionEntry" => node.member("FunctionReference").class,
        _ => "",
    }
}

struct Evidence {
    /// With the parents that are known.
    classes: Classes,
    /// For each class whose parent is not known, the classes that it must inherit from.
    above: IndexMap<String, IndexSet<String>>,
}

impl Evidence {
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
                let Some(class) = pin.ty.item().class() else { continue };
                if pin.is_output {
                    let is_spawned = node.class.starts_with("SpawnActor");
                    self.require(class, if is_spawned { "Actor" } else { "" });
                } else if matches!(pin.ty, Ty::Class(_)) {
                    self.require(class_name(&pin.value), class);
                }
                for source in pin.links.iter().map(|&end| graph.pin(end)).filter(|source| source.is_output) {
                    self.require(source.ty.item().class().unwrap_or_default(), class);
                }
            }
        }
    }

    /// Records that `class` inherits from `ancestor`, unless the known parents settle that.
    fn require(&mut self, class: &str, ancestor: &str) {
        let Classes { parents, .. } = &self.classes;
        let is_class = |name: &str| !matches!(name, "" | "Object") && !self.classes.is_interface(name);
        if is_class(ancestor) && !self.classes.inherits(class, ancestor) {
            let open = self.classes.lineage(class).find(|each| !parents.contains_key(*each));
            if let Some(open) = open.filter(|open| is_class(open)) {
                self.above.entry(open.to_owned()).or_default().insert(ancestor.to_owned());
            }
        }
    }

    /// The ancestors of a class form a line. So the lowest of them is its parent, which takes over the others.
    fn solve(mut self) -> Classes {
        let order = self.children_first();
        for (rank, class) in order.iter().enumerate() {
            let mut above = self.above.swap_remove(class).unwrap_or_default().into_iter().collect::<Vec<_>>();
            above.retain(|ancestor| order.get_index_of(ancestor) > Some(rank));
            above.sort_by_key(|ancestor| order.get_index_of(ancestor));
            if let Some((parent, others)) = above.split_first() {
                others.iter().take(MAX_DEPTH).for_each(|other| self.require(parent, other));
                self.classes.parents.insert(class.clone(), parent.clone());
            }
        }
        // Blueprints that were given as one another's parents would go on for ever.
        for class in &order {
            if self.classes.lineage(class).count() > MAX_DEPTH {
                self.classes.parents.insert(class.clone(), "Actor".to_owned());
            }
        }
        self.classes
    }

    /// Every class before its ancestors. Where that leaves a choice, blueprints come first and the engine's classes last.
    fn children_first(&self) -> IndexSet<String> {
        let known = self.classes.parents.iter();
        let edges = known.chain(self.above.iter().flat_map(|(class, above)| above.iter().map(move |up| (class, up))));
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
            order.extend(graph.get_index(index).map(|(&class, _)| class.clone()));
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
