//! The work of compiling a function does not grow with the program around it. Allocations stand for work.

use bpvm::World;

use crate::support::tiers::WARMING;

/// Until each of so many classes has a native `Tick`.
fn allocations(classes: usize) -> u64 {
    let class = |index| {
        format!(
            r#""C{index}": (variables: ["N: Int", "By: Int = 3"], graph: {{
                "tick": (node: "Event Tick", then: "set"),
                "set":  (node: "Set N", wires: {{"Value": "(N + {index}) / By"}}),
            }}),"#
        )
    };
    let text = format!("(version: 1, blueprints: {{{}}})", (0..classes).map(class).collect::<String>());
    let program = crate::native::compile(&text, WARMING);
    let mut world = World::new(&program);
    (0..classes).for_each(|index| _ = world.spawn(&mut (), &format!("C{index}")).unwrap());
    let counted = allocation_counter::measure(|| (0..10).for_each(|_| world.tick(&mut (), 0.1).unwrap()));
    assert!(program.compiled_natively() >= Some(classes));
    counted.count_total
}

#[test]
fn ten_times_the_hot_functions_take_ten_times_the_work() {
    let [few, many] = [100, 1000].map(allocations);
    assert!(many < few * 11, "from {few} to {many} allocations");
}
