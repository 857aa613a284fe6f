//! Graphs compiled against a real host: what the compiler may assume of its nodes, and what it refuses to link.

use crate::support::tiers::{FAST, TIERS, Tier};
use bpvm::{Cx, Diagnostics, Exit, Host, Library, Object, Program, Ticket, Value, Vector, World};

bpvm::data! {
    #[derive(Clone, Copy)]
    enum Choice { Yes, No }

    #[derive(Clone, Copy)]
    struct Entity(u64);

    struct Hit { damage: f64, source: Entity }
}

#[derive(Default)]
struct Game {
    position: Vector,
    question: Option<Ticket<Exit<Choice, String>>>,
}

impl Host for Game {
    type State<'a> = Game;
}

fn library() -> Library<Game> {
    let mut library = Library::new();
    library.pure("Strike", ["Damage = 2.5"], |damage: f64| Hit { damage, source: Entity(7) }).help("Says \"ouch\".");
    library.action("IsOdd", ["N"], |n: i32| Exit(if n % 2 == 1 { Choice::Yes } else { Choice::No }, n / 2));
    library.action("Raise", ["Event", "N"], |cx: &mut Cx<Game>, event: &str, n: i32| {
        let this = cx.this().expect("a blueprint calls it");
        cx.call_by_name(this, event, &[Value::Int(n)]).map(drop)
    });
    library.latent("Ask", [], |game: &mut Game, ticket: Ticket<Exit<Choice, String>>| game.question = Some(ticket));
    library.event::<Hit>("Hurt", ["Hit"]);
    library.class("Pawn", "Actor");
    library.variable::<f64>("Pawn.Reach = 1.5");
    library.property("Pawn.Position", |game: &Game, _: Object| game.position).help("Where it stands.");
    library.setter("Pawn.Position", |game: &mut Game, _: Object, position: Vector| game.position = position);
    library.interface("Usable");
    library.function::<Object, bool>("Usable.Use", ["By: Pawn"]);
    library
}

/// Compiles `main.ron`, which has these fields, beside a file of the host's externs.
fn compile(fields: &str, library: &Library<Game>, tier: Tier) -> Result<Program<Game>, Diagnostics> {
    let files = [("main.ron", format!("(version: 1, {fields})")), ("game.ron", self::library().externs())];
    tier.compile("main.ron", &mut files.as_slice(), library)
}

/// Spawns a `Hero` with this graph in each tier, and checks what it has printed after `play`.
#[track_caller]
fn assert_prints(graph: &str, play: impl Fn(&mut World<Game>, &mut Game), expected: &[&str]) {
    let fields = format!(r#"blueprints: {{"Hero": (parent: "Pawn", variables: ["Score: Int"], graph: {{{graph}}})}}"#);
    for tier in TIERS {
        let program = compile(&fields, &library(), tier).unwrap_or_else(|mistakes| panic!("{mistakes}"));
        let (mut world, mut game) = (World::new(&program), Game::default());
        world.spawn(&mut game, "Hero").unwrap();
        play(&mut world, &mut game);
        assert_eq!(world.take_output().iter().map(ToString::to_string).collect::<Vec<_>>(), expected);
    }
}

#[track_caller]
fn assert_refused(fields: &str, library: &Library<Game>, words: &[&str]) {
    let message = compile(fields, library, FAST).expect_err("the graph has a mistake").to_string();
    for word in words {
        assert!(message.contains(word), "the error lacks {word:?}:\n{message}");
    }
}

#[test]
fn a_node_that_calls_back_shares_variables_and_stored_outputs() {
    let graph = r#"
        "begin": (node: "Event BeginPlay", then: "start"),
        "start": (node: "Count", values: {"N": 1}),
        "count": (node: "CustomEvent Count", params: ["N: Int"], then: "add"),
        "add":   (node: "Set Score", wires: {"Value": "Score + count.N"}, then: "first"),
        "first": (node: "Branch", wires: {"Condition": "count.N == 1"}, exec: {"True": "raise"}),
        "raise": (node: "Raise", values: {"Event": "Count", "N": 20}, then: "say"),
        "say":   (node: "PrintString", wires: {"InString": "'' + Score + ' ' + count.N"}),
    "#;
    assert_prints(graph, |_, _| {}, &["21 20"]);
}

#[test]
fn the_host_chooses_the_exit_at_once_or_after_a_wait() {
    let graph = r#"
        "begin": (node: "Event BeginPlay", then: "odd"),
        "odd":   (node: "IsOdd", values: {"N": 8}, exec: {"No": "ask"}),
        "ask":   (node: "Ask", exec: {"No": "say"}),
        "say":   (node: "PrintString", wires: {"InString": "ask.ReturnValue + odd.ReturnValue"}),
    "#;
    let answer = |world: &mut World<Game>, game: &mut Game| {
        world.tick(game, 0.1).unwrap();
        world.complete(game.question.take().unwrap(), Exit(Choice::No, "half is ".to_owned())).unwrap();
        world.tick(game, 0.1).unwrap();
    };
    assert_prints(graph, answer, &["half is 4"]);
}

#[test]
fn changing_a_part_of_a_property_keeps_the_rest() {
    let graph = r#"
        "begin": (node: "Event BeginPlay", then: "set"),
        "set":   (node: "Set Position", wires: {"Value": "Vector(1, 2, 3)"}, then: "up"),
        "up":    (node: "Increment", wires: {"Value": "Position.Y", "Amount": "Reach + Strike().Damage"}, then: "say"),
        "say":   (node: "PrintString", wires: {"InString": "'' + Position + ' ' + Strike().Source"}),
    "#;
    assert_prints(graph, |_, _| {}, &["X=1.000 Y=6.000 Z=3.000 Entity#7"]);
}

const STRIKER: &str = r#"blueprints: {"Hero": (graph: {
    "begin": (node: "Event BeginPlay", then: "say"),
    "say":   (node: "PrintString", wires: {"InString": "Strike(1)"}),
})}"#;

#[test]
fn a_graph_may_import_its_hosts_own_externs() {
    compile(&format!(r#"imports: ["game.ron"], {STRIKER}"#), &library(), FAST).unwrap();
}

#[test]
fn a_host_that_lacks_an_extern_or_differs_is_refused_at_the_node() {
    let (fields, mut other) = (format!(r#"imports: ["game.ron"], {STRIKER}"#), Library::new());
    assert_refused(&fields, &other, &["the host has no `Strike`", "pure Strike(Damage: Float)", "`say`"]);
    other.pure("Strike", ["Times"], |times: i32| times);
    assert_refused(&fields, &other, &["pure Strike(Times: Int)", "pure Strike(Damage: Float = 2.5)", "`say`"]);
}

#[test]
fn mistakes_in_the_library_are_reported_alone() {
    let mut library = Library::new();
    library.pure("Strike", ["A", "B"], |a: i32| a);
    let mistakes = compile("nonsense: 1", &library, FAST).unwrap_err().to_string();
    assert!(mistakes.contains("`Strike` is declared wrongly") && !mistakes.contains("nonsense"), "{mistakes}");
}
