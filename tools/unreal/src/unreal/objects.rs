//! Reads T3D into a tree of objects. Knows nothing of nodes.

use foldhash::HashMap;

use super::value::{ABSENT, Value, fields, property};
use crate::report::{Origin, Refusal};

/// How deep objects may nest. Each collapsed graph takes two levels.
const MAX_DEPTH: usize = 64;

/// How many lines and inner objects a node may have. Finding a property or a pin takes a step for each.
const MAX_NODE: usize = 4096;

/// How many values the files of one import may hold, counting those in brackets.
const MAX_VALUES: usize = 8_000_000;

/// The most bytes of a name or a path, which are copied wherever they are used. Unreal's own names stop at 1,023 characters.
const MAX_NAME: usize = 4096;

/// A key that holds one of these words has a name or a path as its value.
const NAMING: [&str; 7] = ["Name", "Class", "Parent", "Object", "Interface", "Category", "Graph"];

/// All that stands between a `Begin Object` and its `End Object`.
#[derive(Debug, Default)]
pub struct Object {
    /// Without its package.
    pub class: String,
    pub origin: Origin,
    pub export_path: String,
    /// A pin is a property called `Pin`.
    pub properties: Vec<(String, Value)>,
    pub children: Vec<Object>,
    /// Lines that are no property.
    pub strays: Vec<usize>,
    by_name: HashMap<String, usize>,
    has_pin: bool,
}

impl Object {
    /// The objects of a file, as the children of one that stands for the file. Adds to the count of `values`.
    pub fn parse(file: usize, text: &str, values: &mut usize) -> Result<Object, Refusal> {
        read(file, &mut text.lines().zip(1..), true, values)
    }

    pub fn name(&self) -> &str {
        &self.origin.name
    }

    pub fn get(&self, key: &str) -> &Value {
        self.all(key).next().unwrap_or(&ABSENT)
    }

    pub fn text(&self, key: &str) -> &str {
        self.get(key).text()
    }

    /// The elements of an array, or each pin.
    pub fn all<'a>(&'a self, key: &str) -> impl Iterator<Item = &'a Value> {
        self.properties.iter().filter(move |(own, _)| own == key).map(|(_, value)| value)
    }

    /// The child that an object path ends in.
    pub fn child(&self, path: &str) -> Option<&Object> {
        self.by_name.get(last_name(path)).map(|&index| &self.children[index])
    }

    /// Plug-ins name their nodes as they like.
    pub fn is_node(&self) -> bool {
        self.class.contains("K2Node") || self.class == super::Node::COMMENT || self.has_pin
    }

    fn push(&mut self, key: String, value: Value) {
        self.has_pin |= key == "Pin";
        self.properties.push((key, value));
    }

    /// Takes out the child that a `Begin` line opens, and gives its position. An export opens each object twice, while
    /// pastes that were joined repeat names for different nodes.
    fn open(&mut self, header: &Value, origin: Origin, is_file: bool) -> (Object, usize) {
        let class = last_name(header.get("Class").text());
        if let Some(&index) = self.by_name.get(&origin.name).filter(|_| class.is_empty() || !is_file) {
            let mut child = std::mem::take(&mut self.children[index]);
            child.origin = origin;
            return (child, index);
        }
        self.by_name.insert(origin.name.clone(), self.children.len());
        self.children.push(Object::default());
        let export_path = header.get("ExportPath").text().to_owned();
        (Object { class: class.to_owned(), origin, export_path, ..Object::default() }, self.children.len() - 1)
    }
}

fn read(
    file: usize,
    lines: &mut dyn Iterator<Item = (&str, usize)>,
    is_outer: bool,
    values: &mut usize,
) -> Result<Object, Refusal> {
    let (mut current, mut outer) = (Object::default(), Vec::<(Object, usize)>::new());
    for (line, number) in lines {
        let line = line.trim_matches(|each: char| each.is_whitespace() || each == '\u{FEFF}');
        let origin = |name: &str| Origin { file, line: number, name: name.to_owned() };
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match word {
            "" => {}
            "Begin" if is_block(rest) => {
                if outer.len() == MAX_DEPTH {
                    return Err(Refusal::new(&origin(""), format!("objects nest more than {MAX_DEPTH} deep")));
                }
                let header = fields(rest);
                admit("", &header, values, origin)?;
                let (mut child, index) = current.open(&header, origin(header.get("Name").text()), outer.is_empty());
                if !rest.starts_with("Object") {
                    child.class = "Level".to_owned();
                }
                outer.push((std::mem::replace(&mut current, child), index));
            }
            "End" if is_block(rest) => {
                let Some((parent, index)) = outer.pop() else {
                    let refusal = Refusal::new(&origin(""), "this ends an object that never began");
                    return Err(refusal.help("the start of the text is missing; copy it again"));
                };
                let child = std::mem::replace(&mut current, parent);
                if child.properties.len() + child.children.len() > MAX_NODE && child.is_node() {
                    let message = format!("`{}` has more than {MAX_NODE} pins and properties", child.name());
                    return Err(Refusal::new(&child.origin, message));
                }
                current.children[index] = child;
            }
            "CustomProperties" => {
                if let Some(pin) =
                    rest.trim_start().strip_prefix("Pin").and_then(|pin| pin.strip_prefix(char::is_whitespace))
                {
                    let damaged =
                        || Refusal::new(&origin(""), "this pin is cut or damaged").help("copy the text again");
                    let pin = Value::parse(pin).filter(|pin| !pin.entries().is_empty()).ok_or_else(damaged)?;
                    admit("Pin", &pin, values, origin)?;
                    current.push("Pin".to_owned(), pin);
                }
            }
            _ if is_outer && outer.is_empty() && line.starts_with("BPGraph(") => {
                let copied =
                    Value::parse(line).ok_or_else(|| Refusal::new(&origin(""), "this graph is cut or damaged"))?;
                admit("", &copied, values, origin)?;
                let mut graph = read(
                    file,
                    &mut copied.get("NodesString").text().lines().map(|line| (line, number)),
                    false,
                    values,
                )?;
                graph.class = "BPGraph".to_owned();
                graph.origin = origin(copied.get("GraphName").text());
                current.children.push(graph);
            }
            _ => match property(line) {
                Some((key, value)) if !outer.is_empty() => {
                    admit(&key, &value, values, origin)?;
                    current.push(key, value);
                }
                _ => current.strays.push(number),
            },
        }
    }
    if outer.is_empty() {
        return Ok(current);
    }
    let refusal = Refusal::new(&current.origin, format!("`{}` has no `End Object`", current.name()));
    Err(refusal.help("the end of the text is missing; copy it again"))
}

/// Counts a line's values, and refuses a name among them that is too long.
fn admit(key: &str, value: &Value, values: &mut usize, origin: impl Fn(&str) -> Origin) -> Result<(), Refusal> {
    let mut has_long_name = false;
    let mut visit = |key: &str, value: &Value| {
        *values += 1;
        has_long_name |= value.text().len() > MAX_NAME && NAMING.iter().any(|word| key.contains(word));
    };
    visit(key, value);
    value.walk(&mut visit);
    let message = match *values > MAX_VALUES {
        true => format!("the text holds more than {MAX_VALUES} values"),
        false if has_long_name => format!("a name here is longer than {MAX_NAME} bytes"),
        false => return Ok(()),
    };
    Err(Refusal::new(&origin(""), message))
}

fn is_block(rest: &str) -> bool {
    matches!(rest.split_whitespace().next(), Some("Object" | "Map" | "Level" | "Actor" | "Surface"))
}

/// An object path without the class and quotes that its four spellings put around it.
pub fn bare_path(path: &str) -> &str {
    let path = path.trim_matches('"');
    let inside = path.strip_suffix('\'').and_then(|path| path.split_once('\''));
    let path = inside.map_or(path, |(_, inside)| inside).trim_matches('"');
    if path == "None" { "" } else { path }
}

pub fn last_name(path: &str) -> &str {
    let name = bare_path(path).rsplit(['.', ':']).next().unwrap_or_default();
    // A graph's name may hold a slash, but only a package's starts with one.
    if name.starts_with('/') { name.rsplit('/').next().unwrap_or_default() } else { name }
}

/// The name that an author knows a class by. The classes that Unreal generates for a blueprint add to it.
pub fn class_name(path: &str) -> &str {
    let name = last_name(path);
    let name = name.strip_prefix("Default__").unwrap_or(name);
    let name = name.strip_prefix("SKEL_").unwrap_or(name);
    name.strip_suffix("_C").unwrap_or(name)
}
