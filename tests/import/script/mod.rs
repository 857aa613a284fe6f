//! Reads a short description of Blueprint nodes, and writes it as the text that Unreal would.
//!
//! A line is a node, `FROM > ID: KIND SUBJECT | INPUTS -> OUTPUTS | PROPERTY | ...`, of which only `KIND` is needed:
//!
//! ```text
//! BeginPlay
//! > loop: Macro ForLoop | execute; FirstIndex:int=1; LastIndex:int=3 -> LoopBody; Index:int; Completed
//! twice: Math Multiply_IntInt | A:int<loop.Index; B:int=2 -> ReturnValue:int
//! > Print <twice
//! loop.Completed > Print done
//! ```
//!
//! | part | meaning |
//! | --- | --- |
//! | `FROM >` | links an exec output to this node. With no `FROM`, it is the first one of the last node that has any |
//! | `FROM > ID.Pin` | only links. On either side, an `ID` alone is that node's first exec pin |
//! | `KIND` | one of the shorthands in `kinds`, or else a class without its `K2Node_` |
//! | a pin | `Name:type=default<ID.Pin!flag`. With no type it is an exec pin, and `<ID` is a node's first data output |
//! | `Pin/Field` | a part of the split pin `Pin`, which comes before it |
//! | `@Name` | in a property, the path of that class, struct or enum |
//! | `{` and `}` | enclose the graph inside the node before them |
//! | `# LIST NAME` | starts a graph that the asset's property `LIST` names |
//! | `#var Name:type=default`, `#set PROPERTY` | a variable of the asset, and another of its properties |

mod kinds;
mod types;
mod write;

pub use types::Dialect;

/// The nodes as the editor copies them.
pub fn paste(script: &str, dialect: Dialect) -> String {
    write::paste(&Asset::read(script).graphs[0], dialect)
}

/// The whole asset `name` as the editor exports it.
pub fn export(name: &str, script: &str, dialect: Dialect) -> String {
    write::export(name, &Asset::read(script), dialect)
}

#[derive(Default)]
struct Asset {
    graphs: Vec<Graph>,
    variables: Vec<Pin>,
    properties: Vec<String>,
}

#[derive(Default)]
struct Graph {
    list: String,
    name: String,
    nodes: Vec<Node>,
}

#[derive(Default)]
struct Node {
    id: String,
    class: String,
    properties: Vec<String>,
    locals: Vec<Pin>,
    pins: Vec<Pin>,
    inner: Option<Graph>,
}

#[derive(Clone, Default)]
struct Pin {
    name: String,
    is_output: bool,
    ty: String,
    default: Option<String>,
    sources: Vec<String>,
    flags: Vec<String>,
    parent: Option<usize>,
    links: Vec<Place>,
}

/// The positions of a node in its graph, and of a pin in that node.
type Place = (usize, usize);

impl Asset {
    fn read(script: &str) -> Self {
        let mut asset = Self::default();
        let mut lines = script.lines().map(str::trim).filter(|line| !line.is_empty()).peekable();
        while let Some(&line) = lines.peek() {
            let heading = lines.next_if(|line| line.starts_with('#'));
            if let Some(variable) = line.strip_prefix("#var ") {
                asset.variables.push(Pin::read(variable, false));
            } else if let Some(property) = line.strip_prefix("#set ") {
                asset.properties.push(property.to_owned());
            } else {
                let (list, name) =
                    heading.map_or("UbergraphPages EventGraph", |line| &line[2..]).split_once(' ').unwrap();
                asset.graphs.push(Graph::read(list, name, &mut lines));
            }
        }
        asset
    }
}

impl Graph {
    fn read<'s>(list: &str, name: &str, lines: &mut std::iter::Peekable<impl Iterator<Item = &'s str>>) -> Self {
        let mut graph = Self { list: list.to_owned(), name: name.to_owned(), nodes: Vec::new() };
        let (mut last, mut links) = (String::new(), Vec::new());
        while let Some(line) = lines.next_if(|line| !line.starts_with('#')).filter(|&line| line != "}") {
            if line == "{" {
                let node = graph.nodes.last_mut().unwrap();
                node.inner = Some(Self::read("", &node.id, lines));
                continue;
            }
            let (from, line) = match line.split_once("> ").filter(|(from, _)| !from.contains(['|', ':'])) {
                Some((from, rest)) => (Some(if from.is_empty() { last.clone() } else { from.trim().to_owned() }), rest),
                None => (None, line),
            };
            let mut to = line.to_owned();
            if line.starts_with(char::is_uppercase) || line.contains(": ") {
                let node = Node::read(line, graph.nodes.len());
                to.clone_from(&node.id);
                if node.pins.iter().any(|pin| pin.is_output && pin.is_exec()) {
                    last.clone_from(&node.id);
                }
                graph.nodes.push(node);
            }
            links.extend(from.map(|from| (from, to)));
        }
        for (from, to) in links {
            graph.link(graph.find(&from, true, true), graph.find(&to, false, true));
        }
        graph.wire();
        graph
    }

    /// As the editor does, puts a conversion between a printed value and the pin that takes text.
    fn wire(&mut self) {
        for node in 0..self.nodes.len() {
            for pin in 0..self.nodes[node].pins.len() {
                let Pin { sources, flags, .. } = self.nodes[node].pins[pin].clone();
                for source in sources {
                    let mut from = self.find(&source, true, false);
                    if flags.iter().any(|flag| flag == "converts")
                        && let Some(conversion) = kinds::to_string(&self.nodes[from.0].pins[from.1].ty)
                    {
                        let added = self.nodes.len();
                        self.nodes.push(Node::read(&conversion, added));
                        self.link(from, (added, 1));
                        from = (added, 2);
                    }
                    self.link(from, (node, pin));
                }
            }
        }
    }

    fn find(&self, place: &str, is_output: bool, is_exec: bool) -> Place {
        let (id, name) = split(place, ".");
        let node = self.nodes.iter().position(|node| node.id == id).unwrap_or_else(|| panic!("no node for {place}"));
        let pin = self.nodes[node].pins.iter().position(|pin| {
            let is_usual = pin.is_exec() == is_exec && pin.name != "OutputDelegate";
            pin.is_output == is_output && name.map_or(is_usual, |name| pin.name == name)
        });
        (node, pin.unwrap_or_else(|| panic!("no pin for {place}")))
    }

    fn link(&mut self, from: Place, to: Place) {
        self.nodes[from.0].pins[from.1].links.push(to);
        self.nodes[to.0].pins[to.1].links.push(from);
    }
}

impl Node {
    fn read(line: &str, position: usize) -> Self {
        let (id, line) = match line.split_once(": ").filter(|(id, _)| !id.contains(' ')) {
            Some((id, rest)) => (id.to_owned(), rest),
            None => (format!("n{position}"), line),
        };
        let mut parts = line.split(" | ");
        let (kind, subject) = split(parts.next().unwrap(), " ");
        let mut node = Self { id, ..Self::default() };
        let mut pins = "";
        for part in parts {
            match part.strip_prefix("local ") {
                Some(local) => node.locals.push(Pin::read(local, false)),
                None if part.contains("->") => pins = part,
                None => node.properties.push(part.to_owned()),
            }
        }
        kinds::fill(&mut node, kind, subject.unwrap_or_default(), pins);
        node
    }

    fn add_pins(&mut self, pins: &str) {
        let (inputs, outputs) = split(pins, "->");
        for (list, is_output) in [(inputs, false), (outputs.unwrap_or_default(), true)] {
            for text in list.split(';').map(str::trim).filter(|text| !text.is_empty()) {
                let mut pin = Pin::read(text, is_output);
                if let Some((parent, _)) = pin.name.rsplit_once('/') {
                    let parent = parent.replace('/', "_");
                    pin.parent = self.pins.iter().position(|pin| pin.name == parent && pin.is_output == is_output);
                    pin.name = pin.name.replace('/', "_");
                }
                self.pins.push(pin);
            }
        }
    }
}

impl Pin {
    /// Backticks keep a name's outer spaces.
    fn read(text: &str, is_output: bool) -> Self {
        let mut flags = text.split('!');
        let mut sources = flags.next().unwrap().split('<');
        let (head, default) = split(sources.next().unwrap(), "=");
        let (name, ty) = split(head, ":");
        Self {
            name: name.trim_matches('`').to_owned(),
            is_output,
            ty: ty.unwrap_or("exec").to_owned(),
            default: default.map(str::to_owned),
            sources: sources.map(str::to_owned).collect(),
            flags: flags.map(str::to_owned).collect(),
            ..Self::default()
        }
    }

    fn is_exec(&self) -> bool {
        self.ty == "exec"
    }

    fn has(&self, flag: &str) -> bool {
        self.flags.iter().any(|each| each == flag)
    }
}

fn split<'s>(text: &'s str, at: &str) -> (&'s str, Option<&'s str>) {
    text.split_once(at).map_or((text, None), |(before, after)| (before, Some(after)))
}
