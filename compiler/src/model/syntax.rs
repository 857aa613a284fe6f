//! The graph model: what a file says, and where. Nothing in it has been checked beyond its shape.

use std::cell::RefCell;

use bpvm_vm::bytecode::WaitRules;

use super::decode::record;
pub use super::primitives::{
    Former, Keyed, Literal, Points, Table, TableContents, TableFile, Text, Value, Verbatim, Version, Word,
};

record! {
    "a graph file"
    pub struct File {
        version: Option<Version>,
        r#mod: Option<Text>,
        exports_of: Option<Text>,
        imports: Vec<Text>,
        exports: Option<Vec<Text>>,
        gameplay_tags: Vec<Text>,
        enums: Table<Vec<Text>>,
        structs: Table<Vec<Text>>,
        constants: Vec<Text>,
        tables: Table<DataTable>,
        interfaces: Table<Table<Prototype>>,
        functions: Table<Function>,
        macros: Table<Macro>,
        blueprints: Table<Blueprint>,
        curves: Table<Curve>,
        levels: Table<Blueprint>,
        externs: Externs,
        was: Table<Former>,
        details: Table<Details>,
    }

    "a table"
    pub struct DataTable {
        row: Option<Text>,
        file: Option<TableFile>,
        rows: Option<Table<Verbatim>>,
        key: Option<Text>,
        ignore: Vec<Text>,
        decimal: Option<Text>,
    }

    "`externs`"
    pub struct Externs {
        enums: Table<Vec<Text>>,
        structs: Table<Vec<Text>>,
        handles: Vec<Text>,
        interfaces: Table<Table<Prototype>>,
        events: Table<Vec<Text>>,
        nodes: Table<HostNode>,
        classes: Table<HostClass>,
        standard: Vec<Text>,
    }

    "a host's class"
    pub struct HostClass {
        parent: Option<Text>,
        variables: Vec<Text>,
        properties: Table<Property>,
        events: Table<Vec<Text>>,
        methods: Table<HostNode>,
    }

    "a host's node"
    pub struct HostNode {
        pure: bool,
        latent: bool,
        cancellable: bool,
        restarts: bool,
        calls_back: bool,
        inputs: Vec<Text>,
        exits: Vec<Text>,
        repeats: Vec<Text>,
        target_lost: Option<Text>,
        outputs: Vec<Text>,
        help: Option<Text>,
    }

    "a property"
    pub struct Property {
        r#type: Option<Text>,
        writable: bool,
        calls_back: bool,
        help: Option<Text>,
    }

    "a blueprint"
    pub struct Blueprint {
        parent: Option<Text>,
        implements: Vec<Text>,
        variables: Vec<Text>,
        defaults: Table<Text>,
        tick: Option<Tick>,
        dispatchers: Table<Vec<Text>>,
        functions: Table<Function>,
        macros: Table<Macro>,
        graph: RefCell<Graph>,
        machines: Table<Machine>,
        was: Table<Former>,
        r#abstract: bool,
        category: Option<Text>,
        help: Option<Text>,
        details: Table<Details>,
        components: Table<ListedComponent>,
        actors: Option<Table<PlacedActor>>,
    }

    "a component"
    pub struct ListedComponent {
        class: Option<Text>,
        defaults: Table<Text>,
    }

    "a level's actor"
    pub struct PlacedActor {
        class: Option<Text>,
        values: Table<Value>,
        wires: Table<Text>,
        attach_to: Option<Text>,
    }

    "`tick`"
    pub struct Tick {
        group: Option<Text>,
        interval: Option<Value>,
        even_when_paused: Option<bool>,
        time_dilation: Option<Value>,
    }

    "an entry of `details`"
    pub struct Details {
        private: bool,
        read_only: bool,
        r#abstract: bool,
        category: Option<Text>,
        help: Option<Text>,
        min: Option<Value>,
        max: Option<Value>,
    }

    "an interface's function"
    pub struct Prototype {
        pure: bool,
        inputs: Vec<Text>,
        outputs: Vec<Text>,
    }

    "a function"
    pub struct Function {
        pure: bool,
        inputs: Vec<Text>,
        outputs: Vec<Text>,
        locals: Vec<Text>,
        graph: RefCell<Graph>,
    }

    "a macro"
    pub struct Macro {
        inputs: Vec<Text>,
        outputs: Vec<Text>,
        locals: Vec<Text>,
        graph: Graph,
    }

    "a state machine"
    pub struct Machine {
        initial: Option<Text>,
        states: Table<State>,
        transitions: Vec<Transition>,
    }

    "a state"
    pub struct State {
        graph: Graph,
        transitions: Vec<Transition>,
        initial: Option<Text>,
        states: Table<State>,
        was: Former,
    }

    "a transition"
    pub struct Transition {
        to: Option<Text>,
        on: Option<Text>,
        after: Option<Value>,
        when: Option<Text>,
    }

    "a curve"
    pub struct Curve {
        interp: Option<Text>,
        keys: Vec<Key>,
        x: Vec<Key>,
        y: Vec<Key>,
        z: Vec<Key>,
        r: Vec<Key>,
        g: Vec<Key>,
        b: Vec<Key>,
        a: Vec<Key>,
        events: Vec<Value>,
        curve: Option<Text>,
    }

    "a key"
    pub struct Key {
        time: Option<Value>,
        value: Option<Value>,
        interp: Option<Text>,
        tangent: Option<Value>,
        arrive: Option<Value>,
        leave: Option<Value>,
    }

    "a node"
    pub struct Node {
        node: Option<Text>,
        values: Table<Value>,
        wires: Table<Text>,
        then: Option<Text>,
        exec: Table<Text>,
        params: Vec<Text>,
        tracks: Table<Curve>,
        autoplay: bool,
        at: Option<(f64, f64)>,
        size: Option<(f64, f64)>,
        comment: Option<Text>,
        reroutes: Table<Points>,
        disabled: bool,
        allow: Vec<Text>,
        was: Former,
    }
}

/// Nodes by their ids.
pub type Graph = Table<Node>;

impl Node {
    /// The names of the input pins that it gives a value or a wire.
    pub fn pins(&self) -> impl Iterator<Item = &Text> {
        self.values.iter().map(|value| &value.key).chain(self.wires.iter().map(|wire| &wire.key))
    }
}

impl File {
    /// The blueprint that the command runs, unless it is told otherwise. A level comes before any other.
    pub fn first_blueprint(&self) -> Option<&Keyed<Blueprint>> {
        let mut concrete = self.blueprints.iter().filter(|blueprint| !blueprint.value.r#abstract);
        concrete.clone().find(|blueprint| blueprint.value.actors.is_some()).or_else(|| concrete.next())
    }

    /// Frees the nodes of its event graphs and functions, which are most of its memory. Lowering needs only their checked
    /// form, but it still borrows the declarations around them.
    pub fn discard_graphs(&self) {
        let blueprints = self.blueprints.iter().map(|blueprint| &blueprint.value);
        let functions = blueprints.clone().flat_map(|blueprint| &blueprint.functions).chain(&self.functions);
        for graph in blueprints.map(|blueprint| &blueprint.graph).chain(functions.map(|function| &function.value.graph))
        {
            graph.take();
        }
    }
}

impl HostNode {
    pub fn wait_rules(&self) -> WaitRules {
        WaitRules {
            cancellable: self.cancellable,
            restarts: self.restarts,
            repeats: self.repeats.iter().map(|exit| exit.to_string()).collect(),
            target_lost: self.target_lost.as_ref().map(|exit| exit.to_string()),
        }
    }
}
