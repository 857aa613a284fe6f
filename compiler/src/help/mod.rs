//! Describes the standard nodes and a host's, from the same tables that graphs are checked against.

mod keywords;

use std::fmt;

use bpvm_vm::catalog::Catalog;

pub use self::keywords::keyword_help;
use crate::check::template::Template;
use crate::declare::declare;
use crate::declare::imports::Imports;
use crate::declare::signature::{Form, Pin, Signature};
use crate::declare::symbols::{Callable, Home, LibraryNode, Routine, RoutineKind, Symbols};
use crate::diagnostics::{Diagnostics, Problems};
use crate::model::members::{self, StandardMember};
use crate::model::standard::{self, STANDARD_MACROS};
use crate::model::{Loader, read};
use crate::names::{Name, Names};

/// The category of all that externs declare.
const HOST: &str = "Host";

/// A node of the library or of a host.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct NodeHelp {
    pub name: String,
    /// A heading of the node reference, such as `Flow`.
    pub category: String,
    /// One line.
    pub help: String,
    /// The exec pins come first. A pure node has none.
    pub inputs: Vec<PinHelp>,
    pub outputs: Vec<PinHelp>,
}

#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct PinHelp {
    pub name: String,
    /// `Exec`, a type, or several that are separated by ` | `. `Wildcard` and `Other` stand for any types.
    pub ty: String,
    /// The default, as an expression. `None` means the type's default.
    pub default: Option<String>,
    pub by_ref: bool,
}

/// A pin as a graph would declare it.
impl fmt::Display for PinHelp {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}: {}", if self.by_ref { "ref " } else { "" }, self.name, self.ty)?;
        self.default.iter().try_for_each(|default| write!(formatter, " = {default}"))
    }
}

/// The built-in nodes, the standard macros, the nodes of `catalog` and the standard members, in that order.
#[doc(hidden)]
pub fn node_help(catalog: &Catalog) -> Vec<NodeHelp> {
    let mut symbols = declare(&[], Imports::default(), catalog, &mut Problems::default());
    let nodes = symbols.library.nodes.clone();
    let describe = |(_, &callable): (&Name, &Callable)| {
        let Callable::Library(index) = callable else { return None };
        library_help(&mut symbols, index)
    };
    let mut described: Vec<_> = nodes.iter().filter_map(describe).collect();
    described.extend(members::all().iter().filter_map(|member| standard_member(&mut symbols, member)));
    described
}

/// Describes the library's node with this index.
pub(crate) fn library_help(symbols: &mut Symbols, index: usize) -> Option<NodeHelp> {
    let catalog = symbols.library.catalog;
    let name = &symbols.library.nodes.name_at(index);
    let (node, signature) = symbols.library_node(index);
    let (category, help) = match node {
        LibraryNode::Builtin(node) => (node.category, node.help),
        LibraryNode::Macro(_) => {
            STANDARD_MACROS.iter().find(|each| each.name == &**name).map(|each| (each.category, each.help()))?
        }
        LibraryNode::Catalog(index) => (&*catalog.nodes()[index].category, &*catalog.nodes()[index].help),
    };
    Some(describe_node(symbols, name, category, help, &signature))
}

/// Describes a standard member, if it is a node for any graph. If two classes have one of its name, the second is shown with its class.
fn standard_member(symbols: &mut Symbols, member: &'static StandardMember) -> Option<NodeHelp> {
    let help = member.help()?;
    let is_first = members::named(member.name())[0].index == member.index;
    let name = if is_first { member.name() } else { &member.full_name };
    let callable = symbols.declare_node(member);
    let template = Template::standard(symbols, callable, member.class);
    Some(describe_node(symbols, name, member.category, help, &template.signature))
}

/// The events, nodes, methods and variables that the `externs` of these files declare.
///
/// # Errors
///
/// The mistakes in the files' declarations.
#[doc(hidden)]
pub fn extern_help(paths: &[&str], loader: &mut dyn Loader, catalog: &Catalog) -> Result<Vec<NodeHelp>, Diagnostics> {
    let mut sources = standard::sources();
    let mut problems = Problems::default();
    let mut tree = crate::model::Tree::new(paths.iter().copied(), loader);
    let Some(files) = read(&mut tree, &Default::default(), loader, &mut sources, &mut problems) else {
        return Err(problems.finish(&sources));
    };
    let mut symbols = declare(&files, Imports::new(&tree), catalog, &mut problems);
    for conflict in std::mem::take(&mut symbols.host.conflicts) {
        problems.report(conflict.problem);
    }
    if problems.errors() > 0 {
        return Err(problems.finish(&sources));
    }
    let mut nodes = host_routines(&mut symbols);
    nodes.extend(host_variables(&mut symbols));
    Ok(nodes)
}

fn host_routines(symbols: &mut Symbols) -> Vec<NodeHelp> {
    let routines: Vec<_> = symbols.routines.ids().filter(|&id| symbols.host.declares(Callable::Routine(id))).collect();
    let describe = |id| {
        let Routine { name, home, kind, pure, .. } = symbols.routines[id].clone();
        let class = home.class();
        let owner = class.map_or("", |class| symbols.class_name(class));
        let called = symbols.full_name(home, &name);
        let (name, help) = match kind {
            RoutineKind::Host(node) => (called, node.help.as_deref().unwrap_or("A node of the host.").to_owned()),
            RoutineKind::Event => (format!("Event {name}"), format!("An event that the host calls on any `{owner}`.")),
            _ => (called, format!("A function of the host's interface `{owner}`.")),
        };
        let template = match kind {
            RoutineKind::Event => Template::event(symbols, id),
            _ => Template::call(symbols, id, class, pure),
        };
        describe_node(symbols, &name, HOST, &help, &template.signature)
    };
    routines.into_iter().map(describe).collect()
}

fn host_variables(symbols: &mut Symbols) -> Vec<NodeHelp> {
    let mut nodes = Vec::new();
    for class in symbols.classes.ids().filter(|&class| symbols.classes[class].syntax.is_none()).collect::<Vec<_>>() {
        for (name, &field) in symbols.classes[class].fields.clone().iter() {
            let (is_writable, help) = match symbols.fields[field].property.map(|property| property.syntax) {
                Some(property) => (property.writable, property.help.as_deref().unwrap_or("A property of the host.")),
                None => (true, "A variable of the host's class."),
            };
            for (keyword, writes) in [("Get", false), ("Set", true)] {
                if writes && !is_writable {
                    continue;
                }
                let name = format!("{keyword} {}", symbols.full_name(Home::Class(class), name));
                let template = Template::member(symbols, class, field, writes);
                nodes.push(describe_node(symbols, &name, HOST, help, &template.signature));
            }
        }
    }
    nodes
}

fn describe_node(symbols: &Symbols, name: &str, category: &str, help: &str, signature: &Signature) -> NodeHelp {
    let [inputs, outputs] = pins_of(symbols, signature);
    NodeHelp { name: name.to_owned(), category: category.to_owned(), help: help.to_owned(), inputs, outputs }
}

/// The inputs and the outputs of a node.
pub(crate) fn pins_of(symbols: &Symbols, signature: &Signature) -> [Vec<PinHelp>; 2] {
    [
        pins(symbols, signature, &signature.exec_inputs, |form| &form.inputs),
        pins(symbols, signature, &signature.exec_outputs, |form| &form.outputs),
    ]
}

fn pins(symbols: &Symbols, signature: &Signature, exec: &Names<usize>, side: fn(&Form) -> &Vec<Pin>) -> Vec<PinHelp> {
    let exec =
        exec.names().map(|name| PinHelp { name: name.to_owned(), ty: "Exec".to_owned(), default: None, by_ref: false });
    let data = side(signature.form()).iter().enumerate().map(|(index, pin)| {
        let types: indexmap::IndexSet<_> =
            signature.forms.iter().map(|form| symbols.types.spell(side(form)[index].ty)).collect();
        let default = pin.default.as_deref().map(str::trim).or(pin.is_target().then_some("Self"));
        let ty = Vec::from_iter(types).join(" | ");
        PinHelp { name: pin.name.to_string(), ty, default: default.map(String::from), by_ref: pin.by_ref() }
    });
    exec.chain(data).collect()
}
