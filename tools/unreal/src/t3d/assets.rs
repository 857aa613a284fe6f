//! Finds the blueprints among the objects of the files, and rejects other kinds of asset.

use std::path::Path;

use indexmap::IndexMap;

use super::class_values::{self, is_class_values};
use super::model::{Asset, AssetKind, Graph, GraphKind, Node, VariableDecl};
use super::objects::Object;
use super::paths::class_name;
use super::value::Value;
use super::wildcards::resolve_types;
use super::{links, paste, wiring};
use crate::report::{Notes, Origin, ReadError};

/// The vertical gap between the pages of an event graph when they are merged into one.
const PAGE_GAP: i64 = 400;

pub const NO_NODES: &str = "this text holds no Blueprint nodes";
pub const COPY_NODES: &str = "in a Blueprint's graph, select nodes and copy them; the text starts with `Begin Object`";

/// Reads the blueprints of all `files`, each a path and a root object. Pastes from the same blueprint are merged.
pub fn assets<'t>(files: &'t [(&str, Object)], notes: &mut Notes) -> Result<Vec<Asset<'t>>, ReadError> {
    let mut assets = IndexMap::<String, Asset>::new();
    for (index, (path, file)) in files.iter().enumerate() {
        let origin = Origin { file: index, line: 1, name: String::new() };
        for object in &file.children {
            reject_other_assets(object)?;
        }
        note_skipped_lines(file, index, notes);
        let mut found: Vec<Asset> =
            file.children.iter().filter(|object| is_export(object)).map(|object| exported(object, notes)).collect();
        if let Some(paste) = pasted(file, path, &origin, notes) {
            found.push(paste);
        }
        if found.is_empty() && !file.children.iter().any(is_class_values) {
            return Err(match file.children.first() {
                Some(object) => {
                    ReadError::new(&object.origin, format!("this is a `{}`, not a Blueprint graph", object.class))
                }
                None => ReadError::new(&origin, NO_NODES),
            }
            .help(COPY_NODES));
        }
        for mut asset in found {
            match assets.get_mut(&asset.name) {
                Some(earlier) if earlier.object.is_some() && asset.object.is_some() => {
                    return Err(ReadError::new(&asset.origin, format!("`{}` is given twice", asset.name)));
                }
                Some(earlier) => {
                    if asset.object.is_some() {
                        std::mem::swap(earlier, &mut asset);
                    }
                    add_pages(&mut earlier.graphs[0].nodes, vec![asset.graphs.remove(0).nodes]);
                    earlier.graphs.append(&mut asset.graphs);
                }
                None => {
                    assets.insert(asset.name.clone(), asset);
                }
            }
        }
    }
    for values in files.iter().flat_map(|(_, file)| &file.children).filter(|object| is_class_values(object)) {
        class_values::attach(values, &mut assets)?;
    }
    let mut assets: Vec<Asset> = assets.into_values().collect();
    // A library that is imported alone becomes a blueprint, so that the command can call its functions.
    if let [only @ Asset { kind: AssetKind::Library, .. }] = &mut assets[..] {
        only.kind = AssetKind::Class;
        only.parent = String::new();
    }
    for asset in &mut assets {
        resolve_types(asset);
    }
    Ok(assets)
}

fn is_export(object: &Object) -> bool {
    object.class.ends_with("Blueprint")
}

/// Fails if the object belongs to a material, a level or another kind of graph.
fn reject_other_assets(object: &Object) -> Result<(), ReadError> {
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
    Err(ReadError::new(&object.origin, format!("this is part of {what}, not of a Blueprint graph"))
        .help(help)
        .content_free())
}

/// Reports the lines that could not be parsed, but only in objects that hold logic. Others, such as a thumbnail, have
/// data formats of their own.
fn note_skipped_lines(object: &Object, file: usize, notes: &mut Notes) {
    if let [line, more @ ..] = &object.skipped_lines[..] {
        let more = if more.is_empty() { String::new() } else { format!(", like {} more", more.len()) };
        let origin = Origin { file, line: *line, name: object.name().to_owned() };
        notes.note_difference(&origin, format!("this line is not T3D, and is skipped{more}"));
    }
    let has_logic = |child: &&Object| child.is_node() || is_export(child) || child.class.ends_with("Graph");
    for child in object.children.iter().filter(has_logic) {
        note_skipped_lines(child, file, notes);
    }
}

/// Makes a blueprint of the loose nodes and copied graphs of a file. `None` if it has neither.
fn pasted<'t>(file: &'t Object, path: &str, origin: &Origin, notes: &mut Notes) -> Option<Asset<'t>> {
    let stem = Path::new(path).file_stem().and_then(|stem| stem.to_str()).unwrap_or("Pasted");

    let mut macros = Vec::new();
    let mut graphs = paste::graphs(wiring::nodes(file, &mut macros, notes), "Pasted");
    let copied = || file.children.iter().filter(|object| matches!(&*object.class, "BPGraph" | "EdGraph"));
    let mut pages = Vec::new();
    for graph in copied() {
        let nodes = wiring::nodes(graph, &mut macros, notes);
        let mut found = paste::graphs(nodes, graph.name());
        pages.push(found.remove(0).nodes);
        graphs.append(&mut found);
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

/// Reads a whole exported blueprint.
fn exported<'t>(object: &'t Object, notes: &mut Notes) -> Asset<'t> {
    let mut graphs = vec![Graph::new("", GraphKind::Events, Vec::new())];
    let mut macros = Vec::new();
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
        if !interface.is_empty() {
            interfaces.push(interface.to_owned());
        }
        listed.extend(record.get("Graphs").entries().iter().map(|(_, path)| (path, GraphKind::Function, interface)));
    }
    let mut seen = foldhash::HashSet::default();
    let mut pages = Vec::new();
    for (path, kind, interface) in listed {
        let Some(graph) = object.child(path.text()) else {
            notes.note_difference(
                &object.origin,
                format!("the graph `{}` is listed, but is not in the text", path.text()),
            );
            continue;
        };
        if !seen.insert(graph.name()) {
            continue;
        }
        if graph.class.starts_with("Animation") || graph.children.iter().any(|node| reject_other_assets(node).is_err())
        {
            notes.note_difference(&graph.origin, format!("an `{}` has no logic to run, and is left out", graph.class));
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
        notes.note_difference(
            &object.origin,
            format!("the binding of `{property}` on the widget `{widget}` is left out"),
        );
    }
    let parts = object.children.iter().chain(object.children.iter().flat_map(|child| &child.children));
    let is_dispatcher = |record: &&Value| record.get("VarType").get("PinCategory").text() == "mcdelegate";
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
        defaults: None,
        parent: class_name(object.text("ParentClass")).to_owned(),
        interfaces,
        variables: object.all("NewVariables").filter(|record| !is_dispatcher(record)).map(VariableDecl::read).collect(),
        graphs,
    }
}

/// Appends each page to an event graph, moved down so that it lies below the nodes before it.
fn add_pages<'t>(nodes: &mut Vec<Node<'t>>, pages: Vec<Vec<Node<'t>>>) {
    let height = |node: &Node| i64::from(node.object.text("NodeHeight").parse::<i32>().unwrap_or(0));
    let lowest = |nodes: &[Node]| nodes.iter().filter_map(|node| Some(node.at?.1 + height(node))).max();
    let mut bottom = lowest(nodes);
    for mut page in pages {
        let top = page.iter().filter_map(|node| Some(node.at?.1)).min();
        if let (Some(bottom), Some(top)) = (bottom, top) {
            for node in &mut page {
                for at in node.at.iter_mut().chain(node.pins.iter_mut().flat_map(|pin| &mut pin.reroutes)) {
                    at.1 += bottom + PAGE_GAP - top;
                }
            }
        }
        bottom = bottom.max(lowest(&page));
        links::append(nodes, page);
    }
}
