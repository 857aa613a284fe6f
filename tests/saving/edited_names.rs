//! Renames of types, of their parts and of pins, and things that have had several names.

use crate::saving::edit::assert_edit;
use crate::saving::{Stage, compile, edited, options};
use crate::support::tiers::PLAIN;

const GRAPH: &str = r#"(version: 1, was: {/*file*/},
    enums: {"Mood": ["Calm", "Angry"]},
    structs: {"Hit": ["Damage: Int", "Depth: Int"]},
    macros: {"Slowly": (inputs: ["In: Exec", "Start: Int"], outputs: ["Out: Exec", "End: Int"],
        locals: ["Kept: Int"], graph: {
        "in":   (node: "Inputs", then: "keep"),
        "keep": (node: "Set Kept", wires: {"Value": "Start"}, then: "nap"),
        "nap":  (node: "Delay", values: {"Duration": 1}, then: "out.Out"),
        "out":  (node: "Outputs", wires: {"End": "Kept"}),
    })},
    blueprints: {"Main": (was: {/*main*/}, variables: ["Last: Hit", "Tempers: Array<Mood>"], graph: {
        "begin": (node: "Event BeginPlay", then: "last"),
        "last":  (node: "Set Last", wires: {"Value": "Hit(3, 4)"}, then: "moods"),
        "moods": (node: "Set Tempers", wires: {"Value": "[Mood.Angry]"}, then: "later"),
        "later": (node: "CallLater Ring", values: {"Times": 7, "Delay": 1.5}, then: "call"),
        "call":  (node: "Go", values: {"Amount": 5}),
        "go":    (node: "CustomEvent Go", params: ["Amount: Int"], then: "slow"),
        "slow":  (node: "Slowly", values: {"Start": 6}, then: "say"),
        "say":   (node: "PrintString", wires: {"InString": "Last + ' ' + Tempers + ' ' + go.Amount + ' ' + slow.End"}),
        "ring":  (node: "CustomEvent Ring", params: ["Times: Int"], then: "rang"),
        "rang":  (node: "PrintString", wires: {"InString": "ring.Times"}),
    })})"#;

const UNCHANGED: [&str; 2] = ["(Damage=3, Depth=4) [Angry] 5 6", "7"];

#[test]
fn a_field_follows_was_also_in_a_renamed_struct() {
    let shown = ["(Harm=3, Depth=4) [Angry] 5 6", "7"];
    assert_edit(GRAPH, &[("Damage", "Harm"), ("/*file*/", r#""Hit.Harm": "Damage""#)], &[], &shown);
    let both = [("Damage", "Harm"), ("Hit", "Blow"), ("/*file*/", r#""Blow": "Hit", "Blow.Harm": "Damage""#)];
    assert_edit(GRAPH, &both, &[], &shown);
}

#[test]
fn fields_may_swap_names() {
    let swap = ("/*file*/", r#""Hit.Damage": "Depth", "Hit.Depth": "Damage""#);
    assert_edit(GRAPH, &[swap], &[], &["(Damage=4, Depth=3) [Angry] 5 6", "7"]);
}

#[test]
fn a_variant_follows_was_also_in_a_renamed_enum() {
    let edits = [("Angry", "Cross"), ("Mood", "Humour"), ("/*file*/", r#""Humour": "Mood", "Humour.Cross": "Angry""#)];
    assert_edit(GRAPH, &edits, &[], &["(Damage=3, Depth=4) [Cross] 5 6", "7"]);
}

#[test]
fn a_parameter_follows_was_in_a_wait_and_in_a_later_call() {
    let was = ("/*main*/", r#""Go.Sum": "Amount", "Ring.Count": "Times""#);
    assert_edit(GRAPH, &[("Amount", "Sum"), ("Times", "Count"), was], &[], &UNCHANGED);
}

#[test]
fn a_macros_local_follows_was() {
    assert_edit(GRAPH, &[("Kept", "Held"), ("/*file*/", r#""Slowly.Held": "Kept""#)], &[], &UNCHANGED);
}

#[test]
fn a_save_from_any_step_of_several_renames_opens() {
    let step = |[variable, field, node]: [&str; 3], formers: [&str; 3]| {
        let [main, file] = [format!(r#""{variable}": {}"#, formers[0]), format!(r#""Hit.{field}": {}"#, formers[1])];
        let id = format!(r#""{node}":  (was: {}, "#, formers[2]);
        let then = format!(r#"then: "{node}""#);
        let names = [("Last", variable), ("Damage", field), (r#""nap":  ("#, &id), (r#"then: "nap""#, &then)];
        edited(&edited(GRAPH, &names), &[("/*main*/", &main), ("/*file*/", &file)])
    };
    let second = step(["Latest", "Harm", "doze"], [r#""Last""#, r#""Damage""#, r#""nap""#]);
    let formers = [r#"["Latest", "Last"]"#, r#"["Harm", "Damage"]"#, r#"["doze", "nap"]"#];
    let third = compile(&step(["Newest", "Hurt", "sleep"], formers), PLAIN);
    for earlier in [GRAPH, &second] {
        let (mut stage, _) = Stage::with_main(earlier, PLAIN);
        stage.run(1);
        let (mut restored, changes) = Stage::open(&third, &stage.world.save(), options(false)).unwrap();
        assert_eq!(changes, []);
        assert_eq!(restored.run(8), ["(Hurt=3, Depth=4) [Angry] 5 6", "7"]);
    }
}

#[test]
fn a_former_name_of_nothing_or_of_two_things_is_refused() {
    for (was, message) in [
        (r#""Hit.Harm": "Damage""#, "there is no `Hit.Harm` to have been renamed"),
        (r#""Hit.Damage": "Old", "Hit.Depth": ["Older", "Old"]"#, "Old"),
    ] {
        let text = edited(GRAPH, &[("/*file*/", was)]);
        let refused = bpvm::compile_str("game.ron", &text, &bpvm::Library::<()>::new()).err().unwrap().to_string();
        assert!(refused.contains(message), "{refused}");
    }
}

/// Checks what a program prints when it goes on from the save of an earlier one, and that nothing is lost.
#[track_caller]
fn assert_opens(earlier: &str, later: &str, lines: &[&str]) {
    let (mut stage, _) = Stage::with_main(earlier, PLAIN);
    stage.run(1);
    let (mut restored, changes) = Stage::open(&compile(later, PLAIN), &stage.world.save(), options(false)).unwrap();
    assert_eq!(changes, []);
    assert_eq!(restored.run(8), lines);
}

#[test]
fn parameters_are_not_swapped_again_once_their_event_is_renamed() {
    let earlier = edited(
        GRAPH,
        &[
            (r#"["Times: Int"]"#, r#"["Times: Int", "Pitch: Int"]"#),
            ("/*main*/", r#"/*main*/ "Ring.Times": "Pitch", "Ring.Pitch": "Times""#),
        ],
    );
    assert_opens(&earlier, &edited(&earlier, &[("Ring", "Bell"), ("/*main*/", r#""Bell": "Ring","#)]), &UNCHANGED);
}

#[test]
fn states_are_not_swapped_again_once_their_machine_is_renamed() {
    let earlier = r#"(version: 1, blueprints: {"Main": (was: {/*main*/},
        machines: {"Brain": (states: {"Idle": (was: "Busy"), "Busy": (was: "Idle")})},
        graph: {
            "begin": (node: "Event BeginPlay", then: "nap"),
            "nap":   (node: "Delay", values: {"Duration": 1}, then: "say"),
            "say":   (node: "PrintString", wires: {"InString": "Brain"}),
        })})"#;
    assert_opens(earlier, &edited(earlier, &[("Brain", "Mind"), ("/*main*/", r#""Mind": "Brain""#)]), &["Idle"]);
}
