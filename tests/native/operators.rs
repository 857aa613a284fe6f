//! Every operator on the values at the edges of its range, as variables and as constants, against the interpreter.
//!
//! The ops are written by hand, so that the compiler folds none, and so that those of library nodes are there too.

use bpvm::World;
use bpvm_vm::bytecode::{BinaryOp, Label, Op, Operand, Slot, UnaryOp, thin_vec};

use crate::native::bytecode::{edited, rewrite};

/// An `Int64` carries any bits.
const GRAPH: &str = r#"(version: 1, blueprints: {"Main": (functions: {
    "Apply": (inputs: ["Form: Int64", "A: Int64", "B: Int64"], outputs: ["Result: Int64"], graph: {"entry": (node: "Entry")}),
})})"#;
const FORM: Slot = Slot(0);
const VARIABLES: [Slot; 2] = [Slot(1), Slot(2)];
const RESULT: Slot = Slot(3);

fn edges(of_floats: bool) -> Vec<u64> {
    let (least, most) = (i64::from(i32::MIN), i64::from(i32::MAX));
    let wholes = [0, 1, -1, 2, -2, 7, -7, 31, 32, 33, 63, 64, 65, least, most, most + 1, 1 << 32, (1 << 32) - 1];
    let wholes = wholes.into_iter().chain([(1 << 53) + 1, i64::MIN, i64::MAX]).map(|whole| whole as u64);
    let floats =
        [0.0, 0.5, 1.0, 2.5, 2147483647.5, 2147483649.0, 2f64.powi(63), 5e-324, f64::MAX, f64::INFINITY, f64::NAN];
    if of_floats {
        floats.into_iter().flat_map(|float| [float, -float]).map(f64::to_bits).collect()
    } else {
        wholes.collect()
    }
}

/// Compares the ops that `form` makes of each pair of operands, given the label of the first. They end with returns.
fn check(name: &str, takes_floats: bool, pairs: &[[u64; 2]], form: impl Fn([Operand; 2], u32) -> Vec<Op>) {
    let (mut ops, mut cases, mut calls) = (Vec::new(), Vec::new(), Vec::new());
    let mut forms = std::collections::HashMap::new();
    for &pair in pairs {
        for constants in [[false, false], [false, true], [true, false], [true, true]] {
            let operands = [0, 1].map(|i| if constants[i] { Operand::Constant(pair[i]) } else { VARIABLES[i].into() });
            let label = *forms.entry(operands).or_insert_with(|| {
                let label = ops.len() as u32 + 1;
                ops.extend(form(operands, label));
                cases.push((label.into(), Label(label)));
                label
            });
            calls.push((label, pair, operands));
        }
    }
    ops.insert(0, Op::Switch { value: FORM.into(), cases: cases.into(), otherwise: Label(1) });
    let mut runs = edited(GRAPH, |code| rewrite(code, "Apply", 4, ops)).map(|program| {
        let (mut world, apply) =
            (World::new(&program), program.function::<(i64, i64, i64), i64>("Main", "Apply").unwrap());
        let main = world.spawn(&mut (), "Main").unwrap();
        move |form: u32, [a, b]: [u64; 2]| {
            let result = world.call(&mut (), main, apply, (form.into(), a as i64, b as i64)).unwrap();
            // Which not-a-number an operator gives is left open, even by Rust, and neither a graph nor a save can tell.
            let is_nan = takes_floats && !name.starts_with("FloatTo") && f64::from_bits(result as u64).is_nan();
            ((!is_nan).then_some(result), world.take_output())
        }
    });
    for (form, pair, operands) in calls {
        let [plain, native] = runs.each_mut().map(|run| run(form, pair));
        assert_eq!(native, plain, "{name} of {pair:x?}, as {operands:x?}");
    }
}

fn give(value: impl Into<Operand>) -> Op {
    Op::Return { values: thin_vec![value.into()] }
}

fn pairs(op: BinaryOp) -> Vec<[u64; 2]> {
    let edges = edges(op.takes_floats());
    edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b])).collect()
}

#[test]
fn with_one_operand() {
    for &op in UnaryOp::ALL {
        let values: Vec<_> = edges(op.takes_floats()).into_iter().map(|a| [a, 0]).collect();
        check(&format!("{op:?}"), op.takes_floats(), &values, |[a, _], _| {
            vec![Op::Unary { op, dst: RESULT.into(), a }, give(RESULT)]
        });
    }
}

#[test]
fn with_two_operands() {
    for &op in BinaryOp::ALL {
        check(&format!("{op:?}"), op.takes_floats(), &pairs(op), |[a, b], _| {
            vec![Op::Binary { op, dst: RESULT.into(), a, b }, give(RESULT)]
        });
    }
}

/// Native code turns the test round if its first target comes first.
#[test]
fn as_the_test_of_a_branch_either_way_round() {
    for &test in BinaryOp::ALL.iter().filter(|op| op.is_test()) {
        for targets in [[1, 2], [2, 1]] {
            check(&format!("{test:?}"), test.takes_floats(), &pairs(test), |[a, b], label| {
                let [then, otherwise] = targets.map(|target| Label(label + target));
                vec![Op::Branch { test, a, b, then, otherwise }, give(Operand::Constant(1)), give(Operand::ZERO)]
            });
        }
    }
}
