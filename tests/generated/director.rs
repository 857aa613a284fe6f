//! Writes `Main`, which spawns the cast, refills the fuel, upsets the order of ticks and has everyone report.

use fastrand::Rng;

use super::dice::Dice;
use super::graph::{Graph, wires};
use super::program::CLASSES;

pub fn blueprint(rng: &mut Rng, actors: u32, frames: u32) -> String {
    let mut graph = Graph::default();
    graph.start("Event BeginPlay", Vec::new());
    spawn(&mut graph, rng, actors);
    introduce(&mut graph, rng, actors);
    graph.start("Event Tick", Vec::new());
    graph.step("Set Fuel", wires!["Value" => 25]);
    if actors > 4 {
        (0..rng.u32(..4)).for_each(|_| upset(&mut graph, rng, actors));
    }
    graph.provided(&format!("GetFrameCount() == 3 || GetFrameCount() == {frames}"));
    let everyone = graph.step("GetAllActorsOfClass", wires!["ActorClass" => "Class(Unit)"]);
    graph.step("Unit.Report", wires!["Target" => everyone]);
    format!("\"Main\": (variables: [\"Fuel: Int = 25\", \"All: Array<Unit>\"], {graph}),\n")
}

/// The classes take turns, a few actors or many at a time.
fn spawn(graph: &mut Graph, rng: &mut Rng, actors: u32) {
    let each = graph.enter("ForLoop", wires!["FirstIndex" => 0, "LastIndex" => actors - 1]);
    graph.resume(each, "LoopBody");
    let (run, turns) = (rng.pick(&[1, 1, 1, 2, 5, 20]), rng.u32(1..=(actors / 14).clamp(1, 4)));
    let switch = graph.enter("Switch", wires!["Selection" => format!("{each}.Index / {run} % {turns}")]);
    for turn in 0..turns {
        graph.resume(switch, &turn.to_string());
        let (class, _) = rng.pick(&CLASSES);
        let followers = format!("{} - {each}.Index", actors - 1);
        let wires = wires!["Id" => format!("{each}.Index"), "Followers" => followers, "Boss" => "Self"];
        let unit = graph.step(&format!("Spawn {class}"), wires);
        graph.step("ArrayAdd", wires!["Array" => "All", "Item" => unit]);
    }
    graph.resume(each, "Completed");
}

/// Gives each actor its leader and neighbours, and then starts it.
fn introduce(graph: &mut Graph, rng: &mut Rng, actors: u32) {
    let each = graph.enter("ForEachLoop", wires!["Array" => "All"]);
    graph.resume(each, "LoopBody");
    let leader = rng.pick(&[0, 0, actors / 2, actors - 1]).to_string();
    let before = format!("({each}.ArrayIndex + {}) % {actors}", actors - 1);
    let after = format!("({each}.ArrayIndex + {}) % {actors}", rng.pick(&[1, 1, 2, 13]));
    for (variable, index) in [("Leader", leader), ("Before", before), ("After", after)] {
        let wires = wires!["Target" => format!("{each}.ArrayElement"), "Value" => format!("All[{index}]")];
        graph.step(&format!("Set Unit.{variable}"), wires);
    }
    graph.resume(each, "Completed");
    graph.step("Unit.Start", wires!["Target" => "All"]);
}

/// Changes who ticks, just before their turns.
fn upset(graph: &mut Graph, rng: &mut Rng, actors: u32) {
    let target = format!("All[(GetFrameCount() / {} * 7 + {}) % {actors}]", rng.u32(1..5), rng.u32(..actors));
    if rng.one_in(4) {
        graph.step("DestroyActor", wires!["Target" => target]);
    } else {
        let enabled = rng.pick(&["true", "false", "GetFrameCount() % 2 == 1"]);
        graph.step("SetTickEnabled", wires!["Target" => target, "Enabled" => enabled]);
    }
}
