//! Functions with wide frames run under any limit on depth, and their frames have a limit of their own.

use bpvm::Value;

use crate::runaway::{call, programs, start, tick};

#[test]
fn a_wide_function_runs_however_deep_calls_may_nest() {
    let items: Vec<String> = (0..300).map(|index| format!("Depth + {index}")).collect();
    let text = r#"(version: 1, blueprints: {"Main": (variables: ["Total: Int"], functions: {"Dive": (inputs: ["Depth: Int"], graph: {
        "entry": (node: "Entry", then: "more"),
        "more":  (node: "Branch", wires: {"Condition": "Depth != 0"}, exec: {"True": "dive"}),
        "dive":  (node: "Dive", wires: {"Depth": "Depth - 1"}, then: "count"),
        "count": (node: "Set Total", wires: {"Value": "Total + Length([ITEMS])"}),
    })})})"#;
    for program in programs(&text.replace("ITEMS", &items.join(", "))) {
        for limits in [(100_000_000, 1 << 30), (1_000_000, 30_000_000), (100_000, 1 << 20)] {
            let (mut world, main) = start(&program, |settings| (settings.max_depth, settings.max_memory) = limits);
            assert_eq!(call(&mut world, main, "Dive", &[1000.into()]), Ok(()));
            if limits.1 < 1 << 30 {
                assert!(call(&mut world, main, "Dive", &[(-1).into()]).unwrap_err().starts_with("out of memory"));
            }
            assert!(tick(&mut world).is_empty());
            assert_eq!(call(&mut world, main, "Dive", &[1000.into()]), Ok(()));
            assert_eq!(world.get(main, "Total"), Ok(Value::Int(600_000)));
        }
    }
}
