//! A greedy or faulting mod hurts only itself.

use bpvm::{Error, World};

use super::{BATS, Session, evil, repeated};

/// Runs a mod beside the bats for some frames, and returns what the world says of it. The game and the bats must be unharmed.
#[track_caller]
fn verdicts(text: &str, frames: usize) -> Vec<Vec<String>> {
    let verdict = |mut session: Session| {
        let mut greedy = session.compile(text);
        greedy.limits.max_memory = 1 << 20;
        greedy.limits.max_objects = 100;
        session.load(greedy);
        session.start(BATS);
        session.tick(frames);
        session.fight();
        assert_eq!(session.get("Gold") + session.get("Swords"), 100, "a trade was cut short");
        assert!(session.world.memory_used() < 2 << 20);
        let (own, others): (Vec<_>, Vec<_>) = session.output().into_iter().partition(|line| line.starts_with("[evil]"));
        assert_eq!(others, ["bats 60 3 7", "woke after round 1", "eek-grr-42 4 Hit 3", "fought"]);
        let is_stopped = own.iter().any(|line| line.contains("is stopped"));
        let restored = World::restore(session.world.program(), &session.world.save()).unwrap();
        assert_eq!(restored.mods().iter().map(|each| each.is_stopped).collect::<Vec<_>>(), [is_stopped, false]);
        own
    };
    Session::in_each_tier().map(verdict).collect()
}

#[track_caller]
fn assert_stopped(event: &str, nodes: &str, reason: &str) {
    for verdict in verdicts(&evil(event, nodes), 200) {
        assert_eq!(verdict, [format!("[evil] the mod `evil` is stopped: {reason}")]);
    }
}

const STEPS: &str = "it took more than 100000 steps in one frame";
const BYTES: &str = "it needs more than 1048576 bytes";
const OBJECTS: &str = "it needs more than 100 objects";
const FOR_EVER: &str = r#""go": (node: "WhileLoop", values: {"Condition": true}, exec: {"LoopBody": "body"}),"#;

#[test]
fn steps_are_limited_however_they_are_taken() {
    assert_stopped(
        "Event Tick",
        &format!(r#"{FOR_EVER} "body": (node: "Increment", wires: {{"Value": "Count"}}),"#),
        STEPS,
    );
    assert_stopped(
        "Event Tick",
        &format!(r#"{FOR_EVER} "body": (node: "Arena.Trade", wires: {{"Target": "arena"}}),"#),
        STEPS,
    );
    assert_stopped("Event Tick", r#""go": (node: "Spin", values: {"Rounds": 200000}),"#, STEPS);
    let timers = r#""go":    (node: "CreateEvent Arena.Trade", wires: {"Target": "arena"}),
                    "timer": (node: "SetTimerByEvent", values: {"Time": 0.001, "Looping": true}, wires: {"Event": "go"}),"#;
    assert_stopped("Event BeginPlay", &timers.replace("\"go\"", "\"event\"").replace("\"timer\"", "\"go\""), STEPS);
}

#[test]
fn memory_is_limited_wherever_it_is_kept() {
    let line = repeated("'a line of frame ' + GetFrameCount()", 1000);
    for array in ["Hoard", "arena.Notes"] {
        assert_stopped(
            "Event Tick",
            &format!(r#""go": (node: "ArrayAdd", wires: {{"Array": "{array}", "Item": "{line}"}}),"#),
            BYTES,
        );
    }
    assert_stopped(
        "Event Tick",
        r#""go": (node: "ArrayResize", values: {"Size": 1000000}, wires: {"Array": "Hoard"}),"#,
        BYTES,
    );
    let timers = r#""go":    (node: "ForLoop", values: {"LastIndex": 99}, exec: {"LoopBody": "later"}),
                    "later": (node: "CallLater Arena.Trade", values: {"Delay": 1e9}, wires: {"Target": "arena"}),"#;
    assert_stopped("Event Tick", timers, BYTES);
}

#[test]
fn objects_are_limited_whoever_makes_them() {
    assert_stopped("Event Tick", r#""go": (node: "Spawn Junk"),"#, OBJECTS);
    assert_stopped("Event Tick", r#""go": (node: "Spawn Monster"),"#, OBJECTS);
    assert_stopped("Event Tick", r#""go": (node: "Arena.Summon", wires: {"Target": "arena"}),"#, OBJECTS);
}

#[test]
fn a_busy_mod_that_keeps_nothing_is_not_stopped() {
    let nodes = r#""go":    (node: "Spawn Junk", then: "drop"),
                   "drop":  (node: "DestroyActor", wires: {"Target": "go"}, then: "note"),
                   "note":  (node: "Construct Note", then: "fill"),
                   "fill":  (node: "Set Hoard", wires: {"Value": "[LINE]"}, then: "spin"),
                   "spin":  (node: "Spin", values: {"Rounds": 1000}),"#;
    let nodes = nodes.replace("LINE", &repeated(&repeated("'frame ' + GetFrameCount()", 1000), 30));
    assert!(verdicts(&evil("Event Tick", &nodes), 300).iter().all(Vec::is_empty));
}

#[test]
fn a_mod_changes_only_its_own_objects_and_timers() {
    for node in [
        r#"(node: "DestroyActor", wires: {"Target": "arena"})"#,
        r#"(node: "SetTickEnabled", wires: {"Target": "arena"})"#,
        r#"(node: "SetCustomTimeDilation", values: {"Value": 0.0}, wires: {"Target": "arena"})"#,
        r#"(node: "SetLifeSpan", values: {"InLifespan": 0.1}, wires: {"Target": "arena"})"#,
        r#"(node: "Call Arena.OnRound", values: {"Number": 7}, wires: {"Target": "arena"})"#,
        r#"(node: "UnbindAll Arena.OnRound", wires: {"Target": "arena"})"#,
    ] {
        for verdict in verdicts(&evil("Event BeginPlay", &format!("\"go\": {node}")), 4) {
            assert_eq!(verdict, ["[evil] a mod may do this only to its own objects"], "{node}");
        }
    }
}

#[test]
fn a_grant_lets_a_mod_destroy_any_actor() {
    for mut session in Session::in_each_tier() {
        let text = evil("Event BeginPlay", r#""go": (node: "DestroyActor", wires: {"Target": "arena"})"#);
        session.load(session.compile(&text).grant(["DestroyActor"]));
        assert!(!session.world.is_alive(session.arena));
    }
}

#[test]
fn a_fault_in_an_override_gives_the_game_defaults_and_the_host_the_fault() {
    let fails =
        r#""entry": (node: "Entry", then: "fail"), "fail": (node: "Assert", values: {"Message": "no"}, then: "done"),"#;
    let text = BATS.replacen(r#""entry":  (node: "Entry", then: "done"),"#, fails, 1);
    for mut session in Session::in_each_tier() {
        session.start(&text);
        session.fight();
        assert_eq!(session.output(), ["bats 60 3 7", "[bats] assertion failed: no", " 4 Hit 3", "fought"]);
        let bat = session.world.actors("Monster").unwrap()[0];
        let Err(Error::Fault(report)) = session.world.call_by_name(&mut session.speaker, bat, "Cry", &[]) else {
            panic!()
        };
        assert_eq!((report.mod_name.as_deref(), &*report.stack[0].graph), (Some("bats"), "bats::Bat.Cry"));
        assert_eq!(session.output().len(), 1);
        assert!(!session.world.mods()[0].is_stopped);
    }
}

#[test]
fn recursion_through_the_game_ends_in_the_mod() {
    let text = BATS.replace(
        r#""score": (node: "Increment", wires: {"Value": "find.Score", "Amount": "hurt.Damage"})"#,
        r#""score": (node: "Hurt")"#,
    );
    for mut session in Session::in_each_tier() {
        session.start(&text);
        session.fight();
        let output = session.output();
        assert!(output[1].starts_with("[bats] runaway recursion"), "{output:?}");
        assert_eq!(output[2..], ["eek-grr-42 4 Hit 0", "fought"]);
    }
}

#[test]
fn one_mod_cannot_use_up_the_steps_of_another() {
    let slow = BATS.replace(
        r#""Event Hurt", then: "move"),"#,
        r#""Event Hurt", then: "spin"), "spin": (node: "Spin", values: {"Rounds": 5000}, then: "move"),"#,
    );
    let nodes = r#""go":   (node: "GetActorOfClass", values: {"ActorClass": "Monster"}, then: "loop"),
                   "loop": (node: "ForLoop", values: {"LastIndex": 999}, exec: {"LoopBody": "hit"}),
                   "hit":  (node: "Monster.Hurt", values: {"Damage": 1}, wires: {"Target": "go"}),"#;
    for mut session in Session::in_each_tier() {
        session.start(&slow);
        session.fight();
        session.start(&evil("Event Tick", nodes));
        session.tick(1);
        assert!((10..100).contains(&session.get("Score")), "{}", session.get("Score"));
        assert!(session.world.mods().iter().all(|each| !each.is_stopped));
    }
}

#[test]
fn one_call_from_the_host_has_one_allowance_however_often_it_enters_the_mod() {
    let nodes = r#""go":   (node: "ForLoop", values: {"LastIndex": 9}, exec: {"LoopBody": "enlist"}),
                   "enlist": (node: "Arena.Enlist", wires: {"Kind": "Class(Slow)", "Target": "arena"}),"#;
    let slow = r#""Slow": (parent: "Monster", graph: {"hurt": (node: "Event Hurt", then: "spin"), "spin": (node: "Spin", values: {"Rounds": 15000})}),"#;
    for mut session in Session::in_each_tier() {
        session.start(&evil("Event BeginPlay", nodes).replace("\"Junk\": (),", slow));
        let slow = session.world.spawn(&mut session.speaker, "evil::Slow").unwrap();
        for _ in 0..10 {
            session.world.call_by_name(&mut session.speaker, slow, "Hurt", &[1.into()]).unwrap();
        }
        session.fight();
        assert!(session.output().contains(&format!("[evil] the mod `evil` is stopped: {STEPS}")));
    }
}

#[test]
fn a_mod_is_charged_for_the_games_blocks_that_it_keeps() {
    let text = evil("Event Tick", r#""go": (node: "ArrayAdd", wires: {"Array": "Hoard", "Item": "arena.Notes[0]"}),"#);
    for mut session in Session::in_each_tier() {
        let mut keeper = session.compile(&text);
        keeper.limits.max_memory = 1 << 20;
        session.load(keeper);
        for _ in 0..100 {
            session.world.set(session.arena, "Notes", vec!["n".repeat(100_000)]).unwrap();
            session.tick(1);
        }
        assert_eq!(session.output(), [format!("[evil] the mod `evil` is stopped: {BYTES}")]);
    }
}

#[test]
fn garbage_does_not_stop_a_mod_that_is_near_its_limit() {
    let nodes = r#""go":    (node: "Construct Note", then: "once"),
                   "once":  (node: "DoOnce", exec: {"Completed": "loop"}),
                   "loop":  (node: "ForLoop", values: {"LastIndex": 89}, exec: {"LoopBody": "spawn"}),
                   "spawn": (node: "Spawn Junk"),"#;
    assert!(verdicts(&evil("Event Tick", nodes), 100).iter().all(Vec::is_empty));
}
