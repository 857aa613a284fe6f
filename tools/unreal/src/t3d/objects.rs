//! Reads T3D into a tree of objects. Knows nothing of nodes.

use foldhash::HashMap;

use super::paths::last_name;
use super::value::{ABSENT, Value, fields, property};
use crate::report::{Origin, ReadError};

/// How deep objects may nest. Each collapsed graph takes two levels.
const MAX_DEPTH: usize = 64;

/// How many properties and child objects a node may have. Finding a property or a pin is a linear search.
const MAX_NODE: usize = 4096;

/// How many values the files of one import may hold, counting those in brackets.
const MAX_VALUES: usize = 8_000_000;

/// The longest name or path, in bytes. Names are copied to each use. Unreal's own stop at 1,023 characters.
const MAX_NAME: usize = 4096;

/// A key that holds one of these words has a name or a path as its value.
const NAME_KEYS: [&str; 7] = ["Name", "Class", "Parent", "Object", "Interface", "Category", "Graph"];

/// The class of a comment box, which lacks the `K2Node` prefix of the other nodes.
pub const COMMENT_CLASS: &str = "EdGraphNode_Comment";

/// Everything between a `Begin Object` and its `End Object`.
#[derive(Debug, Default)]
pub struct Object {
    /// The class name, without its package.
    pub class: String,
    pub origin: Origin,
    pub export_path: String,
    /// A pin is a property called `Pin`.
    pub properties: Vec<(String, Value)>,
    pub children: Vec<Object>,
    /// The numbers of the lines that could not be parsed as properties.
    pub skipped_lines: Vec<usize>,
    by_name: HashMap<String, usize>,
    has_pin: bool,
}

impl Object {
    /// Parses a file into a root object whose children are the file's objects. Adds the number of values read to
    /// `values`.
    pub fn parse(file: usize, text: &str, values: &mut usize) -> Result<Object, ReadError> {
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

    /// Every value with this key: the elements of an array property, or the pins.
    pub fn all<'a>(&'a self, key: &str) -> impl Iterator<Item = &'a Value> {
        self.properties.iter().filter(move |(entry_key, _)| entry_key == key).map(|(_, value)| value)
    }

    /// The child that an object path ends in.
    pub fn child(&self, path: &str) -> Option<&Object> {
        self.by_name.get(last_name(path)).map(|&index| &self.children[index])
    }

    /// Whether the object is a graph's node. Plug-ins name their classes freely, so anything with a pin counts.
    pub fn is_node(&self) -> bool {
        self.class.contains("K2Node") || self.class == COMMENT_CLASS || self.has_pin
    }

    fn push(&mut self, key: String, value: Value) {
        self.has_pin |= key == "Pin";
        self.properties.push((key, value));
    }

    /// Moves out the child that a `Begin` line opens, and returns it with the index to put it back at. An export opens
    /// each object twice, so a repeated name normally reopens the child. But at the top of a file, a repeated name with
    /// a class is a new node, from another paste.
    fn open(&mut self, header: &Value, origin: Origin, is_file: bool) -> (Object, usize) {
        let class = last_name(header.get("Class").text());
        let may_reopen = class.is_empty() || !is_file;
        if may_reopen && let Some(&index) = self.by_name.get(&origin.name) {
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

/// Parses numbered lines. `is_outer` is false for the text that is nested in a `BPGraph(...)` line.
fn read(
    file: usize,
    lines: &mut dyn Iterator<Item = (&str, usize)>,
    is_outer: bool,
    values: &mut usize,
) -> Result<Object, ReadError> {
    let mut current = Object::default();
    let mut outer = Vec::<(Object, usize)>::new();
    for (line, number) in lines {
        let line = line.trim_matches(|each: char| each.is_whitespace() || each == '\u{FEFF}');
        let origin = |name: &str| Origin { file, line: number, name: name.to_owned() };
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        match word {
            "" => {}
            "Begin" if is_block(rest) => {
                if outer.len() == MAX_DEPTH {
                    return Err(ReadError::new(&origin(""), format!("objects nest more than {MAX_DEPTH} deep")));
                }
                let header = fields(rest);
                check_limits("", &header, values, origin)?;
                let (mut child, index) = current.open(&header, origin(header.get("Name").text()), outer.is_empty());
                if !rest.starts_with("Object") {
                    child.class = "Level".to_owned();
                }
                outer.push((std::mem::replace(&mut current, child), index));
            }
            "End" if is_block(rest) => {
                let Some((parent, index)) = outer.pop() else {
                    let error = ReadError::new(&origin(""), "this ends an object that never began");
                    return Err(error.help("the start of the text is missing; copy it again"));
                };
                let child = std::mem::replace(&mut current, parent);
                if child.properties.len() + child.children.len() > MAX_NODE && child.is_node() {
                    let message = format!("`{}` has more than {MAX_NODE} pins and properties", child.name());
                    return Err(ReadError::new(&child.origin, message));
                }
                current.children[index] = child;
            }
            "CustomProperties" => {
                if let Some(pin) =
                    rest.trim_start().strip_prefix("Pin").and_then(|pin| pin.strip_prefix(char::is_whitespace))
                {
                    let damaged =
                        || ReadError::new(&origin(""), "this pin is cut or damaged").help("copy the text again");
                    let pin = Value::parse(pin).filter(|pin| !pin.entries().is_empty()).ok_or_else(damaged)?;
                    check_limits("Pin", &pin, values, origin)?;
                    current.push("Pin".to_owned(), pin);
                }
            }
            _ if is_outer && outer.is_empty() && line.starts_with("BPGraph(") => {
                let copied =
                    Value::parse(line).ok_or_else(|| ReadError::new(&origin(""), "this graph is cut or damaged"))?;
                check_limits("", &copied, values, origin)?;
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
                    check_limits(&key, &value, values, origin)?;
                    current.push(key, value);
                }
                _ => current.skipped_lines.push(number),
            },
        }
    }
    if outer.is_empty() {
        return Ok(current);
    }
    let error = ReadError::new(&current.origin, format!("`{}` has no `End Object`", current.name()));
    Err(error.help("the end of the text is missing; copy it again"))
}

/// Enforces the limits on one line: adds its values to the count, and rejects a name that is too long.
fn check_limits(
    key: &str,
    value: &Value,
    values: &mut usize,
    origin: impl Fn(&str) -> Origin,
) -> Result<(), ReadError> {
    let mut has_long_name = false;
    let mut visit = |key: &str, value: &Value| {
        *values += 1;
        has_long_name |= value.text().len() > MAX_NAME && NAME_KEYS.iter().any(|word| key.contains(word));
    };
    visit(key, value);
    value.walk(&mut visit);
    let message = if *values > MAX_VALUES {
        format!("the text holds more than {MAX_VALUES} values")
    } else if has_long_name {
        format!("a name here is longer than {MAX_NAME} bytes")
    } else {
        return Ok(());
    };
    Err(ReadError::new(&origin(""), message))
}

fn is_block(rest: &str) -> bool {
    matches!(rest.split_whitespace().next(), Some("Object" | "Map" | "Level" | "Actor" | "Surface"))
}
