//! The sampling profiler. Each test runs until there are enough samples, and asserts only shares that are far from their
//! limits, so a busy machine makes it slower and not wrong.

use std::time::{Duration, Instant};

use bpvm::{Cx, Library, Options, Profile, Profiler, Program, Settings, World};
use serde_json::Value;

use super::{Outcome, assert_says, compile, main_with};
use crate::support::tiers::{FAST, TIERS};

const SAMPLES: u64 = 200;

/// `Heavy` spends its time in a macro, in a function that is inlined in a loop. `Light` does next to nothing.
const CRUNCHING: &str = r#"
    macros: {"Churn": (inputs: ["X: Float"], outputs: ["Y: Float"], graph: {
        "in":  (node: "Inputs"),
        "out": (node: "Outputs", wires: {"Y": "Sin(Cos(Sin(Cos(X))))"}),
    })},
    blueprints: {
        "Heavy": (variables: ["Sum: Float", "Log: String"],
            functions: {"Mix": (graph: {
                "entry": (node: "Entry", then: "keep"),
                "churn": (node: "Churn", wires: {"X": "Sum"}),
                "keep":  (node: "Set Sum", wires: {"Value": "churn"}),
            })},
            graph: {
                "tick": (node: "Event Tick", then: "log"),
                "log":  (node: "Set Log", wires: {"Value": "'at ' + GetGameTime()"}, then: "loop"),
                "loop": (node: "ForLoop", values: {"FirstIndex": 1, "LastIndex": 2000}, exec: {"LoopBody": "mix"}),
                "mix":  (node: "Mix"),
            }),
        "Light": (variables: ["Count: Int"], graph: {
            "tick":  (node: "Event Tick", then: "count"),
            "count": (node: "Increment", wires: {"Value": "Count"}),
        }),
    }
"#;

/// A tick that waits for the host, directly and from a call back into graphs.
const NAPPING: &str = r#"
    "tick":  (node: "Event Tick", then: "ring"),
    "ring":  (node: "Ring", then: "nap"),
    "nap":   (node: "Nap"),
    "rung":  (node: "CustomEvent Rung", then: "doze"),
    "doze":  (node: "Nap"),
"#;

fn library() -> Library {
    let mut library = Library::<()>::new();
    library.action("Nap", [], || std::thread::sleep(Duration::from_millis(3)));
    library.action("Ring", [], |cx: &mut Cx<()>| cx.call_by_name(cx.this().unwrap(), "Rung", &[]).map(drop));
    library
}

fn world_of(program: &Program, classes: &[&str]) -> World {
    let mut world = World::new(program);
    for class in classes {
        world.spawn(&mut (), *class).unwrap();
    }
    world
}

/// Ticks until the profiler has `SAMPLES` more samples.
fn tick_until_sampled(world: &mut World, profiler: &Profiler) -> Profile {
    let (wanted, start) = (profiler.profile().sample_count + SAMPLES, Instant::now());
    loop {
        for _ in 0..10 {
            world.tick(&mut (), 0.25).unwrap();
        }
        let profile = profiler.profile();
        if profile.sample_count >= wanted {
            assert_eq!(world.take_output(), []);
            return profile;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "too few samples:\n{profile}");
    }
}

fn profile_of(program: &Program, classes: &[&str]) -> Profile {
    let (mut world, profiler) = (world_of(program, classes), Profiler::start().unwrap());
    profiler.attach(&mut world);
    tick_until_sampled(&mut world, &profiler)
}

/// The share of all the time that went to the nodes of a graph whose paths start with `node`.
fn share(profile: &Profile, graph: &str, node: &str) -> f64 {
    let nodes =
        profile.nodes.iter().filter(|each| each.location.graph == graph && each.location.node.starts_with(node));
    nodes.map(|each| each.time).sum::<Duration>().div_duration_f64(profile.total)
}

#[track_caller]
fn assert_finds_the_churn(profile: &Profile) {
    assert_eq!((&*profile.blueprints[0].name, &*profile.events[0].name), ("Heavy", "Heavy.Tick"), "{profile}");
    assert!(share(profile, "Heavy.Mix", "churn/") > 0.5, "{profile}");
    let nodes: Duration = profile.nodes.iter().map(|node| node.time).sum();
    assert_eq!(nodes + profile.scheduling, profile.total);
}

#[test]
fn time_is_found_through_inlining_and_macros_in_every_tier() -> Outcome {
    for tier in TIERS {
        println!("{tier}");
        assert_finds_the_churn(&profile_of(&compile(&library(), CRUNCHING, tier)?, &["Light", "Heavy"]));
    }
    Ok(())
}

#[test]
fn a_program_from_a_pack_has_its_names() -> Outcome {
    let files = [("game.ron", format!("(version: 1, {CRUNCHING})"))];
    let pack = bpvm::pack("game.ron", &mut files.as_slice(), &library(), &Options::default())?;
    let profile = profile_of(&Program::from_pack(&pack, &library())?, &["Light", "Heavy"]);
    assert_finds_the_churn(&profile);
    assert_eq!(profile.nodes[0].location.file, "game.ron");
    Ok(())
}

#[test]
fn the_nodes_of_lanes_are_measured_and_not_estimated() -> Outcome {
    let fields = r#"blueprints: {"Mote": (variables: ["X: Float", "Age: Int"], graph: {
        "tick": (node: "Event Tick", then: "age"),
        "age":  (node: "Increment", wires: {"Value": "Age"}, then: "spin"),
        "spin": (node: "Set X", wires: {"Value": "Sin(Cos(Sin(Cos(X))))"}),
    })}"#;
    let profile = profile_of(&compile(&library(), fields, FAST)?, &["Mote"; 5000]);
    assert!(share(&profile, "Mote.graph", "spin") > 0.5, "{profile}");
    assert!(profile.nodes.iter().all(|node| node.estimated.is_zero()), "{profile}");
    Ok(())
}

#[test]
fn a_hosts_node_has_its_own_time_without_that_of_its_calls_back() -> Outcome {
    for tier in TIERS {
        let profile = profile_of(&compile(&library(), &main_with(NAPPING), tier)?, &["Main"]);
        assert_eq!(profile.host_nodes[0].name, "Nap", "{profile}");
        for node in ["nap", "doze"] {
            assert!(share(&profile, "Main.graph", node) > 0.2, "{profile}");
        }
        assert!(share(&profile, "Main.graph", "ring") < 0.2, "{profile}");
        assert!(profile.events.iter().any(|event| event.name == "Main.Rung"), "{profile}");
    }
    Ok(())
}

#[test]
fn profiling_changes_neither_a_world_nor_where_its_steps_run_out() -> Outcome {
    for (tier, max_steps) in TIERS.into_iter().flat_map(|tier| [(tier, 0), (tier, 1500)]) {
        let program = compile(&library(), CRUNCHING, tier)?;
        let profiler = Profiler::start()?;
        let [plain, profiled] = [false, true].map(|is_profiled| {
            let mut settings = Settings::default();
            settings.max_steps = max_steps;
            let mut world = World::with_settings(&program, settings);
            if is_profiled {
                profiler.attach(&mut world);
            }
            world.spawn(&mut (), "Heavy").unwrap();
            for _ in 0..20 {
                world.tick(&mut (), 0.25).unwrap();
            }
            (world.take_output(), world.save())
        });
        assert_eq!(plain.0.len(), if max_steps == 0 { 0 } else { 20 });
        assert!(plain == profiled, "{tier} with {max_steps} steps");
    }
    Ok(())
}

#[test]
fn a_profile_goes_on_through_a_reload_and_can_be_cleared() -> Outcome {
    let program = |graph: &str| compile(&library(), &main_with(graph), FAST);
    let (mut world, profiler) = (world_of(&program(NAPPING)?, &["Main"]), Profiler::start()?);
    profiler.attach(&mut world);
    tick_until_sampled(&mut world, &profiler);
    world.reload(&world.program().clone())?;
    world.reload(&program(&NAPPING.replace("doze", "rest"))?)?;
    let profile = tick_until_sampled(&mut world, &profiler);
    assert!(["doze", "rest"].iter().all(|node| share(&profile, "Main.graph", node) > 0.0), "{profile}");
    assert_eq!(profile.nodes.iter().filter(|node| node.location.node == "nap").count(), 1);

    profiler.clear();
    std::thread::sleep(Duration::from_millis(10));
    assert_says(profiler.profile(), "no sample");
    drop(profiler);
    world.tick(&mut (), 0.25)?;
    assert!(Profiler::with_interval(Duration::ZERO).is_err());
    Ok(())
}

#[test]
fn a_trace_nests_and_names_stay_text() -> Outcome {
    let file = "a\"b\\c\u{1b}[2J\n.ron";
    let program = bpvm::compile_str(file, &format!("(version: 1, {})", main_with(NAPPING)), &library())?;
    let profile = profile_of(&program, &["Main"]);
    assert_says(&profile, r#"`nap` of Main.graph (a"b\c\u{1b}[2J\n.ron:4:6)"#);

    let trace: Value = serde_json::from_str(&profile.to_trace())?;
    let events = trace["traceEvents"].as_array().unwrap();
    for (process, outermost) in [(1, "frame"), (2, "blueprint")] {
        let slices: Vec<_> = events.iter().filter(|event| event["ph"] == "X" && event["pid"] == process).collect();
        let nap = slices.iter().find(|slice| slice["name"] == "nap of Main.graph").unwrap();
        assert_eq!(nap["args"]["source"], format!("{file}:4:6"));
        // The ends of the slices that are open, outermost first.
        let mut open: Vec<u64> = Vec::new();
        let mut latest_start = 0;
        for slice in slices {
            let start = slice["ts"].as_u64().unwrap();
            let end = start + slice["dur"].as_u64().unwrap();
            open.retain(|&open_end| open_end > start);
            assert!(start >= latest_start && open.iter().all(|&open_end| end <= open_end), "{slice}");
            assert!(slice["cat"] != outermost || open.is_empty(), "{slice}");
            assert!(slice["cat"] != "node" || !open.is_empty(), "{slice}");
            open.push(end);
            latest_start = start;
        }
    }
    Ok(())
}
