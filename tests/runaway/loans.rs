//! A fault for lack of memory leaves each element that was passed by reference as it was.

use crate::runaway::{call, programs, start};

/// `Outer` moves the block that it was lent into `B`, and lends it again from there.
const GRAPH: &str = r#"(version: 1, blueprints: {"Main": (
    variables: ["A: Array<Array<Int>> = [[1]]", "B: Array<Array<Int>> = [[1]]", "Junk: Array<String>", "Seen: String"],
    functions: {
        "Outer": (inputs: ["List: Array<Int>"], graph: {
            "entry": (node: "Entry", then: "FIRST"),
            "add":   (node: "Increment", wires: {"Value": "List[0]"}, then: "copy"),
            "copy":  (node: "Assign", wires: {"Target": "B[0]", "Value": "List"}, then: "drop"),
            "drop":  (node: "Assign", wires: {"Target": "List", "Value": "[0]"}, then: "inner"),
            "inner": (node: "Inner", wires: {"List": "B[0]"}),
        }),
        "Inner": (inputs: ["List: Array<Int>"], graph: {
            "entry": (node: "Entry", then: "add"),
            "add":   (node: "Increment", wires: {"Value": "List[0]"}, then: "loop"),
            "loop":  (node: "WhileLoop", wires: {"Condition": "true"}, exec: {"LoopBody": "fill"}),
            "fill":  (node: "ArrayAdd", wires: {"Array": "Junk", "Item": "PadLeft('', 10000)"}),
        }),
    },
    graph: {
        "run":   (node: "CustomEvent Run", then: "grow"),
        "grow":  (node: "ArrayResize", wires: {"Array": "A[0]", "Size": "100000"}, then: "outer"),
        "outer": (node: "Outer", wires: {"List": "A[0]"}),
        "look":  (node: "CustomEvent Look", then: "clear"),
        "clear": (node: "Clear", wires: {"Target": "Junk"}, then: "see"),
        "see":   (node: "Set Seen", wires: {"Value": "[A[0][0], B[0][0]]"}),
    },
)})"#;

#[test]
fn a_block_is_lent_from_two_variables() {
    for (first, expected) in [("add", "[1, 2]"), ("copy", "[1, 1]")] {
        for program in programs(&GRAPH.replace("FIRST", first)) {
            let (mut world, main) = start(&program, |settings| settings.max_memory = 5_000_000);
            assert!(call(&mut world, main, "Run", &[]).unwrap_err().starts_with("out of memory"));
            call(&mut world, main, "Look", &[]).unwrap();
            assert_eq!(world.get::<String>(main, "Seen").unwrap(), expected);
            assert_eq!(world.drop_and_count_leaked_bytes(), 0);
        }
    }
}
