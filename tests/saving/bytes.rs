//! The same state gives the same bytes, however it came about, and another state gives others.

use bpvm::Value;

use crate::saving::everything::play;
use crate::saving::{Outcome, Stage};
use crate::support::tiers::{FAST, PLAIN, TIERS};

const GRAPH: &str = r#"(version: 1, blueprints: {"Main": (
    variables: [
        "Ratio: Float", "Ratios: Array<Array<Float>>", "Keys: Set<Float>",
        "Left: Array<String>", "Right: Array<String>", "Numbers: Set<Int>",
    ],
    graph: {
        "share":   (node: "CustomEvent Share", then: "copy"),
        "copy":    (node: "Set Right", wires: {"Value": "Left"}),
        "grow":    (node: "CustomEvent Grow", then: "reserve"),
        "reserve": (node: "ArrayReserve", wires: {"Array": "Left", "Size": "100"}),
        "drop":    (node: "CustomEvent Drop", params: ["Number: Int"], then: "remove"),
        "remove":  (node: "SetRemove", wires: {"Set": "Numbers", "Item": "drop.Number"}),
        "wait":    (node: "CustomEvent Wait", params: ["Seconds: Float"], then: "delay"),
        "delay":   (node: "RetriggerableDelay", wires: {"Duration": "wait.Seconds"}),
    },
)})"#;

/// The save of a `Main` that has been given these values and then these calls. It is the same in every tier.
fn save_after(values: &[(&str, Value)], calls: &[(&str, &[Value])]) -> Vec<u8> {
    let [plain, others @ ..] = TIERS.map(|tier| {
        let (mut stage, main) = Stage::with_main(GRAPH, tier);
        values.iter().for_each(|(name, value)| stage.world.set(main, *name, value.clone()).unwrap());
        calls.iter().for_each(|(name, args)| _ = stage.world.call_by_name(&mut stage.game, main, name, args).unwrap());
        stage.world.save()
    });
    others.iter().for_each(|other| assert_eq!(&plain, other));
    plain
}

#[test]
fn worlds_that_ran_alike_agree_in_every_frame_and_tier() {
    let mut stages: Vec<_> = [PLAIN].into_iter().chain(TIERS).map(|tier| play(tier).0).collect();
    let mut hashes = Vec::new();
    for _ in 0..10 {
        let (save, hash) = (stages[0].world.save(), stages[0].world.state_hash());
        for stage in &mut stages {
            assert_eq!((stage.world.save(), stage.world.state_hash()), (save.clone(), hash));
            assert_eq!(stage.restored().world.save(), save);
            stage.run(1);
        }
        assert!(!hashes.contains(&hash));
        hashes.push(hash);
    }
}

#[test]
fn all_not_a_numbers_are_one() {
    let save = |ratio: f64| {
        let values = [("Ratio", ratio.into()), ("Ratios", vec![vec![ratio]].into()), ("Keys", vec![ratio].into())];
        save_after(&values, &[])
    };
    let odd = f64::from_bits(0xfff8_0000_dead_beef);
    assert_eq!(save(f64::NAN), save(odd));
    assert_ne!(save(0.0), save(-0.0));
    let rows = |second: f64| save_after(&[("Ratios", vec![vec![f64::NAN], vec![second]].into())], &[]);
    assert_eq!(rows(f64::NAN), rows(odd));
}

#[test]
fn the_sign_of_zero_and_the_infinities_are_kept() -> Outcome {
    let ratios = vec![vec![0.0], vec![-0.0], vec![f64::INFINITY, f64::NEG_INFINITY, f64::MIN_POSITIVE / 2.0]];
    let (mut stage, main) = Stage::with_main(GRAPH, FAST);
    stage.world.set(main, "Ratios", ratios.clone())?;
    let bits = |ratios: Vec<Vec<f64>>| ratios.concat().into_iter().map(f64::to_bits).collect::<Vec<_>>();
    assert_eq!(bits(stage.restored().world.get(main, "Ratios")?), bits(ratios));
    Ok(())
}

#[test]
fn sharing_and_capacity_leave_no_trace() {
    let words = || Value::from(vec!["to", "be", "to"]);
    let apart = save_after(&[("Left", words()), ("Right", words())], &[]);
    assert_eq!(save_after(&[("Left", words())], &[("Share", &[])]), apart);
    assert_eq!(save_after(&[("Left", words())], &[("Share", &[]), ("Grow", &[])]), apart);
    assert_eq!(save_after(&[], &[("Grow", &[])]), save_after(&[], &[]));
}

#[test]
fn sets_that_would_fill_their_holes_differently_differ() {
    let without = |first: i32, second: i32| {
        save_after(&[("Numbers", vec![1, 2, 3].into())], &[("Drop", &[first.into()]), ("Drop", &[second.into()])])
    };
    assert_ne!(without(1, 2), without(2, 1));
}

#[test]
fn a_wait_that_was_started_anew_leaves_no_trace_of_its_first_deadline() {
    let after = |first: f64| save_after(&[], &[("Wait", &[first.into()]), ("Wait", &[2.0.into()])]);
    assert_eq!(after(1.0), after(3.0));
}
