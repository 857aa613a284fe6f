//! A world with every type and kind of state goes on the same after a save, also one made by the first release.

use bpvm::{Exit, Object, Ticket};

use crate::saving::{Outcome, Stage, Walk, compile, options};
use crate::support::tiers::{FAST, PLAIN, TIERS, Tier};

pub const GRAPH: &str = include_str!("fixtures/v1.ron");

/// What [`play`] made in format versions 1 and 2, with [`Kept`] as `postcard` wrote it. They are never to be made anew.
pub const SAVE: &[u8] = include_bytes!("fixtures/v1.save");
const SAVE_V2: &[u8] = include_bytes!("fixtures/v2.save");
const KEPT: &[u8] = include_bytes!("fixtures/v1.host");

/// `Main`, an object with two roots, one that is about to be collected, and an open ticket.
pub type Kept = (Object, Object, Object, Ticket<String>);

/// Stops in the middle of everything.
pub fn play(tier: Tier) -> (Stage, Kept) {
    let (mut stage, main) = Stage::with_main(GRAPH, tier);
    let rooted = stage.world.construct("Note", &[("Words", "rooted".into())]).unwrap();
    (0..2).for_each(|_| stage.world.root(rooted).unwrap());
    assert_eq!(stage.run(3), ["round x", "first 1 true"]);
    stage.world.complete(stage.game.walks[0], Exit(Walk::Blocked, "a wall".to_owned())).unwrap();
    let garbage = stage.world.construct("Note", &[]).unwrap();
    stage.call(main, "Stop");
    let question = stage.game.questions[0];
    (stage, (main, rooted, garbage, question))
}

/// Checks the rest of the run. `between` may replace the world before each frame.
pub fn go_on_with(stage: &mut Stage, kept: Kept, mut between: impl FnMut(&mut Stage)) -> Outcome {
    let (main, rooted, garbage, question) = kept;
    assert_eq!((stage.world.frame(), stage.world.time()), (3, 0.75));
    assert!(stage.world.quit_requested() && stage.world.is_alive(garbage));
    stage.world.unroot(rooted)?;
    let mut lines = Vec::new();
    for frame in 4..=12 {
        between(stage);
        if frame == 9 {
            stage.world.complete(question, "yes".to_owned())?;
        }
        lines.extend(stage.run(1).iter().map(|line| format!("{frame}: {line}")));
    }
    lines.extend(stage.call(main, "Show"));
    assert_eq!(lines, REST);
    assert!(!stage.world.is_alive(garbage));
    assert_eq!(stage.world.get::<String>(rooted, "Words")?, "rooted");

    stage.world.unroot(rooted)?;
    stage.call(main, "Stop");
    stage.run(1);
    assert!(!stage.world.is_alive(rooted));
    Ok(())
}

pub fn go_on(stage: &mut Stage, kept: Kept) -> Outcome {
    go_on_with(stage, kept, |_| ())
}

const REST: &[&str] = &[
    "4: blocked by a wall",
    "4: round y",
    "4: second 2 false",
    "5: faded to 1.25",
    "6: rolled [883] then 431",
    "6: round z",
    "6: first 3 true",
    "8: heard 8",
    "8: woken by 8",
    "9: told yes",
    "11: late at 2.75",
    "true -7 5000000000 0.125 héllo ✓ MixedCase Asleep Entity#9",
    "(Location=X=1.000 Y=2.000 Z=3.000, Rotation=P=5.000000 Y=6.000000 R=4.000000, Scale=X=1.000 Y=1.000 Z=1.000) X=7.000 Y=8.000 (R=1.0, G=0.5, B=0.0, A=0.25)",
    "(Damage=2.5, Source=Main_0, Temper=Angry) (Label=a, Children=[(Label=b, Children=[(Label=c, Children=[])]), (Label=d, Children=[])]) 131",
    "[f, b, e, d] {Cap: [2, 3], Bow: [2, 3]} [None, Main_0] true",
    "[Main_0, Gong_0, Gong_1, Bell_1] Gong Main_0.Once None kept",
    "ticks [12, 0]",
];

#[test]
fn a_save_from_any_tier_goes_on_in_all_as_the_first_world_does() -> Outcome {
    let programs = TIERS.map(|tier| compile(GRAPH, tier));
    for tier in TIERS {
        let (mut first, kept) = play(tier);
        let copies = programs.each_ref().map(|program| first.restored_in(program));
        go_on(&mut first, kept)?;
        for mut copy in copies {
            go_on(&mut copy, kept)?;
            assert!(copy.world.save() == first.world.save());
        }
    }
    Ok(())
}

#[test]
fn a_world_may_be_restored_or_reloaded_in_another_tier_before_every_frame() -> Outcome {
    let programs = TIERS.map(|tier| compile(GRAPH, tier));
    let next = |stage: &Stage| &programs[stage.world.frame() as usize % TIERS.len()];
    let (mut stage, kept) = play(PLAIN);
    go_on_with(&mut stage, kept, |stage| *stage = stage.restored_in(next(stage)))?;
    let (mut stage, kept) = play(PLAIN);
    go_on_with(&mut stage, kept, |stage| assert!(stage.world.reload(next(stage)).unwrap().is_empty()))
}

#[test]
fn a_request_to_quit_can_be_taken_back() {
    let mut stage = play(FAST).0.restored();
    stage.world.cancel_quit();
    assert!(!stage.restored().world.quit_requested());
}

#[test]
fn a_save_in_each_format_version_opens_and_goes_on() -> Outcome {
    for tier in TIERS {
        for save in [SAVE, SAVE_V2] {
            let (mut stage, changes) = Stage::open(&compile(GRAPH, tier), save, options(false))?;
            assert!(changes.is_empty(), "{changes:?}");
            go_on(&mut stage, postcard::from_bytes(KEPT)?)?;
        }
    }
    Ok(())
}
