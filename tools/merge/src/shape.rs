//! What each place in a graph file holds: which kind of part it is, and how its value is compared.

use std::fmt;

macro_rules! parts {
    ($($part:ident $noun:literal,)*) => {
        /// A kind of thing that a graph file has. Its `Display` is a noun.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Part { $(#[doc = concat!("Called \"", $noun, "\" in a report.")] $part,)* }

        impl fmt::Display for Part {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(match self { $(Self::$part => $noun,)* })
            }
        }
    };
}

parts! {
    Blueprint "blueprint", Level "level", Class "class", Interface "interface",
    Enum "enum", Variant "variant", Struct "struct", Field "field",
    Constant "constant", Table "table", Row "row", Cell "cell", Curve "curve", Key "key",
    Function "function", Macro "macro", Event "event", Dispatcher "dispatcher",
    Input "input", Output "output", Parameter "parameter", Local "local",
    Variable "variable", Property "property", Default "default", Component "component", Actor "actor",
    Machine "machine", State "state", Transition "transition",
    Node "node", Pin "pin", Link "link", Track "track", Position "position", Reroute "reroute",
    Details "details", FormerName "former name", Setting "setting", Entry "entry", Comment "comment",
}

impl Part {
    /// Whether it only says where something is drawn.
    pub fn is_layout(self) -> bool {
        matches!(self, Self::Position | Self::Reroute)
    }

    /// Whether the order of such parts can change what a program does.
    pub(crate) fn is_ordered(self) -> bool {
        use Part::*;
        self.is_positional()
            || matches!(self, Node | Transition | State | Machine | Blueprint | Level | Actor | Component | Row)
    }

    /// Whether an expression can refer to it by its position.
    pub(crate) fn is_positional(self) -> bool {
        matches!(self, Self::Input | Self::Output | Self::Parameter | Self::Field | Self::Variant)
    }

    /// Whether it gives a name to something, and holds other parts that say what that is.
    pub(crate) fn is_container(self) -> bool {
        use Part::*;
        matches!(
            self,
            Blueprint | Level | Interface | Enum | Struct | Table | Curve | Function | Macro | Machine | State
        )
    }

    /// Whether it gives a name to something.
    pub(crate) fn is_definition(self) -> bool {
        use Part::*;
        self.is_container()
            || self.is_positional()
            || matches!(self, Constant | Variable | Local | Dispatcher | Component | Actor | Node)
    }
}

/// What the value of a part is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Content {
    /// A whole text: one record, with comments around it.
    File,
    /// A record, or the data of a table's row.
    Fields,
    /// A map or a list.
    Items(&'static Shape),
    /// Anything that means just what it says.
    Literal,
    /// A bool that is `false` by default.
    Flag,
    /// A string of names and operators, in which white space means nothing.
    Expression,
    /// A string that starts with the name that it declares.
    Declaration,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// There is none for a *section*, such as `variables`, which only gathers its owner's parts.
    pub part: Option<Part>,
    pub content: Content,
}

/// A part that holds a list or a map of others.
macro_rules! items {
    ($part:ident, $content:expr) => {
        Content::Items(&const { Shape::new(Part::$part, $content) })
    };
}

impl Shape {
    pub const FILE: Self = Self { part: None, content: Content::File };
    pub const TOP: Self = Self { part: None, content: Content::Fields };
    pub const COMMENT: Self = Self::new(Part::Comment, Content::Literal);

    const fn new(part: Part, content: Content) -> Self {
        Self { part: Some(part), content }
    }

    /// The shape of a field of this record. One that is unknown is compared as it is written.
    pub fn field(self, name: &str) -> Self {
        use Content::{Declaration, Expression, Fields, Flag, Literal};
        let section = |content| Self { part: None, content };
        let setting = |content| Self::new(Part::Setting, content);
        match (self.part, name) {
            (Some(Part::Row | Part::Cell), _) => Self::new(Part::Cell, Fields),
            (Some(Part::Node | Part::State), "was") => Self::new(Part::FormerName, Literal),
            (Some(Part::Curve | Part::Track), "events") => setting(Literal),
            (_, "blueprints") => section(items!(Blueprint, Fields)),
            (_, "levels") => section(items!(Level, Fields)),
            (_, "classes") => section(items!(Class, Fields)),
            (_, "interfaces") => section(items!(Interface, items!(Function, Fields))),
            (_, "enums") => section(items!(Enum, items!(Variant, Declaration))),
            (_, "structs") => section(items!(Struct, items!(Field, Declaration))),
            (_, "constants") => section(items!(Constant, Declaration)),
            (_, "tables") => section(items!(Table, Fields)),
            (_, "rows") => section(items!(Row, Fields)),
            (_, "curves") => section(items!(Curve, Fields)),
            (_, "keys") => section(items!(Key, Fields)),
            (_, "functions" | "methods" | "nodes") => section(items!(Function, Fields)),
            (_, "macros") => section(items!(Macro, Fields)),
            (_, "events") => section(items!(Event, items!(Parameter, Declaration))),
            (_, "dispatchers") => section(items!(Dispatcher, items!(Parameter, Declaration))),
            (_, "inputs") => section(items!(Input, Declaration)),
            (_, "outputs") => section(items!(Output, Declaration)),
            (_, "params") => section(items!(Parameter, Declaration)),
            (_, "locals") => section(items!(Local, Declaration)),
            (_, "variables") => section(items!(Variable, Declaration)),
            (_, "properties") => section(items!(Property, Fields)),
            (_, "defaults") => section(items!(Default, Expression)),
            (_, "components") => section(items!(Component, Fields)),
            (_, "actors") => section(items!(Actor, Fields)),
            (_, "machines") => section(items!(Machine, Fields)),
            (_, "states") => section(items!(State, Fields)),
            (_, "transitions") => section(items!(Transition, Fields)),
            (_, "graph") => section(items!(Node, Fields)),
            (_, "values") => section(items!(Pin, Literal)),
            (_, "wires") => section(items!(Pin, Expression)),
            (_, "exec") => section(items!(Link, Expression)),
            (_, "tracks") => section(items!(Track, Fields)),
            (_, "reroutes") => section(items!(Reroute, Literal)),
            (_, "details") => section(items!(Details, Fields)),
            (_, "was") => section(items!(FormerName, Literal)),
            (_, "then") => Self::new(Part::Link, Expression),
            (_, "at" | "size") => Self::new(Part::Position, Literal),
            (_, "tick" | "externs") => setting(Fields),
            (_, "x" | "y" | "z" | "r" | "g" | "b" | "a") => setting(items!(Key, Fields)),
            (_, "imports" | "exports" | "gameplay_tags" | "implements" | "allow" | "ignore")
            | (_, "handles" | "standard" | "exits" | "repeats") => setting(items!(Entry, Literal)),
            (_, "node" | "when" | "after" | "type") => setting(Expression),
            (_, "pure" | "disabled" | "autoplay" | "abstract" | "private" | "read_only") => setting(Flag),
            _ => setting(Literal),
        }
    }

    /// Whether leaving it out means the same as leaving it empty.
    pub fn is_optional(self) -> bool {
        matches!(self.part, None | Some(Part::Setting | Part::Details))
    }
}
