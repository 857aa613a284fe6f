//! `bpvm check --explain`: says of each `Tick` whether it runs in lanes, and which nodes stand in the way.

use std::fmt::Write;

use bpvm_vm::Program;
use bpvm_vm::internal::Obstacle;

/// Returns a paragraph for each class that ticks.
pub fn lanes(program: &Program) -> String {
    let code = program.code();
    let describe = |obstacle: &Obstacle| match obstacle.site {
        Some(site) => format!("at {}: {}", code.locate(site), obstacle.reason),
        None => obstacle.reason.to_owned(),
    };
    let mut text = String::new();
    for (class, verdict) in program.explain_lanes() {
        let (summary, mut lines): (_, Vec<String>) = match verdict {
            Ok([]) => ("runs in lanes", Vec::new()),
            Ok(exits) => ("runs in lanes, which an actor leaves", exits.iter().map(describe).collect()),
            Err(obstacle) => ("does not run in lanes", vec![describe(&obstacle)]),
        };
        // The optimiser may have copied a node into several paths.
        lines.sort();
        lines.dedup();
        let _ = writeln!(text, "{}.Tick {summary}", code.classes[class].name);
        for line in &lines {
            let _ = writeln!(text, "  {line}");
        }
    }
    if text.is_empty() { "no blueprint has a Tick".to_owned() } else { text.trim_end().to_owned() }
}
