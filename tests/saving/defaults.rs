//! A variable that no graph writes, and that no spawn or host has set, takes a newly written default.

use bpvm::{Cx, Object, Value};

use crate::saving::edit::assert_edit;
use crate::saving::everything::{GRAPH, SAVE};
use crate::saving::{Game, Outcome, Stage, compile, compile_with, edited, library, listed, options};
use crate::support::tiers::{FAST, TIERS};

/// `Use` is never called, and goes on to the node `use`. `Main` prints its variables after a second.
const SHOP: &str = r#"(version: 1,
    structs: {"Rates": ["Tax: Int = 1", "Tip: Int"]},
    interfaces: {"Reader": {"Read": (inputs: ["Items: Array<Int>"])}},
    functions: {
        "Look": (inputs: ["Items: Array<Int>"], graph: {
            "entry": (node: "Entry", then: "say"),
            "say":   (node: "PrintString", wires: {"InString": "Items"}),
        }),
        "Grow": (inputs: ["Items: Array<Int>"], graph: {
            "entry": (node: "Entry", then: "add"),
            "add":   (node: "ArrayAdd", wires: {"Array": "Items", "Item": "1"}),
        }),
        "Both": (inputs: ["Seen: Array<Int>", "Grown: Array<Int>"], graph: {
            "entry": (node: "Entry", then: "look"),
            "look":  (node: "Look", wires: {"Items": "Seen"}, then: "grow"),
            "grow":  (node: "Grow", wires: {"Items": "Grown"}),
        }),
        "Next": (pure: true, inputs: ["ref Count: Int"], outputs: ["Result: Int"], graph: {
            "entry": (node: "Entry", then: "add"),
            "add":   (node: "Increment", wires: {"Value": "Count"}),
        }),
    },
    macros: {"Zero": (inputs: ["In: Exec", "ref Place: Int"], graph: {
        "in":  (node: "Inputs", then: "set"),
        "set": (node: "Assign", wires: {"Target": "Place", "Value": "0"}),
        "out": (node: "Outputs"),
    })},
    blueprints: {
        "Main": (
            variables: ["Price: Int = 1", "Stock: Array<Int> = [1]", "Rows: Array<Array<Int>> = [[1]]", "Fees: Rates",
                        "Other: Main"],
            functions: {"Visit": (inputs: ["Items: Array<Int>"], graph: {"entry": (node: "Entry")})},
            graph: {
                "begin": (node: "Event BeginPlay", then: "wait"),
                "wait":  (node: "Delay", values: {"Duration": 1}, then: "say"),
                "say":   (node: "PrintString", wires: {"InString": "Price + ' ' + Stock + ' ' + Rows + ' ' + Fees.Tax"}),
                "event": (node: "CustomEvent Use", then: "use"),
                "use":   (node: "PrintString"),
            },
        ),
        "Clerk": (parent: "Main", implements: ["Reader"], functions: {
            "Visit": (inputs: ["Items: Array<Int>"], graph: {
                "entry": (node: "Entry", then: "clear"),
                "clear": (node: "Clear", wires: {"Target": "Items"}),
            }),
            "Read": (inputs: ["Items: Array<Int>"], graph: {
                "entry": (node: "Entry", then: "grow"),
                "grow":  (node: "Grow", wires: {"Items": "Items"}),
            }),
        }),
    },
)"#;

const USE: &str = r#"(node: "PrintString"),"#;
const DOUBLED: [(&str, &str); 2] = [("Int = 1", "Int = 2"), ("[1]", "[2]")];

fn takes(place: &str) -> String {
    format!("kept: `{place}`: it takes its new default, because nothing has set it")
}

/// Doubles every default of a shop that has this node, and checks that all but the `written` variable follow.
#[track_caller]
fn assert_writes(node: &str, written: &str) {
    let graph = edited(SHOP, &[(USE, &format!("(node: {node}),"))]);
    let followers = ["Fees", "Price", "Rows", "Stock"].into_iter().filter(|&name| name != written);
    let changes: Vec<String> = followers.map(|name| takes(&format!("Main.{name}"))).collect();
    let [price, stock, rows, fees] = ["Price", "Stock", "Rows", "Fees"].map(|name| if name == written { 1 } else { 2 });
    let changes: Vec<&str> = changes.iter().map(String::as_str).collect();
    assert_edit(&graph, &DOUBLED, &changes, &[&format!("{price} [{stock}] [[{rows}]] {fees}")]);
}

#[test]
fn a_variable_that_is_only_read_takes_a_new_default() {
    assert_writes(r#""ForEachLoop", wires: {"Array": "Stock"}"#, "");
    assert_writes(r#""Look", wires: {"Items": "Stock"}"#, "");
    assert_writes(r#""Look", wires: {"Items": "Other.Rows[0]"}"#, "");
    assert_writes(r#""Spawn Main", wires: {"Price": "5", "Stock": "[5]"}"#, "");
}

#[test]
fn a_variable_that_a_node_writes_keeps_its_value_though_that_node_never_ran() {
    assert_writes(r#""Set Price", values: {"Value": 5}"#, "Price");
    assert_writes(r#""Set Main.Price", wires: {"Value": "5", "Target": "Other"}"#, "Price");
    assert_writes(r#""Increment", wires: {"Value": "Other.Price"}"#, "Price");
    assert_writes(r#""Assign", wires: {"Target": "Fees.Tip", "Value": "5"}"#, "Fees");
    assert_writes(r#""Assign", wires: {"Target": "Rows[0][0]", "Value": "5"}"#, "Rows");
    assert_writes(r#""ArraySort", wires: {"Array": "Stock"}"#, "Stock");
    assert_writes(r#""Zero", wires: {"Place": "Stock[0]"}"#, "Stock");
}

#[test]
fn so_does_one_that_any_body_of_a_function_writes_through_a_parameter() {
    assert_writes(r#""Grow", wires: {"Items": "Rows[0]"}"#, "Rows");
    assert_writes(r#""Both", wires: {"Seen": "Rows[0]", "Grown": "Stock"}"#, "Stock");
    assert_writes(r#""PrintString", wires: {"InString": "Next(Price)"}"#, "Price");
    assert_writes(r#""Visit", wires: {"Items": "Stock"}"#, "Stock");
    assert_writes(r#""Reader.Read", wires: {"Items": "Stock", "Target": "Other"}"#, "Stock");
}

#[test]
fn a_variable_that_either_program_writes_keeps_its_value() {
    let writes = r#"(node: "Set Price"),"#;
    let raised = ("Price: Int = 1", "Price: Int = 2");
    assert_edit(SHOP, &[raised, (USE, writes)], &[], &["1 [1] [[1]] 1"]);
    assert_edit(&edited(SHOP, &[(USE, writes)]), &[raised, (writes, USE)], &[], &["1 [1] [[1]] 1"]);
}

/// Changes the declaration of the only variable, `It`.
#[track_caller]
fn assert_redeclared(old: &str, new: &str, changes: &[&str], shown: &str) {
    let graph = format!(
        r#"(version: 1, blueprints: {{"Main": (variables: ["It: {old}"], graph: {{
            "begin": (node: "Event BeginPlay", then: "wait"),
            "wait":  (node: "Delay", values: {{"Duration": 1}}, then: "say"),
            "say":   (node: "PrintString", wires: {{"InString": "It"}}),
        }})}})"#
    );
    assert_edit(&graph, &[(&format!("It: {old}"), &format!("It: {new}"))], changes, &[shown]);
}

#[test]
fn a_default_is_listed_exactly_if_it_is_another_value() {
    let taken = [&*takes("Main.It")];
    assert_redeclared("Int", "Int = 3", &taken, "3");
    assert_redeclared("Int = 3", "Int = 0", &taken, "0");
    assert_redeclared("Int = 3", "Float = 1 + 2", &[], "3.0");
    assert_redeclared("Float = 2.5", "Int = 2", &taken, "2");
    assert_redeclared("Name = 'axe'", "Name = 'Axe'", &taken, "Axe");
    assert_redeclared("Array<String> = ['ab', 'ab']", "Array<String> = ['ab', 'a' + 'b']", &[], "[ab, ab]");
    assert_redeclared("Set<Int> = MakeSet(1, 2)", "Set<Int> = MakeSet(2, 1)", &taken, "[2, 1]");
    assert_redeclared("Float = 1e308 * 10 * 0", "Float = -(1e308 * 10 * 0)", &[], "nan");
}

#[test]
fn removing_a_default_writes_no_new_one() {
    assert_redeclared("Int = 3", "Float", &[], "3.0");
    assert_redeclared(
        "Int = 3",
        "Bool",
        &["lost: `Main.It`: a value is reset, because `Int` does not fit `Bool`"],
        "false",
    );
}

/// `Main` spawns a `Guard` with each of its variables given the default, and one with neither.
fn barracks(health: i32, captain: i32) -> String {
    format!(
        r#"(version: 1, blueprints: {{
            "Main": (graph: {{
                "begin": (node: "Event BeginPlay", then: "first"),
                "first": (node: "Spawn Guard", wires: {{"Health": "100"}}, then: "other"),
                "other": (node: "Spawn Captain", wires: {{"Health": "200", "Rank": "200"}}, then: "plain"),
                "plain": (node: "Spawn Guard", wires: {{"Armour": "1"}}),
            }}),
            "Guard": (variables: ["Armour: Int", "Health: Int = {health}", "Ticks: Int"], graph: {{
                "tick":  (node: "Event Tick", then: "count"),
                "count": (node: "Increment", wires: {{"Value": "Ticks"}}),
            }}),
            "Captain": (parent: "Guard", variables: ["Rank: Int = {captain}"], defaults: {{"Health": "{captain}"}}),
        }})"#
    )
}

fn values(stage: &Stage, class: &str, variable: &str) -> Vec<i32> {
    let actors = stage.world.actors(class).unwrap();
    actors.into_iter().map(|actor| stage.world.get(actor, variable).unwrap()).collect()
}

#[test]
fn what_a_spawn_or_the_host_has_set_stays_through_every_generation_though_it_equals_a_default() -> Outcome {
    let mut saves = Vec::new();
    for tier in TIERS {
        let (mut stage, _) = Stage::with_main(&barracks(100, 200), tier);
        stage.world.spawn_with(&mut stage.game, "Guard", &[("Health", 100.into())])?;
        let [by_name, by_handle, refused] = ["Guard"; 3].map(|class| stage.spawn(class));
        stage.world.set(by_name, "Health", 100)?;
        stage.world.set(by_handle, stage.world.program().variable::<i32>("Guard", "Health")?, 150)?;
        stage.world.set(refused, "Health", Value::from("much")).unwrap_err();
        stage.spawn("Captain");
        for (health, captain) in [(150, 250), (100, 200), (7, 8)] {
            stage.run(1);
            let (program, changes);
            program = compile(&barracks(health, captain), tier);
            (stage, changes) = Stage::open(&program, &stage.world.save(), options(false))?;
            assert_eq!(listed(&changes), ["Captain.Health", "Captain.Rank", "Guard.Health"].map(takes));
            assert_eq!(values(&stage, "Guard", "Health"), [100, 200, health, 100, 100, 150, health, captain]);
            assert_eq!(values(&stage, "Captain", "Rank"), [200, captain]);
        }
        saves.push(stage.world.save());
    }
    assert!(saves.iter().all(|save| *save == saves[0]));
    Ok(())
}

#[test]
fn each_of_many_variables_has_a_flag_of_its_own() -> Outcome {
    let graph = |default: i32| {
        let variables: String = (0..130).map(|index| format!(r#""V{index}: Int = {default}", "#)).collect();
        format!(
            r#"(version: 1, blueprints: {{"Wide": (variables: [{variables}]), "Main": (graph: {{
                "begin": (node: "Event BeginPlay", then: "spawn"),
                "spawn": (node: "Spawn Wide", values: {{"V0": 1, "V63": 1, "V129": 1}}),
            }})}})"#
        )
    };
    for tier in TIERS {
        let (mut stage, _) = Stage::with_main(&graph(1), tier);
        let wide = stage.world.actors("Wide")?[0];
        stage.world.set(wide, "V64", 1)?;
        stage.world.reload(&compile(&graph(2), tier))?;
        let kept = (0..130).filter(|index| stage.world.get(wide, &*format!("V{index}")) == Ok(1));
        assert_eq!(kept.collect::<Vec<_>>(), [0, 63, 64, 129]);
    }
    Ok(())
}

#[test]
fn a_node_of_the_host_sets_a_variable_of_the_hosts_class() -> Outcome {
    let graph = r#"(version: 1, blueprints: {"Main": (parent: "Pawn", graph: {
        "pin":  (node: "CustomEvent Pin", then: "hold"),
        "hold": (node: "Hold", wires: {"Pawn": "Self"}),
    })})"#;
    let program = |speed: i32| {
        let mut library = library();
        library.class("Pawn", "Actor");
        library.variable::<i32>(&format!("Pawn.Speed = {speed}"));
        library.action("Hold", ["Pawn"], |cx: &mut Cx<Game>, pawn: Object| cx.set(pawn, "Speed", 1).unwrap());
        compile_with(&library, graph, FAST)
    };
    let mut stage = Stage::new(&program(1));
    let held = stage.spawn("Main");
    stage.spawn("Main");
    stage.call(held, "Pin");
    assert_eq!(listed(&stage.world.reload(&program(2))?), [takes("Main.Speed")]);
    assert_eq!(values(&stage, "Main", "Speed"), [1, 2]);
    Ok(())
}

#[test]
fn being_set_is_state_that_a_rollback_takes_back() -> Outcome {
    let mut stage = Stage::new(&compile(&barracks(100, 200), FAST));
    let guard = stage.spawn("Guard");
    let snapshot = stage.world.snapshot();
    let hash = stage.world.state_hash();
    stage.world.set(guard, "Health", 100)?;
    assert_ne!(stage.world.state_hash(), hash);
    stage.world.reload(&compile(&barracks(150, 200), FAST))?;
    assert_eq!(stage.world.get(guard, "Health"), Ok(100));
    stage.world.rollback(&snapshot)?;
    assert_eq!(stage.world.get(guard, "Health"), Ok(150));
    Ok(())
}

#[test]
fn a_default_that_could_not_be_made_replaces_no_value() -> Outcome {
    let graph = r#"(version: 1, blueprints: {"Main": (variables: ["Motto: String = 'aye'"])})"#;
    let (stage, main) = Stage::with_main(graph, FAST);
    let mut options = options(false);
    options.settings.max_string = 10;
    let program = compile(&edited(graph, &[("aye", "far too long a motto")]), FAST);
    let (stage, _) = Stage::open(&program, &stage.world.save(), options)?;
    assert_eq!(stage.world.get::<String>(main, "Motto")?, "aye");
    Ok(())
}

#[test]
fn a_save_of_version_1_keeps_every_value_also_once_it_is_saved_again() -> Outcome {
    let (first, _) = Stage::open(&compile(GRAPH, FAST), SAVE, options(false))?;
    let main = first.world.actors("Main")?[0];
    let retuned = compile(&edited(GRAPH, &[("Words: String", "Words: String = 'new'")]), FAST);
    for save in [SAVE, &first.world.save()] {
        let (stage, changes) = Stage::open(&retuned, save, options(false))?;
        assert_eq!(listed(&changes), [""; 0]);
        assert_eq!(stage.world.get::<String>(stage.world.get(main, "Kept")?, "Words")?, "kept");
    }
    Ok(())
}
