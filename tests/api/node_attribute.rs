//! Functions and `impl` blocks that `#[node]` and `#[nodes]` turn into nodes.

use bpvm::{Cx, Data, Error, Exit, Host, Library, Object, Ticket, World};

use crate::api::{Outcome, assert_says, compile};
use crate::support::tiers::TIERS;

/// A state that borrows.
#[derive(Host)]
struct Arena<'a> {
    log: &'a mut Vec<String>,
    speed: f64,
    asked: Option<Ticket<bool>>,
}

#[bpvm::nodes]
impl<'a> Arena<'a> {
    /// Adds a line to the log.
    fn log(&mut self, text: &str, #[pin(default = 1)] times: u16) {
        self.log.extend(std::iter::repeat_n(self.shout(text), times.into()));
    }

    fn last_line(&self) -> &str {
        self.log.last().map_or("", String::as_str)
    }

    fn confirm(&mut self, answer: Ticket<bool>) {
        self.asked = Some(answer);
    }

    #[node(action, rename = "IsOdd", outputs(half))]
    fn odd(number: i32) -> Exit<bool, i32> {
        Exit(number % 2 == 1, number / 2)
    }

    fn poke(cx: &mut Cx<Arena<'static>>, #[pin(ty = "Actor", rename = "Who")] actor: Object) -> Result<(), Error> {
        cx.call_by_name(actor, "Poked", &[]).map(drop)
    }

    #[node(skip)]
    fn shout(&self, text: impl ToString) -> String {
        text.to_string().to_uppercase()
    }

    #[cfg(any())]
    fn absent() {}
}

#[bpvm::nodes(group = Pawns, class = "Pawn", parent = "Actor")]
impl Arena<'_> {
    /// In metres a second.
    #[node(get)]
    fn speed(&self, _pawn: Object) -> f64 {
        self.speed
    }

    #[node(set)]
    fn set_speed(&mut self, _pawn: Object, speed: f64) {
        self.speed = speed;
    }

    fn boost(&mut self, _pawn: Object, #[pin(default = -0.5)] by: f64) {
        self.speed += by;
    }
}

#[derive(Data)]
struct Cell {
    x: i32,
    y: i32,
}

#[bpvm::nodes]
impl Cell {
    fn steps_to(self, goal: &Self) -> i32 {
        (goal.x - self.x).abs() + (goal.y - self.y).abs()
    }
}

/// The least and the greatest.
#[bpvm::node(outputs(least, greatest))]
fn bounds(numbers: &[i32]) -> Result<(i32, i32), &'static str> {
    numbers.iter().copied().min().zip(numbers.iter().copied().max()).ok_or("there are no numbers")
}

#[bpvm::node]
fn line_count(#[state] arena: &Arena<'_>) -> usize {
    arena.log.len()
}

fn library() -> Library<Arena<'static>> {
    let mut library = Library::new();
    library.register::<Arena>().register::<Pawns>().register::<Cell>().register::<bounds>().register::<line_count>();
    library
}

#[test]
fn names_kinds_pins_and_help_come_from_the_rust() {
    let externs = library().externs();
    for line in [
        r#""Log": (inputs: ["Text: String", "Times: Int = 1"], help: "Adds a line to the log."),"#,
        r#""LastLine": (pure: true, outputs: ["ReturnValue: String"]),"#,
        r#""Confirm": (latent: true, outputs: ["ReturnValue: Bool"]),"#,
        r#""IsOdd": (inputs: ["Number: Int"], exits: ["False", "True"], outputs: ["Half: Int"]),"#,
        r#""Poke": (calls_back: true, inputs: ["Who: Actor"]),"#,
        r#""Speed": (type: "Float", writable: true, help: "In metres a second."),"#,
        r#""Boost": (inputs: ["By: Float = -0.5"]),"#,
        r#""StepsTo": (pure: true, inputs: ["Cell: Cell", "Goal: Cell"], outputs: ["ReturnValue: Int"]),"#,
        r#""Bounds": (pure: true, inputs: ["Numbers: Array<Int>"], outputs: ["Least: Int", "Greatest: Int"], help: "The least"#,
        r#""LineCount": (pure: true, outputs: ["ReturnValue: Int64"]),"#,
    ] {
        assert_says(&externs, line);
    }
    assert!(!externs.contains("Shout") && !externs.contains("Absent"));
}

#[test]
fn a_graph_calls_each_kind_of_node() -> Outcome {
    let file = r#"blueprints: {"Hero": (parent: "Pawn", graph: {
        "begin": (node: "Event BeginPlay", then: "run"),
        "run":   (node: "Set Speed", wires: {"Value": "Speed + StepsTo(Cell(0, 0), Cell(1, -2))"}, then: "boost"),
        "boost": (node: "Boost", then: "odd"),
        "range": (node: "Bounds", wires: {"Numbers": "[4, 9, 2]"}),
        "odd":   (node: "IsOdd", wires: {"Number": "range.Greatest"}, exec: {"True": "log"}),
        "log":   (node: "Log", wires: {"Text": "'half ' + odd.Half", "Times": "2"}, then: "ask"),
        "ask":   (node: "Confirm", then: "poke"),
        "poke":  (node: "Poke", wires: {"Who": "Self"}),
        "poked": (node: "CustomEvent Poked", then: "again"),
        "again": (node: "Log", wires: {"Text": "LastLine() + ' ' + LineCount() + ' ' + ask"}),
    })}"#;
    for tier in TIERS {
        let mut world = World::new(&compile(&library(), file, tier)?);
        let mut arena = Arena { log: &mut Vec::new(), speed: 1.0, asked: None };
        world.spawn(&mut arena, "Hero")?;
        world.complete(arena.asked.unwrap(), true)?;
        world.tick(&mut arena, 0.1)?;
        assert_eq!(world.take_output(), []);
        assert_eq!(*arena.log, ["HALF 4", "HALF 4", "HALF 4 2 TRUE"]);
        assert_eq!(arena.speed, 3.5);
    }
    Ok(())
}

#[test]
fn a_node_with_no_state_suits_any_host_and_stays_a_function() {
    assert_says(Library::<()>::new().register::<bounds>().externs(), "Bounds");
    assert_eq!(bounds(&[2, 1]), Ok((1, 2)));
}

/// A game that ships only the VM has macros that name only that crate.
#[test]
fn the_vm_has_the_macros_too() {
    #[derive(bpvm_vm::Host)]
    struct Shipped(i32);

    #[derive(bpvm_vm::Data)]
    struct Coin {
        worth: i32,
    }

    #[bpvm_vm::nodes]
    impl Shipped {
        fn take(&mut self, coin: Coin) {
            self.0 += coin.worth;
        }
    }

    assert_says(Library::new().register::<Shipped>().externs(), r#""Take": (inputs: ["Coin: Coin"]),"#);
}
