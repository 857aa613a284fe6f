//! One test for each kind of trouble that fuzzing has led to, where a graph test cannot show it.

use bpvm::{Library, Program, World};
use bpvm_vm::bytecode::*;
use bpvm_vm::catalog::Catalog;

use crate::api::{Outcome, assert_says, compile};
use crate::support::tiers::{PLAIN, TIERS};

/// In each tier, the program of a file after `op` is put first in the function whose name ends so. The op may use the slot
/// that it is given, which is plain.
fn forged(fields: &str, name: &str, op: impl Fn(&Code, Slot) -> Op) -> [Program; TIERS.len()] {
    let mut code = compile(&Library::<()>::new(), fields, PLAIN).unwrap().code().clone();
    let (id, function) = code.functions.iter().find(|(_, function)| function.name.ends_with(name)).expect(name);
    let mut ops = function.ops.items().to_vec();
    for op in &mut ops {
        op.parts_mut(&mut |part| {
            if let PartMut::Label(label) = part {
                label.0 += 1;
            }
        });
    }
    let slot = code.functions[id].slots.push(Kind::Plain);
    ops.insert(0, op(&code, slot));
    let function = &mut code.functions[id];
    (function.sites, function.ops) = (vec![function.sites.items()[0]; ops.len()].into(), ops.into());
    TIERS.map(|tier| {
        let program = Program::link(code.clone(), &Catalog::standard()).unwrap();
        if tier.is_native() {
            program.enable_native_after(tier.hotness_threshold).unwrap();
        }
        program
    })
}

#[test]
fn a_default_that_makes_an_object_is_a_fault_and_leaves_none_behind() -> Outcome {
    let fields = r#"blueprints: {"Main": (variables: ["Count: Int = 3"])}"#;
    let create = |_: &Code, dst| {
        let base = ClassId::ACTOR;
        Op::Create { dst, class: Operand::Constant(base.value()), base }
    };
    for program in forged(fields, "defaults", create) {
        let mut world = World::new(&program);
        assert_says(&world.take_output()[0], "a default makes an object");
        assert_eq!(world.actors("Actor")?, []);
        world.spawn(&mut (), "Main")?;
        let restored = World::restore(&program, &world.save())?;
        assert_eq!(restored.state_hash(), world.state_hash());
        assert_eq!([world, restored].map(World::drop_and_count_leaked_bytes), [0, 0]);
    }
    Ok(())
}

#[test]
fn a_dispatcher_whose_list_is_emptied_behind_its_index_can_be_unbound() -> Outcome {
    let fields = r#"blueprints: {
        "Bell": (dispatchers: {"OnRing": []}, graph: {"wipe": (node: "CustomEvent Wipe")}),
        "Ear": (graph: {
            "listen": (node: "CustomEvent Listen", params: ["Bell: Bell"], then: "bind"),
            "bind":   (node: "Bind Bell.OnRing", wires: {"Target": "listen.Bell", "Event": "hear.Delegate"}),
            "ignore": (node: "CustomEvent Ignore", params: ["Bell: Bell"], then: "unbind"),
            "unbind": (node: "Unbind Bell.OnRing", wires: {"Target": "ignore.Bell", "Event": "hear.Delegate"}),
            "hear":   (node: "CustomEvent Hear"),
        }),
    }"#;
    let wipe = |code: &Code, _| {
        let (field, _) = code.fields.iter().find(|(_, field)| field.role == Role::Dispatcher).unwrap();
        Op::Move { dst: Cell::Var(Var { field, offset: 0 }), src: Operand::ZERO }
    };
    for program in forged(fields, "Wipe", wipe) {
        let mut world = World::new(&program);
        let bell = world.spawn(&mut (), "Bell")?;
        let ears = (0..40).map(|_| world.spawn(&mut (), "Ear")).collect::<Result<Vec<_>, _>>()?;
        for event in ["Listen", "Ignore"] {
            world.call_by_name(&mut (), bell, "Wipe", &[])?;
            ears.iter().try_for_each(|&ear| world.call_by_name(&mut (), ear, event, &[bell.into()]).map(drop))?;
        }
        assert_eq!(world.take_output(), []);
        assert_eq!(world.drop_and_count_leaked_bytes(), 0);
    }
    Ok(())
}
