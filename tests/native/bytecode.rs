//! Bytecode that no graph compiles to, but that passes the verifier.

use std::cell::RefCell;

use bpvm::{Program, Settings, World};
use bpvm_vm::bytecode::*;
use bpvm_vm::catalog::Catalog;

use crate::support::tiers::{PLAIN, assert_native};

/// One program with no native code and one with nothing else, from a file's code after a change.
pub fn edited(text: &str, edit: impl FnOnce(&mut Code)) -> [Program; 2] {
    let mut code = crate::native::compile(text, PLAIN).code().clone();
    edit(&mut code);
    let [plain, native] = [code.clone(), code].map(|code| Program::link(code, &Catalog::standard()).unwrap());
    native.enable_native_after(Some(0)).unwrap();
    assert_native(&native);
    [plain, native]
}

/// Gives the function of this name other ops, over so many plain slots.
pub fn rewrite(code: &mut Code, name: &str, slots: usize, ops: Vec<Op>) {
    let function = code.functions.items_mut().iter_mut().find(|function| function.name.ends_with(name)).expect(name);
    function.sites = vec![function.sites.items()[0]; ops.len()].into();
    (function.slots, function.ops) = (vec![Kind::Plain; slots].into(), ops.into());
}

/// Enough that the last are never in registers.
const SLOTS: u32 = 132;
const TANGLED_OPS: u32 = 40;

/// Ops that take the same few slots now as whole numbers, now as floats and now as handles, with jumps anywhere. No
/// operator among them makes a not-a-number, whose bits would be left open.
fn tangle(dice: &Dice, sum: Var) -> Vec<Op> {
    use BinaryOp::*;
    use UnaryOp::{AbsFloat, AbsInt, FloatToInt, NegateFloat, Not, ToFloat};

    let slot = || Slot(dice.pick([0, 1, 2, 3, 4, 127, 128, SLOTS - 1]));
    let constant = || Operand::Constant(dice.pick([0, 1, 3, u64::MAX, 1 << 32, 1 << 63, 2.5f64.to_bits()]));
    let operand = || dice.pick([slot().into(), slot().into(), slot().into(), constant(), Operand::Var(sum)]);
    let label = || Label(SLOTS + dice.below(TANGLED_OPS + 1));
    let place = || Place { root: Root::Slot(Slot(dice.pick([4, 128]))), steps: ThinVec::new(), ty: TypeId::INT64 };
    let op = |_| {
        let (dst, a, b) = (slot().into(), operand(), operand());
        match dice.below(16) {
            0 => Op::Move { dst, src: a },
            1 => Op::Select { dst, condition: operand(), a, b },
            2 | 3 => Op::Unary { op: dice.pick([Not, NegateFloat, AbsFloat, ToFloat, FloatToInt, AbsInt]), dst, a },
            4..8 => Op::Binary { op: dice.pick([AddInt, SubInt64, Xor, RemInt, MinFloat, LessFloat]), dst, a, b },
            8 => Op::Store { place: place(), src: thin_vec![a], missing: IfMissing::Warn },
            9 => Op::Load { dst: thin_vec![slot()], place: place(), found: Some(slot()) },
            10 => dice.pick([Op::This { dst: slot() }, Op::Cast { dst: slot(), object: a, class: ClassId::ACTOR }]),
            11 => {
                Op::Switch { value: a, cases: thin_vec![(-1, label()), (0, label()), (1, label())], otherwise: label() }
            }
            12 | 13 => Op::Branch { test: dice.pick([Less, GreaterFloat]), a, b, then: label(), otherwise: label() },
            _ => Op::Binary { op: AddInt64, dst: Cell::Var(sum), a: Operand::Var(sum), b },
        }
    };
    let start = (0..SLOTS).map(|slot| Op::Move { dst: Slot(slot).into(), src: constant() });
    start.chain((0..TANGLED_OPS).map(op)).chain([Op::Return { values: thin_vec![slot().into()] }]).collect()
}

struct Dice(RefCell<fastrand::Rng>);

impl Dice {
    fn below(&self, limit: u32) -> u32 {
        self.0.borrow_mut().u32(..limit)
    }

    fn pick<T, const N: usize>(&self, choices: [T; N]) -> T {
        self.0.borrow_mut().choice(choices).expect("there are choices")
    }
}

#[test]
fn tangled_jumps_over_slots_of_no_fixed_type_mean_the_same() {
    let text = r#"(version: 1, blueprints: {"Main": (variables: ["Sum: Int64"], functions: {
        "Tangle": (outputs: ["Result: Int64"], graph: {"entry": (node: "Entry")}),
    })})"#;
    for seed in 0..500 {
        let programs = edited(text, |code| {
            let (field, _) = code.fields.iter().find(|(_, field)| field.name == "Sum").unwrap();
            let ops = tangle(&Dice(fastrand::Rng::with_seed(seed).into()), Var { field, offset: 0 });
            rewrite(code, "Tangle", SLOTS as usize, ops);
        });
        let [plain, native] = programs.map(|program| {
            let mut settings = Settings::default();
            settings.max_steps = 100;
            let mut world = World::with_settings(&program, settings);
            let main = world.spawn(&mut (), "Main").unwrap();
            (world.call_by_name(&mut (), main, "Tangle", &[]), world.get::<i64>(main, "Sum"), world.take_output())
        });
        assert_eq!(native, plain, "seed {seed}");
    }
}
