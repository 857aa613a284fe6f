//! What a game exports, and the mods that are refused.

use bpvm::{Library, Options};

use super::{BATS, GAME, Session, evil, library, repeated};
use crate::support::tiers::FAST;

fn mistakes(text: &str) -> String {
    let session = Session::of(GAME, FAST);
    bpvm::compile_mod("mod.ron", &mut [("mod.ron", text)].as_slice(), &session.game, &Options::default())
        .unwrap_err()
        .to_string()
}

/// Why a mod that was compiled for the usual game cannot be loaded into this one. The world must be as it was.
fn refusal(game: &str, text: &str) -> String {
    let compiled = Session::of(GAME, FAST).compile(text);
    let mut session = Session::of(game, FAST);
    let before = session.world.save();
    let error = session.world.load_mod(&mut session.speaker, compiled).unwrap_err().to_string();
    assert_eq!(session.world.save(), before);
    let (_, reason) = error.split_once("cannot be loaded: ").unwrap();
    reason.split(", at node").next().unwrap().to_owned()
}

#[test]
fn the_exports_are_declarations_only() {
    insta::assert_snapshot!(Session::of(GAME, FAST).game.exports().unwrap());
}

#[test]
fn a_mod_cannot_name_what_is_not_exported() {
    for (node, name) in [
        (r#"(node: "Arena.Cheat", wires: {"Target": "arena"})"#, "Cheat"),
        (r#"(node: "PrintString", wires: {"InString": "arena.Gold"})"#, "Gold"),
        (r#"(node: "PrintString", wires: {"InString": "Secret"})"#, "Secret"),
        (r#"(node: "Spawn Boss")"#, "Boss"),
        (r#"(node: "Set Arena.Round", wires: {"Target": "arena"})"#, "Round"),
    ] {
        assert!(mistakes(&evil("Event Tick", &format!("\"go\": {node}"))).contains(name), "{node}");
    }
    let heir = r#"(version: 1, mod: "heir", blueprints: {"Heir": (parent: "Arena")})"#;
    assert_eq!(refusal(GAME, heir), "the game does not let mods inherit from `Arena`");

    let mut session = Session::of(GAME, FAST);
    session.start(&evil("Event BeginPlay", r#""go": (node: "Spawn Arena")"#));
    assert_eq!(session.output(), ["[evil] the game does not let mods make a `Arena`"]);
}

#[test]
fn a_mod_has_only_the_nodes_that_it_is_granted() {
    let text = evil(
        "Event BeginPlay",
        r#""go": (node: "PlaySound", values: {"Name": "boo"}, then: "quit"), "quit": (node: "QuitGame")"#,
    );
    assert_eq!(refusal(GAME, &text), "it has not been granted `PlaySound`");
    let mut session = Session::of(GAME, FAST);
    let noisy = session.compile(&text);
    assert_eq!(noisy.needs(), ["PlaySound", "QuitGame"]);
    let error = session.world.load_mod(&mut session.speaker, noisy.clone().grant(["PlaySound"])).unwrap_err();
    assert!(error.to_string().contains("it has not been granted `QuitGame`"));
    session.load(noisy.grant(["PlaySound", "QuitGame"]));
    assert_eq!((&*session.speaker.0[0], session.world.quit_requested()), ("boo", true));
}

#[test]
fn a_mod_is_refused_if_what_it_uses_has_changed() {
    let changed = |from, to| refusal(&GAME.replace(from, to), BATS);
    assert_eq!(
        changed("\"Watts: Int = 40\"", "\"Watts: Float\""),
        "the game's `Lamp.Watts` has changed: the mod was compiled for `Int`, and it is `Float` now"
    );
    assert_eq!(
        changed("outputs: [\"B: Int\"]", "outputs: [\"B: Float\"]"),
        "the game's `Double` has changed: the mod was compiled for `(Int) -> (Int)`, and it is `(Int) -> (Float)` now"
    );
    assert_eq!(changed("\"Actor\", ", ""), "the game does not export `Actor.GetActorLocation`");
    assert_eq!(changed("\"Prices\", ", ""), "the game does not export `Prices`");
}

#[test]
fn a_mod_outlives_changes_to_what_it_does_not_use() {
    let updated = GAME
        .replace("\"Arena.Trade\",", "")
        .replace("\"Angry\"", "\"Angry\", \"Sad\"")
        .replace("'Sword', 30", "'Sword', 50");
    let mut session = Session::of(&updated, FAST);
    session.load(Session::of(GAME, FAST).compile(BATS));
    assert_eq!(session.output(), ["bats 100 3 7"]);
}

#[test]
fn a_mod_whose_defaults_run_away_is_refused() {
    let big = repeated(&repeated(&repeated("'y'", 1000), 1000), 50);
    let text = format!(r#"(version: 1, mod: "big", constants: ["Big: String = {big}"])"#);
    assert!(refusal(GAME, &text).starts_with("its defaults fail: the mod `big` is stopped: it needs more than"));
}

#[test]
fn mistakes_in_exports_and_names_are_reported() {
    let game = |exports: &str| {
        let text = GAME.replace("exports: [", &format!("exports: [{exports}, "));
        bpvm::compile_str("game.ron", &text, &library()).unwrap_err().to_string()
    };
    assert!(game("\"Monstr\"").contains("there is no `Monstr` to export"));
    assert!(game("\"Monster.Helth\"").contains("`Monster` has no `Helth` to export"));
    assert!(game("\"Monster.Hidden\"").contains("it is private"));
    assert!(game("\"PlaySound\"").contains("grants its nodes"));
    assert!(mistakes("(version: 1)").contains("give the main file a name"));
    assert!(mistakes("(version: 1, mod: \"a::b\")").contains("cannot be the name of a mod"));
    let alone = bpvm::compile_str("bats.ron", "(version: 1, mod: \"bats\")", &Library::<()>::new());
    assert!(alone.unwrap_err().to_string().contains("runs only when it is loaded into its game"));
}
