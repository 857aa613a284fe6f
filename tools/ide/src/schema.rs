//! The shape of a graph file: the fields of each record, and what each string is for. A test holds the fields to the compiler's.

use bpvm_compiler::query::ItemKind as Kind;

use self::Shape::{Flag, List, Map, Other, Text};

/// What a value should be.
#[derive(Clone, Copy)]
pub enum Shape {
    Record(&'static Record),
    List(&'static Shape),
    /// With the role of its keys.
    Map(Role, &'static Shape),
    Text(Role),
    Flag,
    Other,
}

/// What a string is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// It means nothing to an editor.
    Plain,
    Path,
    /// The name of something new.
    Declares(Kind),
    /// `Name: Type = default`.
    Declaration(Kind),
    /// Any type.
    Type,
    /// The name of a type of this kind.
    TypeOf(Kind),
    /// A variant of this enum.
    VariantOf(&'static str),
    /// What a node is.
    Title,
    InputPin,
    /// A constant on an input pin.
    Value,
    /// An expression on an input pin.
    Wire,
    ExecOutput,
    Link,
    Lint,
    /// A variable that is given its first value.
    Setting,
    /// A constant for such a variable.
    SettingValue,
    /// A constant expression for such a variable.
    Default,
    /// An expression for such a variable, of a level's actor.
    SettingWire,
    /// The state that a transition leads to.
    State,
    InitialState,
    /// The event of a transition.
    Event,
    Condition,
    Duration,
}

pub struct Record {
    pub fields: &'static [Field],
}

pub struct Field {
    pub name: &'static str,
    pub shape: Shape,
    pub help: &'static str,
}

impl Record {
    pub fn field(&self, name: &str) -> Option<&'static Field> {
        self.fields.iter().find(|field| field.name == name)
    }
}

/// Defines a record for each of the compiler's, and a test that they have the same fields.
macro_rules! records {
    ($($name:ident = $model:ident { $($field:literal: $shape:expr, $help:literal;)* })*) => {
        $(pub static $name: Record = Record { fields: &[$(Field { name: $field, shape: $shape, help: $help },)*] };)*

        #[test]
        fn the_fields_are_the_compilers() {
            use bpvm_compiler::model::syntax;
            $(assert_eq!([$($field),*], <syntax::$model as bpvm_compiler::model::Record>::FIELDS);)*
        }
    };
}

macro_rules! named {
    ($kind:ident, $record:ident) => {
        Map(Role::Declares(Kind::$kind), &Shape::Record(&$record))
    };
}

const PLAIN: Shape = Text(Role::Plain);
const WORDS: Shape = List(&PLAIN);
const CLASS: Shape = Text(Role::TypeOf(Kind::Class));
const PINS: Shape = List(&Text(Role::Declaration(Kind::Parameter)));
const VARIABLES: Shape = List(&Text(Role::Declaration(Kind::Variable)));
const ENUMS: Shape = Map(Role::Declares(Kind::Enum), &List(&Text(Role::Declares(Kind::Variant))));
const STRUCTS: Shape = Map(Role::Declares(Kind::Struct), &List(&Text(Role::Declaration(Kind::Field))));
const EVENTS: Shape = Map(Role::Declares(Kind::Event), &PINS);
const DEFAULTS: Shape = Map(Role::Setting, &Text(Role::Default));
const ANY_MAP: Shape = Map(Role::Plain, &Other);

records! {
    FILE = File {
        "version": Other, "The version of the format, which is 1.";
        "mod": PLAIN, "The name of the mod that this file is.";
        "exports_of": PLAIN, "Marks the file that `bpvm exports` writes.";
        "imports": List(&Text(Role::Path)), "Paths of other files, relative to this one.";
        "exports": WORDS, "What the game offers to mods.";
        "gameplay_tags": WORDS, "The tags that constants may name.";
        "enums": ENUMS, "For each name, its variants.";
        "structs": STRUCTS, "For each name, declarations of its fields.";
        "constants": List(&Text(Role::Declaration(Kind::Constant))), "Named values, each written `Name: Type = value`.";
        "tables": named!(Constant, TABLE), "Rows of a struct, listed here or in a spreadsheet.";
        "interfaces": Map(Role::Declares(Kind::Interface), &named!(Function, PROTOTYPE)), "For each name, its functions.";
        "functions": named!(Function, FUNCTION), "Functions that have no `Self`, which any graph may call.";
        "macros": named!(Macro, MACRO), "Macros that any graph may place.";
        "blueprints": named!(Class, BLUEPRINT), "Classes.";
        "curves": named!(Function, CURVE), "Curves, which any graph may read.";
        "levels": named!(Class, BLUEPRINT), "Blueprints that place actors.";
        "externs": Shape::Record(&EXTERNS), "What a host supplies.";
        "was": ANY_MAP, "Former names of its types, of their parts, and of the pins of its functions and macros.";
        "details": Map(Role::Plain, &Shape::Record(&DETAILS)), "Categories, help and ranges for what the file declares.";
    }
    TABLE = DataTable {
        "row": Text(Role::TypeOf(Kind::Struct)), "The struct of its rows.";
        "file": Text(Role::Path), "The file that has its rows.";
        "rows": ANY_MAP, "Its rows, by name.";
        "key": PLAIN, "The column that names the rows.";
        "ignore": WORDS, "Columns to leave out.";
        "decimal": PLAIN, "The decimal mark of the file's numbers.";
    }
    EXTERNS = Externs {
        "enums": ENUMS, "For each name, its variants.";
        "structs": STRUCTS, "For each name, declarations of its fields.";
        "handles": List(&Text(Role::Declares(Kind::Type))), "Types whose values only the host can look into.";
        "interfaces": Map(Role::Declares(Kind::Interface), &named!(Function, PROTOTYPE)), "For each name, its functions.";
        "events": EVENTS, "Events that the host calls, with their parameters.";
        "nodes": named!(Function, HOST_NODE), "The host's nodes.";
        "classes": named!(Class, HOST_CLASS), "The host's classes.";
        "standard": WORDS, "The standard members that the host uses.";
    }
    HOST_CLASS = HostClass {
        "parent": CLASS, "The class that it inherits from.";
        "variables": VARIABLES, "Declarations of its variables.";
        "properties": named!(Variable, PROPERTY), "Variables that the host keeps.";
        "events": EVENTS, "Events that the host calls, with their parameters.";
        "methods": named!(Function, HOST_NODE), "The host's nodes that take one as their target.";
    }
    HOST_NODE = HostNode {
        "pure": Flag, "Whether it has no exec pins.";
        "latent": Flag, "Whether it waits until the host completes it.";
        "cancellable": Flag, "Whether it has a `Cancel` pin.";
        "restarts": Flag, "Whether entering it while it waits starts it anew.";
        "calls_back": Flag, "Whether it may call graphs.";
        "inputs": PINS, "Declarations of its inputs.";
        "exits": WORDS, "Its exec outputs.";
        "repeats": WORDS, "The exits that the host may take while the wait goes on.";
        "target_lost": PLAIN, "The exit that is taken if its target is destroyed.";
        "outputs": PINS, "Declarations of its outputs.";
        "help": PLAIN, "What it does.";
    }
    PROPERTY = Property {
        "type": Text(Role::Type), "Its type.";
        "writable": Flag, "Whether graphs may set it.";
        "calls_back": Flag, "Whether it may call graphs.";
        "help": PLAIN, "What it means.";
    }
    BLUEPRINT = Blueprint {
        "parent": CLASS, "The class that it inherits from, which is `Actor` by default.";
        "implements": List(&Text(Role::TypeOf(Kind::Interface))), "Names of interfaces.";
        "variables": VARIABLES, "Declarations, each written `Name: Type` or `Name: Type = default`.";
        "defaults": DEFAULTS, "New defaults for inherited variables, each a constant expression.";
        "tick": Shape::Record(&TICK), "When its actors tick, and how fast their time passes.";
        "dispatchers": Map(Role::Declares(Kind::Dispatcher), &PINS), "For each name, declarations of its parameters.";
        "functions": named!(Function, FUNCTION), "Its own functions.";
        "macros": named!(Macro, MACRO), "Its own macros.";
        "graph": named!(Node, NODE), "The event graph.";
        "machines": named!(Machine, MACHINE), "State machines.";
        "was": ANY_MAP, "Former names of the blueprint, of its members and of their pins.";
        "abstract": Flag, "Whether only its children have instances.";
        "category": PLAIN, "The heading that an editor lists it under.";
        "help": PLAIN, "What it is for.";
        "details": Map(Role::Plain, &Shape::Record(&DETAILS)), "Who may use its members, and how an editor shows them.";
        "components": named!(Variable, COMPONENT), "An actor's components.";
        "actors": named!(Variable, ACTOR), "The actors that a level places.";
    }
    COMPONENT = ListedComponent {
        "class": CLASS, "The component's class.";
        "defaults": DEFAULTS, "New defaults for its variables, each a constant expression.";
    }
    ACTOR = PlacedActor {
        "class": CLASS, "The actor's class.";
        "values": Map(Role::Setting, &Text(Role::SettingValue)), "Constants for its variables.";
        "wires": Map(Role::Setting, &Text(Role::SettingWire)), "Expressions for its variables.";
        "attach_to": PLAIN, "The actor of this level that it is attached to.";
    }
    TICK = Tick {
        "group": Text(Role::VariantOf("TickGroup")), "The part of a frame in which it ticks.";
        "interval": Other, "The seconds between its ticks.";
        "even_when_paused": Flag, "Whether it ticks while the game is paused.";
        "time_dilation": Other, "How fast its time passes.";
    }
    DETAILS = Details {
        "private": Flag, "Whether only its own blueprint's graphs may use it.";
        "read_only": Flag, "Whether no graph may change it.";
        "abstract": Flag, "Whether a child must give it a body.";
        "category": PLAIN, "The heading that an editor lists it under, such as `Combat|Melee`.";
        "help": PLAIN, "What it is for.";
        "min": Other, "Its least value.";
        "max": Other, "Its greatest value.";
    }
    PROTOTYPE = Prototype {
        "pure": Flag, "Whether a call of it has no exec pins.";
        "inputs": PINS, "Declarations of its inputs.";
        "outputs": PINS, "Declarations of its outputs.";
    }
    FUNCTION = Function {
        "pure": Flag, "Whether a call of it has no exec pins.";
        "inputs": PINS, "Declarations of its inputs.";
        "outputs": PINS, "Declarations of its outputs.";
        "locals": PINS, "Declarations of its locals.";
        "graph": named!(Node, NODE), "Its nodes: one `Entry`, and any number of `Return`s.";
    }
    MACRO = Macro {
        "inputs": PINS, "Declarations of its inputs. Those of type `Exec` are exec pins.";
        "outputs": PINS, "Declarations of its outputs. Those of type `Exec` are exec pins.";
        "locals": PINS, "Declarations of its locals.";
        "graph": named!(Node, NODE), "Its nodes, with one `Inputs` and one `Outputs`.";
    }
    MACHINE = Machine {
        "initial": Text(Role::InitialState), "The state that it starts in, which is the first by default.";
        "states": named!(State, STATE), "Its states.";
        "transitions": List(&Shape::Record(&TRANSITION)), "Transitions from any state.";
    }
    STATE = State {
        "graph": named!(Node, NODE), "What it does while it is active.";
        "transitions": List(&Shape::Record(&TRANSITION)), "The ways out of it, which are tested in order.";
        "initial": Text(Role::InitialState), "The nested state that it starts in, which is the first by default.";
        "states": named!(State, STATE), "The states that are nested in it.";
        "was": Other, "Its former name, or a list of them.";
    }
    TRANSITION = Transition {
        "to": Text(Role::State), "The state that it leads to.";
        "on": Text(Role::Event), "The event at which it is tested.";
        "after": Text(Role::Duration), "The seconds in the state after which it is tested.";
        "when": Text(Role::Condition), "A condition, as a wire expression.";
    }
    CURVE = Curve {
        "interp": PLAIN, "How it goes from key to key: `Constant`, `Linear` or `Cubic`.";
        "keys": List(&Shape::Record(&KEY)), "The keys of a curve of numbers.";
        "x": List(&Shape::Record(&KEY)), "The keys of a vector's X.";
        "y": List(&Shape::Record(&KEY)), "The keys of a vector's Y.";
        "z": List(&Shape::Record(&KEY)), "The keys of a vector's Z.";
        "r": List(&Shape::Record(&KEY)), "The keys of a colour's red.";
        "g": List(&Shape::Record(&KEY)), "The keys of a colour's green.";
        "b": List(&Shape::Record(&KEY)), "The keys of a colour's blue.";
        "a": List(&Shape::Record(&KEY)), "The keys of a colour's alpha.";
        "events": List(&Other), "The times at which a timeline's track fires.";
        "curve": PLAIN, "The named curve that a timeline's track follows.";
    }
    KEY = Key {
        "time": Other, "Where on the curve it is.";
        "value": Other, "The curve's value there.";
        "interp": PLAIN, "How the curve goes on from it: `Constant`, `Linear` or `Cubic`.";
        "tangent": Other, "The slope on both sides of it.";
        "arrive": Other, "The slope before it.";
        "leave": Other, "The slope after it.";
    }
    NODE = Node {
        "node": Text(Role::Title), "What it is.";
        "values": Map(Role::InputPin, &Text(Role::Value)), "Constants for input pins. A string is plain text.";
        "wires": Map(Role::InputPin, &Text(Role::Wire)), "A wire expression for each input pin.";
        "then": Text(Role::Link), "Where its only exec output, or `Then`, leads.";
        "exec": Map(Role::ExecOutput, &Text(Role::Link)), "Where each exec output leads: `id` or `id.Pin`.";
        "params": PINS, "Declarations of a `CustomEvent`'s parameters.";
        "tracks": named!(Pin, CURVE), "A `Timeline`'s further outputs.";
        "autoplay": Flag, "Whether a `Timeline` starts by itself.";
        "at": Other, "Its position in a picture, as `(x, y)`.";
        "size": Other, "Its size in a picture, as `(width, height)`.";
        "comment": PLAIN, "A note, which has no effect on a run.";
        "reroutes": ANY_MAP, "The points that its links and wires pass in a picture.";
        "disabled": Flag, "Whether it is left out of the run.";
        "allow": List(&Text(Role::Lint)), "The lints that are not to be given here.";
        "was": Other, "Its former id, or a list of them.";
    }
}
