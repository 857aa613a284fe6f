//! Measures how long large programs take to compile, beside the time that Lua takes for `fib.lua`, how much
//! later they start in the native tier, and how much sooner from a pack or a cache.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use bpvm::Library;

use crate::Result;

const FIB: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/graphs/bench/fib.lua");

/// Gives the nodes of the section with this number, which leads on to the next.
type Section = fn(usize) -> String;
/// How many nodes a section has.
const SECTION: usize = 10;

/// Each has a name, a kind of section, and so many of those in a graph.
const SHAPES: [(&str, Section, usize); 4] = [
    ("plain, 50 to a graph", plain, 5),
    ("plain, one graph", plain, usize::MAX),
    ("mixed, 50 to a graph", mixed, 5),
    ("mixed, one graph", mixed, usize::MAX),
];

pub fn measure(runs: u32) -> Result<()> {
    let lua = best(runs, || Ok(Command::new("lua5.4").arg(FIB).output().map(drop)?)).ok();
    println!("compiling: seconds, with no cache, best of {runs}");
    println!("{:<22}{:>14}{:>14}{:>9}{:>22}", "shape", "10,000 nodes", "100,000", "growth", "10,000 / lua5.4 fib");
    for (shape, section, sections_in_a_graph) in SHAPES {
        let time = |nodes| {
            let text = program(section, nodes / SECTION, sections_in_a_graph);
            best(runs, || Ok(bpvm::compile_str("large.ron", &text, &Library::<()>::new()).map(drop)?))
        };
        let (small, large) = (time(10_000)?, time(100_000)?);
        let share = lua.map_or("no lua5.4".to_owned(), |lua| format!("{:.2}", small / lua));
        println!("{shape:<22}{small:>14.3}{large:>14.3}{:>8.1}x{share:>22}", large / small);
    }
    println!();
    Ok(())
}

/// Times the whole command, up to the end of the first `BeginPlay`. The tiers take turns.
pub fn measure_start(runs: u32) -> Result<()> {
    if !cfg!(feature = "jit") {
        println!("starting needs `--features jit`, so it is left out\n");
        return Ok(());
    }
    println!("starting: seconds for 10,000 nodes, with no cache, best of {runs}");
    println!("{:<22}{:>10}{:>10}{:>16}", "shape", "fast", "native", "native / fast");
    let file = tempfile::Builder::new().suffix(".ron").tempfile()?;
    for (shape, section, sections_in_a_graph) in SHAPES {
        std::fs::write(&file, program(section, 10_000 / SECTION, sections_in_a_graph))?;
        let (mut fast, mut native) = (f64::INFINITY, f64::INFINITY);
        for _ in 0..runs {
            fast = fast.min(best(1, || start(file.path(), "fast"))?);
            native = native.min(best(1, || start(file.path(), "native"))?);
        }
        println!("{shape:<22}{fast:>10.4}{native:>10.4}{:>16.2}", native / fast);
    }
    println!();
    Ok(())
}

/// Times the whole command in the same way: from the source, from a pack and from a warm cache.
pub fn measure_loading(runs: u32) -> Result<()> {
    println!("loading: seconds for 100,000 nodes, and how many times sooner than with no cache, best of {runs}");
    println!("{:<22}{:>10}{:>12}{:>18}{:>18}", "shape", "no cache", "cold cache", "pack", "warm cache");
    for (shape, section, sections_in_a_graph) in SHAPES {
        let folder = tempfile::tempdir()?;
        let [source, pack, cache] = ["large.ron", "large.bpk", "cache"].map(|name| folder.path().join(name));
        std::fs::write(&source, program(section, 100_000 / SECTION, sections_in_a_graph))?;
        succeed(bpvm(None).arg("pack").arg(&source).arg("-o").arg(&pack))?;
        let mut times = [f64::INFINITY; 4];
        for run in 0..runs {
            let cache = cache.join(run.to_string());
            let ways = [(&source, None), (&source, Some(&*cache)), (&pack, None), (&source, Some(&*cache))];
            for (time, (file, cache)) in times.iter_mut().zip(ways) {
                *time = time.min(best(1, || succeed(bpvm(cache).arg("run").arg(file).args(["--frames", "0"])))?);
            }
        }
        let [compiled, cold, ..] = times;
        let [pack, warm] = [times[2], times[3]].map(|time| format!("{time:>10.3}{:>7.1}x", compiled / time));
        println!("{shape:<22}{compiled:>10.3}{cold:>12.3}{pack}{warm}");
    }
    println!();
    Ok(())
}

fn start(file: &Path, tier: &str) -> Result<()> {
    succeed(bpvm(None).arg("run").arg(file).args(["--frames", "0", "--tier", tier]))
}

/// With a cache only in this folder, or with none.
fn bpvm(cache: Option<&Path>) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bpvm"));
    for variable in ["BPVM_NO_CACHE", "BPVM_CACHE_CONFIG", "BPVM_SHARED_CACHE_DIR"] {
        command.env_remove(variable);
    }
    match cache {
        Some(folder) => command.env("BPVM_CACHE_DIR", folder),
        None => command.arg("--no-cache"),
    };
    command
}

fn succeed(command: &mut Command) -> Result<()> {
    let output = command.output()?;
    if output.status.success() { Ok(()) } else { Err(String::from_utf8_lossy(&output.stderr).into()) }
}

fn best(runs: u32, mut work: impl FnMut() -> Result<()>) -> Result<f64> {
    (0..runs).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        work().map(|()| best.min(start.elapsed().as_secs_f64()))
    })
}

fn program(section: Section, sections: usize, sections_in_a_graph: usize) -> String {
    let mut text = "(version: 1, blueprints: {\n".to_owned();
    for (index, graph) in Vec::from_iter(0..sections).chunks(sections_in_a_graph).enumerate() {
        let _ = write!(
            text,
            r#""Class{index}": (variables: ["Count: Int", "Speed: Float", "Place: Vector", "Items: Array<Int>"], graph: {{
            "begin": (node: "Event BeginPlay", then: "count{}"),"#,
            graph[0]
        );
        text.extend(graph.iter().map(|&number| section(number)));
        let _ = writeln!(text, r#""count{}": (node: "PrintString")}}),"#, graph[graph.len() - 1] + 1);
    }
    text + "})\n"
}

/// A chain of assignments.
fn plain(n: usize) -> String {
    let id = |step| if step % SECTION == 0 { format!("count{}", n + step / SECTION) } else { format!("set{n}_{step}") };
    let node = |step| {
        format!(
            r#""{}": (node: "Set Count", wires: {{"Value": "Count + {step}"}}, then: "{}"),"#,
            id(step),
            id(step + 1)
        )
    };
    (0..SECTION).map(|step| node(step) + "\n").collect()
}

/// Arithmetic, a branch, text, a loop over an array, and a wait that rejoins the chain.
fn mixed(n: usize) -> String {
    let next = n + 1;
    format!(
        r#"
        "count{n}": (node: "Set Count", wires: {{"Value": "(Count * 31 + {n}) % 1000"}}, then: "test{n}"),
        "test{n}":  (node: "Branch", wires: {{"Condition": "Count > 500"}}, exec: {{"True": "say{n}", "False": "move{n}"}}),
        "say{n}":   (node: "PrintString", wires: {{"InString": "'count ' + Count"}}, then: "keep{n}"),
        "far{n}":   (node: "VectorLength", wires: {{"A": "Place"}}),
        "move{n}":  (node: "Set Place", wires: {{"Value": "Place + Vector(Speed, far{n}, 0)"}}, then: "keep{n}"),
        "keep{n}":  (node: "ArrayAdd", wires: {{"Array": "Items", "Item": "Count"}}, then: "each{n}"),
        "each{n}":  (node: "ForEachLoop", wires: {{"Array": "Items"}}, exec: {{"LoopBody": "add{n}", "Completed": "rest{n}"}}),
        "add{n}":   (node: "Increment", wires: {{"Value": "Speed", "Amount": "each{n}.ArrayElement"}}),
        "rest{n}":  (node: "Branch", wires: {{"Condition": "Speed > 100.0"}}, exec: {{"True": "wait{n}", "False": "count{next}"}}),
        "wait{n}":  (node: "Delay", values: {{"Duration": 0.5}}, then: "count{next}"),
        "#
    )
}
