//! The plain data that an index is made of.

use std::ops::Range;

use bpvm_vm::ids;

use crate::declare::uses::Role;

ids! {
    /// A symbol of one index.
    SymbolId;
}

#[derive(Clone, Debug)]
pub struct IndexedFile {
    /// As its loader was asked for it.
    pub path: String,
    /// Decoded, and with `\n` for each line end.
    pub text: String,
    /// Whether the text is a translation of another format, and so is not what the file holds.
    pub is_translated: bool,
}

/// Some bytes of the text of one of an index's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

impl Place {
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }
}

/// A written name, which may be spelled loosely, and what it stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Use {
    pub place: Place,
    pub role: Role,
    pub symbol: SymbolId,
}

/// Anything that has a name.
#[derive(Clone, Debug)]
pub struct Symbol {
    pub kind: SymbolKind,
    pub name: String,
    /// Its name after those of its owners, such as `Guard.Health`. A state comes straight after its machine. Symbols of different
    /// kinds may have the same path.
    pub path: String,
    pub origin: Origin,
    /// Where its name is declared. A standard symbol has no place, nor has one of a host unless a file of externs declares it.
    pub place: Option<Place>,
    /// Its type or signature, such as `Float = 10` or `(Damage: Float) -> (Died: Bool)`. That of a node is its `node` field.
    pub detail: String,
    /// It may be empty. That of a node is its `comment`.
    pub help: String,
    /// What it is declared in.
    pub owner: Option<SymbolId>,
    /// The parent of a class, or the first declaration of an event or function that this one overrides.
    pub inherits: Option<SymbolId>,
    /// The first of the symbols that must have one name: an event or function with its overrides and implementations, or the pins
    /// of those that have the same position and name. Any other symbol is its own family.
    pub family: SymbolId,
    /// How its name is made, if no file writes that, as for the `GoToBrainState` of a machine. Its place is then the machine's.
    pub made_of: Vec<Piece>,
}

/// A part of a name that the compiler makes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Piece {
    Text(&'static str),
    NameOf(SymbolId),
}

/// Who declares a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Program,
    /// The game whose exports a mod is compiled against.
    Game,
    Host,
    Standard,
}

macro_rules! kinds {
    ($($(#[$doc:meta])* $kind:ident $word:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum SymbolKind { $($(#[$doc])* $kind,)* }

        impl SymbolKind {
            /// What messages call it.
            pub fn word(self) -> &'static str {
                match self { $(Self::$kind => $word,)* }
            }
        }
    };
}

kinds! {
    Blueprint "blueprint",
    Level "level",
    /// A standard class, or one of the host's.
    Class "class",
    Interface "interface",
    Struct "struct",
    Enum "enum",
    /// Any other type, such as `Int` or a host's handle.
    Type "type",
    /// Of a struct.
    Field "field",
    Variant "variant",
    Constant "constant",
    Table "table",
    Curve "curve",
    /// Also a host's property.
    Variable "variable",
    Component "component",
    Dispatcher "dispatcher",
    /// A state machine, which is also a variable.
    Machine "machine",
    /// It is also a variant of its machine's enum.
    State "state",
    /// One that a level places.
    Actor "actor",
    Event "event",
    /// Also a standard node or a host's.
    Function "function",
    Macro "macro",
    /// A parameter, or an exec input.
    Input "input",
    Output "output",
    Local "local",
    /// A node of a graph, whose name is its id.
    Node "node",
    /// Of a timeline.
    Track "track",
}
