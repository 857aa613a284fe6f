//! What the process holds at its peak stays within three budgets, however a graph is shaped to pass that.

use bpvm::{Error, Library, World};

use crate::counting::{held, peak, reset_peak};
use crate::tiers::FAST;
use crate::world_with;

const BUDGET: usize = 48 << 20;

/// Runs `Main.Run`, and gives the message of any fault.
#[track_caller]
fn run_within_bounds(text: &str) -> Result<(), String> {
    let program = FAST.compile_str(text, &Library::new()).unwrap_or_else(|error| panic!("{error}"));
    let before = held();
    reset_peak();
    let mut world = world_with(&program, |settings| settings.max_memory = BUDGET);
    let outcome = run(&mut world);
    assert!(peak() - before < 3 * BUDGET as isize, "{} MiB", (peak() - before) >> 20);
    outcome
}

fn run(world: &mut World) -> Result<(), String> {
    let main = world.spawn(&mut (), "Main").unwrap();
    match world.call_by_name(&mut (), main, "Run", &[]) {
        Ok(_) => Ok(()),
        Err(Error::Fault(report)) => Err(report.message),
        Err(error) => panic!("{error}"),
    }
}

fn out_of_memory() -> Result<(), String> {
    Err(format!("out of memory: the budget is {BUDGET} bytes"))
}

fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(", ")
}

#[test]
fn a_deep_and_wide_value_is_compared_or_hashed() {
    let fields = list(64, |index| format!(r#""F{index}: Array<Nest>""#));
    for test in ["X == X", "Contains(Keys, X)"] {
        let text = format!(
            r#"(version: 1, structs: {{"Nest": [{fields}]}}, blueprints: {{"Main": (
                variables: ["X: Array<Nest>", "Keys: Set<Array<Nest>>"], graph: {{
                "run":  (node: "CustomEvent Run", then: "loop"),
                "loop": (node: "ForLoop", values: {{"LastIndex": 40000}}, exec: {{"LoopBody": "wrap", "Completed": "test"}}),
                "wrap": (node: "Set X", wires: {{"Value": "[Nest({})]"}}, then: "fit"),
                "fit":  (node: "ArrayShrink", wires: {{"Array": "X"}}),
                "test": (node: "PrintString", wires: {{"InString": "{test}"}}),
            }})}})"#,
            list(64, |_| "X".to_owned())
        );
        assert_eq!(run_within_bounds(&text), out_of_memory(), "{test}");
    }
}

#[test]
fn text_is_put_together() {
    for value in
        ["Text + Text + Text", "[Text, Text]", "PadLeft(Text, 45000000)", "ReverseString(Text)", "ToUpper(Text)"]
    {
        let text = format!(
            r#"(version: 1, blueprints: {{"Main": (variables: ["Text: String"], graph: {{
                "run": (node: "CustomEvent Run", then: "pad"),
                "pad": (node: "Set Text", wires: {{"Value": "PadLeft('ΐ', 40000000)"}}, then: "say"),
                "say": (node: "PrintString", wires: {{"InString": "{value}"}}),
            }})}})"#
        );
        assert_eq!(run_within_bounds(&text), out_of_memory(), "{value}");
    }
}

#[test]
fn each_size_class_in_turn_keeps_its_pages() {
    let text = r#"(version: 1, blueprints: {"Main": (variables: ["All: Array<String>", "Kept: Array<String>"], graph: {
        "run":   (node: "CustomEvent Run", then: "class"),
        "class": (node: "ForLoop", values: {"FirstIndex": 9, "LastIndex": 14}, exec: {"LoopBody": "clear"}),
        "clear": (node: "Clear", wires: {"Target": "All"}, then: "fill"),
        "fill":  (node: "ForLoop", values: {"LastIndex": 150000}, exec: {"LoopBody": "add"}),
        "add":   (node: "ArrayAdd", wires: {"Array": "All", "Item": "PadLeft(fill.Index, class.Index * 16)"}, then: "some"),
        "some":  (node: "Branch", wires: {"Condition": "fill.Index % 30 == 0"}, exec: {"True": "keep"}),
        "keep":  (node: "ArrayAdd", wires: {"Array": "Kept", "Item": "All[fill.Index]"}),
    })})"#;
    assert_eq!(run_within_bounds(text), out_of_memory());
}

/// `Run` calls `Wide`, which keeps 16,000 slots across its own call, and then `Narrow`; each so many deep.
fn recursion(wide: usize, narrow: usize) -> String {
    let fields = |ty: &'static str, count| list(count, move |index| format!(r#""F{index}: {ty}""#));
    format!(
        r#"(version: 1, structs: {{"Row": [{}], "Grid": [{}]}}, blueprints: {{"Main": (
            variables: ["Grids: Array<Grid> = [Grid(), Grid(), Grid(), Grid()]", "Sum: Int"],
            functions: {{
                "Wide": (inputs: ["N: Int", "A: Grid", "B: Grid", "C: Grid", "D: Grid"], graph: {{
                    "entry": (node: "Entry", then: "more"),
                    "more":  (node: "Branch", wires: {{"Condition": "N > 0"}}, exec: {{"True": "down"}}),
                    "down":  (node: "Wide", wires: {{"N": "N - 1", "A": "B", "B": "C", "C": "D", "D": "A"}}, then: "keep"),
                    "keep":  (node: "Set Grids", wires: {{"Value": "[A, B, C, D]"}}),
                }}),
                "Narrow": (inputs: ["N: Int"], graph: {{
                    "entry": (node: "Entry", then: "more"),
                    "more":  (node: "Branch", wires: {{"Condition": "N > 0"}}, exec: {{"True": "down"}}),
                    "down":  (node: "Narrow", wires: {{"N": "N - 1"}}, then: "count"),
                    "count": (node: "Increment", wires: {{"Value": "Sum"}}),
                }}),
            }},
            graph: {{
                "run":    (node: "CustomEvent Run", then: "wide"),
                "wide":   (node: "Wide", values: {{"N": {wide}}}, then: "narrow"),
                "narrow": (node: "Narrow", values: {{"N": {narrow}}}),
            }},
        )}})"#,
        fields("Float", 40),
        fields("Row", 100),
    )
}

#[test]
fn a_wide_function_takes_room_only_for_its_own_calls() {
    assert_eq!(run_within_bounds(&recursion(20, 990)), Ok(()));
    assert_eq!(
        run_within_bounds(&recursion(20, 1000)),
        Err("runaway recursion: more than 1000 nested calls".to_owned())
    );
    assert_eq!(run_within_bounds(&recursion(990, 0)), out_of_memory());
}
