//! Finds the blueprints in a file, and refuses what is none.

use std::path::Path;

use indexmap::IndexMap;

use super::{Asset, AssetKind, Graph, GraphKind, Node, Object, Variable, class_name, paste, wiring};

use crate::report::{Notes, Origin, Refusal};
use crate::types::Ty;

/// The space between two pages of an event graph, which become one.
const PAGE_GAP: i64 = 400;

pub const NO_NODES: &str = "this text holds no Blueprint nodes";
pub const COPY_NODES: &str = "in a Blueprint's graph, select nodes and copy them; the text starts with `Begin Object`";

/// The blueprints of all the files, each of which is a path and its objects. Pastes from one blueprint are joined.
pub fn assets<'t>(files: &'t [(&str, Object)], notes: &mut Notes) -> Result<Vec<Asset<'t>>, Refusal> {
    let mut assets = IndexMap::<String, Asset>::new();
    for (index, (path, file)) in files.iter().enumerate() {
        let origin = Origin { file: index, line: 1, name: String::new() };
        file.children.iter().try_for_each(refuse_foreign)?;
        note_strays(file, index, notes);
        let mut found: Vec<Asset> =
            file.children.iter().filter(|object| is_export(object)).map(|object| exported(object, notes)).collect();
        found.extend(pasted(file, path, &origin, notes));
        if found.is_empty() {
            return Err(match file.children.first() {
                Some(object) => {
                    Refusal::new(&object.origin, format!("this is a `{}`, not a Blueprint graph", object.class))
                }
                None => Refusal::new(&origin, NO_NODES),
            }
            .help(COPY_NODES));
        }
        for mut asset in found {
            match assets.get_mut(&asset.name) {
                Some(earlier) if earlier.object.is_some() && asset.object.is_some() => {
                    return Err(Refusal::new(&asset.origin, format!("`{}` is given twice", asset.name)));
                }
                Some(earlier) => {
                    if asset.object.is_some() {
                        std::mem::swap(earlier, &mut asset);
                    }
                    add_pages(&mut earlier.graphs[0].nodes, vec![asset.graphs.remove(0).nodes]);
                    earlier.graphs.append(&mut asset.graphs);
                }
                None => _ = assets.insert(asset.name.clone(), asset),
            }
        }
    }
    let mut assets: Vec<Asset> = assets.into_values().collect();
    // On its own, a library is of more use as a blueprint, whose functions the command can call.
    if let [only @ Asset { kind: AssetKind::Library, .. }] = &mut assets[..] {
        (only.kind, only.parent) = (AssetKind::Class, String::new());
    }
    assets.iter_mut().for_each(settle_types);
    Ok(assets)
}

fn is_export(object: &Object) -> bool {
    object.class.ends_with("Blueprint")
}

fn refuse_foreign(object: &Object) -> Result<(), Refusal> {
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| object.class.starts_with(prefix));
    let (what, help) = if is(&["Material"]) {
        ("a material", "a material describes a shader, and has no logic to run; copy nodes from a Blueprint instead")
    } else if is(&["AnimGraphNode", "AnimState"]) {
        ("an animation graph", "copy the animation blueprint's event graph or functions instead")
    } else if is(&["Niagara", "SoundCue", "Metasound", "BehaviorTree", "PCGEditor", "ControlRig", "EnvironmentQuery"]) {
        ("a graph of another kind", "copy nodes from a Blueprint's event graph, function or macro instead")
    } else if object.class == "Level" {
        ("a level or its actors", "open the actor's Blueprint, or the level's, and copy its nodes instead")
    } else {
        return Ok(());
    };
    Err(Refusal::new(&object.origin, format!("this is part of {what}, not of a Blueprint graph")).help(help).generic())
}

/// Other objects, such as a thumbnail, hold data in forms of their own.
fn note_strays(object: &Object, file: usize, notes: &mut Notes) {
    if let [line, more @ ..] = &object.strays[..] {
        let more = if more.is_empty() { String::new() } else { format!(", like {} more", more.len()) };
        let origin = Origin { file, line: *line, name: object.name().to_owned() };
        notes.differs(&origin, format!("this line is not T3D, and is skipped{more}"));
    }
    let has_logic = |child: &&Object| child.is_node() || is_export(child) || child.class.ends_with("Graph");
    object.children.iter().filter(has_logic).for_each(|child| note_strays(child, file, notes));
}

fn pasted<'t>(file: &'t Object, path: &str, origin: &Origin, notes: &mut Notes) -> Option<Asset<'t>> {
    let stem = Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or("Pasted");

    let mut macros = Vec::new();
    let mut graphs = paste::graphs(wiring::nodes(file, &mut macros, notes), "Pasted");
    let copied = || file.children.iter().filter(|object| matches!(&*object.class, "BPGraph" | "EdGraph"));
    let mut pages = Vec::new();
    for graph in copied() {
        let nodes = wiring::nodes(graph, &mut macros, notes);
        let mut own = paste::graphs(nodes, graph.name());
        pages.push(own.remove(0).nodes);
        graphs.append(&mut own);
    }
    add_pages(&mut graphs[0].nodes, pages);
    if !file.children.iter().any(Object::is_node) && copied().next().is_none() {
        return None;
    }
    graphs.append(&mut macros);
    let nodes: Vec<&Node> = graphs.iter().flat_map(|graph| &graph.nodes).collect();
    let name = paste::owner(&file.children, &nodes).map_or_else(|| paste::name_after(stem, &nodes), str::to_owned);
    Some(Asset { name, origin: origin.clone(), graphs, ..Asset::default() })
}

fn exported<'t>(object: &'t Object, notes: &mut Notes) -> Asset<'t> {
    let (mut graphs, mut macros) = (vec![Graph::new("", GraphKind::Events, Vec::new())], Vec::new());
    let lists = [
        ("UbergraphPages", GraphKind::Events),
        ("FunctionGraphs", GraphKind::Function),
        ("MacroGraphs", GraphKind::Macro),
        ("DelegateSignatureGraphs", GraphKind::Dispatcher),
    ];
    let mut listed: Vec<_> =
        lists.into_iter().flat_map(|(key, kind)| object.all(key).map(move |path| (path, kind, ""))).collect();
    let mut interfaces = Vec::new();
    for record in object.all("ImplementedInterfaces") {
        let interface = class_name(record.get("Interface").text());
        interfaces.extend((!interface.is_empty()).then(|| interface.to_owned()));
        listed.extend(record.get("Graphs").entries().iter().map(|(_, path)| (path, GraphKind::Function, interface)));
    }
    let (mut seen, mut pages) = (foldhash::HashSet::default(), Vec::new());
    for (path, kind, interface) in listed {
        let Some(graph) = object.child(path.text()) else {
            notes.differs(&object.origin, format!("the graph `{}` is listed, but is not in the text", path.text()));
            continue;
        };
        if !seen.insert(graph.name()) {
            continue;
        }
        if graph.class.starts_with("Animation") || graph.children.iter().any(|node| refuse_foreign(node).is_err()) {
            notes.differs(&graph.origin, format!("an `{}` has no logic to run, and is left out", graph.class));
            continue;
        }
        let nodes = wiring::nodes(graph, &mut macros, notes);
        match kind {
            GraphKind::Events => pages.push(nodes),
            _ => graphs.push(Graph { interface: interface.to_owned(), ..Graph::new(graph.name(), kind, nodes) }),
        }
    }
    add_pages(&mut graphs[0].nodes, pages);
    graphs.append(&mut macros);
    for binding in object.all("Bindings") {
        let [widget, property] = ["ObjectName", "PropertyName"].map(|key| binding.get(key).text());
        notes.differs(&object.origin, format!("the binding of `{property}` on the widget `{widget}` is left out"));
    }
    let parts = object.children.iter().chain(object.children.iter().flat_map(|child| &child.children));
    let is_dispatcher = |record: &&super::Value| record.get("VarType").get("PinCategory").text() == "mcdelegate";
    Asset {
        name: object.name().to_owned(),
        origin: object.origin.clone(),
        kind: match object.text("BlueprintType") {
            "BPTYPE_FunctionLibrary" | "BPTYPE_MacroLibrary" => AssetKind::Library,
            "BPTYPE_Interface" => AssetKind::Interface,
            _ => AssetKind::Class,
        },
        object: Some(object),
        parts: parts.map(|part| (part.name(), part)).rev().collect(),
        parent: class_name(object.text("ParentClass")).to_owned(),
        interfaces,
        variables: object.all("NewVariables").filter(|record| !is_dispatcher(record)).map(Variable::read).collect(),
        graphs,
    }
}

fn add_pages<'t>(nodes: &mut Vec<Node<'t>>, pages: Vec<Vec<Node<'t>>>) {
    let height = |node: &Node| i64::from(node.object.text("NodeHeight").parse::<i32>().unwrap_or(0));
    let lowest = |nodes: &[Node]| nodes.iter().filter_map(|node| Some(node.at?.1 + height(node))).max();
    let mut bottom = lowest(nodes);
    for mut page in pages {
        if let (Some(bottom), Some(top)) = (bottom, page.iter().filter_map(|node| Some(node.at?.1)).min()) {
            page.iter_mut().filter_map(|node| node.at.as_mut()).for_each(|at| at.1 += bottom + PAGE_GAP - top);
        }
        bottom = bottom.max(lowest(&page));
        wiring::append(nodes, page);
    }
}

/// Names the class of `self` pins, and gives a type to each wildcard that no input of a macro stands for.
fn settle_types(asset: &mut Asset) {
    let own = Ty::object(if asset.kind == AssetKind::Class { &asset.name } else { "Object" });
    let is_self = |ty: &Ty| ty.class() == Some(Ty::SELF);
    let declared = |ty: &Ty| {
        ty.map(&|ty| match ty {
            Ty::Wildcard | Ty::Exec => Ty::Int,
            _ if is_self(ty) => own.clone(),
            _ => ty.clone(),
        })
    };
    asset.variables.iter_mut().for_each(|variable| variable.ty = declared(&variable.ty));
    for graph in &mut asset.graphs {
        graph.locals.iter_mut().for_each(|local| local.ty = declared(&local.ty));
        let has_wildcard = |entry: &Node| entry.outputs().any(|(_, pin)| pin.ty.has_wildcard());
        let is_generic = graph.kind == GraphKind::Macro && graph.entry().is_some_and(has_wildcard);
        for node in 0..graph.nodes.len() {
            let fallback = if graph.nodes[node].class == "PromotableOperator" { Ty::Float } else { Ty::Int };
            for pin in 0..graph.nodes[node].pins.len() {
                let pin = super::End { node, pin };
                let linked = graph.pin(pin).links.iter().map(|&end| &graph.pin(end).ty).find(|ty| !ty.has_wildcard());
                let ty = match linked {
                    Some(linked) if graph.pin(pin).ty.has_wildcard() => linked,
                    _ => &graph.pin(pin).ty,
                };
                graph.nodes[node].pins[pin.pin].ty = ty.map(&|ty| match ty {
                    Ty::Wildcard if !is_generic => fallback.clone(),
                    _ if is_self(ty) => own.clone(),
                    _ => ty.clone(),
                });
            }
        }
    }
}
