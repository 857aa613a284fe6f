//! Writes a script's graphs as T3D: each object is declared, with all inside it, and then defined.

use super::types::{Dialect, object};
use super::{Asset, Graph, Node, Pin, Place, split};

/// The blueprint that every paste was copied from.
const PASTED: &str = "BP_Test";

pub fn paste(graph: &Graph, dialect: Dialect) -> String {
    let writer = Writer { dialect, asset: PASTED };
    let mut text = String::new();
    let outer = format!("/Game/Tests/{PASTED}.{PASTED}:{}.", graph.name);
    for node in writer.graph(graph).children {
        node.write(&mut text, dialect, &outer, 0, Pass::Both);
    }
    text
}

pub fn export(name: &str, asset: &Asset, dialect: Dialect) -> String {
    let writer = Writer { dialect, asset: name };
    let mut lines: Vec<_> = asset.properties.iter().map(|property| writer.property(property)).collect();
    if !lines.iter().any(|line| line.starts_with("ParentClass=")) {
        lines.insert(0, writer.property("ParentClass=@Actor"));
    }
    for (n, graph) in asset.graphs.iter().enumerate().filter(|(_, graph)| graph.list != "Unlisted") {
        let n = asset.graphs[..n].iter().filter(|other| other.list == graph.list).count();
        lines.push(format!("{}({n})={}", graph.list, dialect.reference("Engine.EdGraph", &graph.name)));
    }
    lines.extend(writer.variables("NewVariables", &asset.variables));
    let children = asset.graphs.iter().map(|graph| writer.graph(graph)).collect();
    let blueprint = Object { class: "Engine.Blueprint".to_owned(), name: name.to_owned(), children, lines };
    let mut text = String::new();
    blueprint.write(&mut text, dialect, &format!("/Game/Tests/{name}."), 0, Pass::Both);
    text
}

struct Object {
    class: String,
    name: String,
    children: Vec<Object>,
    lines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Pass {
    Declare,
    Define,
    Both,
}

impl Object {
    fn write(&self, text: &mut String, dialect: Dialect, outer: &str, depth: usize, pass: Pass) {
        let Self { class, name, .. } = self;
        let indent = "   ".repeat(depth);
        let declared = match (pass, dialect) {
            (Pass::Define, _) => String::new(),
            (_, Dialect::Early) => format!("Class={} ", split(class, ".").1.unwrap()),
            _ => format!("Class=/Script/{class} "),
        };
        let path = format!("{outer}{name}");
        let exported = match dialect {
            Dialect::Ue55 => format!(" ExportPath={}", dialect.reference(class, &path)),
            _ => String::new(),
        };
        *text += &format!("{indent}Begin Object {declared}Name=\"{name}\"{exported}\n");
        let outer = format!("{path}{}", if path.contains(':') { '.' } else { ':' });
        for inner in [Pass::Declare, Pass::Define].into_iter().filter(|&inner| pass == inner || pass == Pass::Both) {
            self.children.iter().for_each(|child| child.write(text, dialect, &outer, depth + 1, inner));
        }
        if pass != Pass::Declare {
            self.lines.iter().for_each(|line| *text += &format!("{indent}   {line}\n"));
        }
        *text += &format!("{indent}End Object\n");
    }
}

struct Writer<'a> {
    dialect: Dialect,
    asset: &'a str,
}

impl Writer<'_> {
    fn graph(&self, graph: &Graph) -> Object {
        let children: Vec<_> = (0..graph.nodes.len()).map(|node| self.node(graph, node)).collect();
        let mut lines = vec![format!("Schema={}", self.dialect.path("EdGraphSchema_K2"))];
        for (n, node) in children.iter().enumerate() {
            lines.push(format!("Nodes({n})={}", self.dialect.reference(&node.class, &node.name)));
        }
        Object { class: "Engine.EdGraph".to_owned(), name: graph.name.clone(), children, lines }
    }

    fn node(&self, graph: &Graph, position: usize) -> Object {
        let node = &graph.nodes[position];
        let mut lines: Vec<_> = self.variables("LocalVariables", &node.locals).collect();
        lines.extend(node.properties.iter().map(|property| self.property(property)));
        let mut children = Vec::new();
        if let Some(inner) = &node.inner {
            children.push(self.graph(inner));
            lines.push(format!("BoundGraph={}", self.dialect.reference("Engine.EdGraph", &inner.name)));
        }
        if !lines.iter().any(|line| line.starts_with("NodePos")) {
            lines.extend([format!("NodePosX={}", 320 * position), format!("NodePosY={}", 16 * position)]);
        }
        lines.push(format!("NodeGuid={}", guid(position)));
        for pin in 0..node.pins.len() {
            if self.dialect == Dialect::Early {
                children.push(self.pin_object(graph, (position, pin)));
                lines.push(format!("Pins({pin})=EdGraphPin'EdGraphPin_{pin}'"));
            } else {
                lines.push(self.pin_line(graph, (position, pin)));
            }
        }
        lines.extend(node.pins.iter().filter(|pin| pin.has("user")).map(|pin| self.user_pin(pin)));
        Object { class: class(node), name: name(graph, position), children, lines }
    }

    fn property(&self, property: &str) -> String {
        match (property.split_once('=').unwrap(), self.dialect) {
            (("PURE", _), Dialect::Ue55) => "bDefaultsToPureFunc=True".to_owned(),
            (("PURE", _), _) => "bIsPureFunc=True".to_owned(),
            (("SIGNATURE", name), Dialect::Early) => format!("SignatureName=\"{name}\""),
            (("SIGNATURE", name), _) => format!("FunctionReference=(MemberName=\"{name}\")"),
            (("MACRO", name), dialect) => {
                let (asset, name) = match name.split_once('.') {
                    Some((asset, name)) => (format!("/Game/Tests/{asset}.{asset}"), name),
                    None => ("/Engine/EditorBlueprintResources/StandardMacros.StandardMacros".to_owned(), name),
                };
                let graph = dialect.reference("Engine.EdGraph", &format!("{asset}:{name}"));
                let blueprint = dialect.reference("Engine.Blueprint", &asset);
                format!("MacroGraphReference=(MacroGraph={graph},GraphBlueprint={blueprint},GraphGuid={})", guid(0))
            }
            (_, dialect) => {
                let mut parts = property.split('@');
                let mut text = parts.next().unwrap().to_owned();
                for part in parts {
                    let (name, rest) = part.split_at(part.find([',', ')']).unwrap_or(part.len()));
                    text += &(dialect.path(name) + rest);
                }
                if dialect == Dialect::Early { text.replace("MemberParent=", "MemberParentClass=") } else { text }
            }
        }
    }

    fn variables(&self, list: &str, variables: &[Pin]) -> impl Iterator<Item = String> {
        variables.iter().enumerate().map(move |(n, variable)| {
            let default = variable.default.as_ref().map(|text| format!(",DefaultValue={}", quote(text)));
            let (name, ty, default) = (quote(&variable.name), self.ty(variable), default.unwrap_or_default());
            format!("{list}({n})=(VarName={name},VarGuid={},VarType={ty},PropertyFlags=65541{default})", guid(n))
        })
    }

    fn pin_line(&self, graph: &Graph, place: Place) -> String {
        let pin = &graph.nodes[place.0].pins[place.1];
        let mut fields = vec![format!("PinId={}", guid(place.1))];
        fields.extend(self.identity(pin, "Direction=\"EGPD_Output\""));
        let given = self.fields(pin);
        let usual = [
            ("PinSubCategory", "\"\""),
            ("PinSubCategoryObject", "None"),
            ("PinValueType", "()"),
            ("ContainerType", "None"),
            ("bIsReference", "False"),
        ];
        fields.extend(given.iter().map(|(key, value)| format!("PinType.{key}={value}")));
        for (key, value) in usual.iter().filter(|(key, _)| given.iter().all(|(given, _)| given != key)) {
            fields.push(format!("PinType.{key}={value}"));
        }
        fields.extend(self.default(pin));
        let refer = |&(node, pin): &Place| format!("{} {}", name(graph, node), guid(pin));
        for (key, places) in [("LinkedTo", pin.links.clone()), ("SubPins", parts(graph, place))] {
            if !places.is_empty() {
                fields.push(format!("{key}=({})", places.iter().map(|place| refer(place) + ",").collect::<String>()));
            }
        }
        fields.extend(pin.parent.map(|parent| format!("ParentPin={}", refer(&(place.0, parent)))));
        let spell = |flag| if flag { "True" } else { "False" };
        fields.push(format!("bHidden={}", spell(pin.has("hidden") || !parts(graph, place).is_empty())));
        format!("CustomProperties Pin ({},bOrphanedPin={},)", fields.join(","), spell(pin.has("orphan")))
    }

    fn pin_object(&self, graph: &Graph, place: Place) -> Object {
        let pin = &graph.nodes[place.0].pins[place.1];
        let mut lines = self.identity(pin, "Direction=EGPD_Output");
        lines.push(format!("PinType={}", self.ty(pin)));
        lines.extend(self.default(pin));
        let refer = |&(node, pin): &Place| format!("EdGraphPin'{}.EdGraphPin_{pin}'", name(graph, node));
        for (key, places) in [("LinkedTo", pin.links.clone()), ("SubPins", parts(graph, place))] {
            lines.extend(places.iter().enumerate().map(|(n, place)| format!("{key}({n})={}", refer(place))));
        }
        lines.extend(pin.parent.map(|parent| format!("ParentPin={}", refer(&(place.0, parent)))));
        lines.extend((pin.has("hidden") || !parts(graph, place).is_empty()).then(|| "bHidden=True".to_owned()));
        lines.extend(pin.has("orphan").then(|| "bOrphanedPin=True".to_owned()));
        Object {
            class: "Engine.EdGraphPin".to_owned(),
            name: format!("EdGraphPin_{}", place.1),
            children: vec![],
            lines,
        }
    }

    fn user_pin(&self, pin: &Pin) -> String {
        let (name, direction) = (quote(&pin.name), if pin.is_output { "EGPD_Output" } else { "EGPD_Input" });
        if self.dialect == Dialect::Early {
            let (array, reference) = (u8::from(pin.ty.starts_with('[')), u8::from(pin.ty.ends_with('&')));
            let category = self.fields(pin)[0].1.replace('"', "");
            return format!(
                "CustomProperties UserDefinedPin Name={name} IsArray={array} IsReference={reference} PinDir=\"{direction}\" Category={category} "
            );
        }
        format!(
            "CustomProperties UserDefinedPin (PinName={name},PinType={},DesiredPinDirection={direction})",
            self.ty(pin)
        )
    }

    /// A flag `as NAME` is the name that the editor shows.
    fn identity(&self, pin: &Pin, output: &str) -> Vec<String> {
        let name = (!pin.name.is_empty()).then(|| format!("PinName={}", quote(&pin.name)));
        let shown = pin.flags.iter().find_map(|flag| flag.strip_prefix("as "));
        let shown = shown.map(|name| format!("PinFriendlyName={}", self.text(name)));
        [name, shown, pin.is_output.then(|| output.to_owned())].into_iter().flatten().collect()
    }

    fn default(&self, pin: &Pin) -> Option<String> {
        let value = pin.default.as_ref()?;
        Some(match self.fields(pin)[0].1.trim_matches('"') {
            "text" => format!("DefaultTextValue={}", self.text(value)),
            "object" | "class" if self.dialect == Dialect::Early => {
                format!("DefaultObject={}", self.dialect.path(value))
            }
            "object" | "class" => format!("DefaultObject=\"{}\"", object(value).2),
            _ => format!("DefaultValue={}", quote(value)),
        })
    }

    fn text(&self, text: &str) -> String {
        match self.dialect {
            Dialect::Early => quote(text),
            Dialect::Ue51 => format!("INVTEXT({})", quote(text)),
            _ => format!("NSLOCTEXT(\"[{0}]\", \"{0}\", {1})", guid(0), quote(text)),
        }
    }

    fn fields(&self, pin: &Pin) -> Vec<(&'static str, String)> {
        self.dialect.fields(if pin.ty == "OWN" { self.asset } else { &pin.ty })
    }

    fn ty(&self, pin: &Pin) -> String {
        let fields: Vec<_> = self.fields(pin).iter().map(|(key, value)| format!("{key}={value}")).collect();
        format!("({})", fields.join(","))
    }
}

fn class(node: &Node) -> String {
    match node.class.as_str() {
        "Comment" => "UnrealEd.EdGraphNode_Comment".to_owned(),
        class if class.contains('.') => class.to_owned(),
        class => format!("BlueprintGraph.K2Node_{class}"),
    }
}

/// Counts up for each class, so different graphs repeat names.
fn name(graph: &Graph, position: usize) -> String {
    let node = &graph.nodes[position];
    let count = graph.nodes[..position].iter().filter(|other| other.class == node.class).count();
    format!("{}_{count}", split(&class(node), ".").1.unwrap())
}

fn parts(graph: &Graph, (node, parent): Place) -> Vec<Place> {
    let pins = graph.nodes[node].pins.iter().enumerate();
    pins.filter(|(_, pin)| pin.parent == Some(parent)).map(|(pin, _)| (node, pin)).collect()
}

/// Every node has the same ids for its pins, as duplicated nodes do.
fn guid(n: usize) -> String {
    format!("{:032X}", 0x4A7C_15F3_9E37_79B9_7F4A_7C15_F39C_C060_u128.wrapping_mul(n as u128 + 1))
}

fn quote(text: &str) -> String {
    format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\"").replace('\'', "\\'"))
}
