//! Rust types on pins and in variables, and values of any type.

use std::collections::{BTreeMap, BTreeSet};

use bpvm::{Error, Library, Object, Rotator, Transform, Value, Vector};

use crate::api::{Game, Outcome, assert_says, in_each_tier, library};

bpvm::data! {
    #[derive(Clone, Copy, Debug, PartialEq)]
    enum Element { Fire, Ice }

    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
    struct Entity(u64);

    #[derive(Clone, Debug, PartialEq)]
    struct Hit { hit_points: i32, element: Element, by: Entity, at: Vector, note: String }

    #[derive(Clone, Debug, PartialEq)]
    struct Tree { label: String, children: Vec<Tree> }
}

fn hit() -> Hit {
    Hit {
        hit_points: -3,
        element: Element::Ice,
        by: Entity(u64::MAX),
        at: Vector::new(1.0, 2.0, 3.0),
        note: "ow".into(),
    }
}

fn typed() -> Library<Game> {
    let mut library = library();
    library.pure("LastHit", [], hit);
    library.action("Deal", ["Hit"], |game: &mut Game, hit: Hit| game.log.push(format!("{hit:?}")));
    library.data::<Tree>();
    library
}

const HOLDER: &str = r#"
    structs: {"Loot": ["Name: String = 'rag'", "Worth: Int = 1"]},
    blueprints: {"Main": (variables: [
        "Hit: Hit", "Tree: Tree", "Loot: Loot", "Element: Element", "Entity: Entity", "Pose: Transform", "Tag: Name",
        "Big: Int64", "Speed: Float", "Grid: Array<Array<Bool>>", "Tags: Set<String>", "Hits: Map<Entity, Array<Hit>>",
        "Friend: Main", "Kind: Class<Actor>",
    ])}"#;

#[test]
fn graphs_make_break_switch_on_and_compare_the_hosts_types() -> Outcome {
    let file = r#"blueprints: {"Main": (variables: ["Nobody: Entity"], graph: {
        "begin": (node: "Event BeginPlay", then: "which"),
        "last":  (node: "LastHit"),
        "which": (node: "Switch", wires: {"Selection": "last.Element"}, exec: {"Ice": "log"}),
        "log":   (node: "Log", wires: {"Text": "(last.By == Nobody) + ' ' + (last.By == LastHit().By)"}, then: "deal"),
        "deal":  (node: "Deal", wires: {"Hit": "Hit(last.HitPoints * 2, Element.Fire, last.By, last.At, last.Note + '!')"}),
    })}"#;
    in_each_tier(&typed(), file, |stage| {
        stage.spawn("Main");
        let dealt = Hit { hit_points: -6, element: Element::Fire, note: "ow!".into(), ..hit() };
        assert_eq!(stage.log(), ["false true".to_owned(), format!("{dealt:?}")]);
        Ok(())
    })
}

#[test]
fn each_type_goes_into_a_variable_and_comes_back_as_itself_and_as_a_value() -> Outcome {
    in_each_tier(&typed(), HOLDER, |stage| {
        let main = stage.spawn("Main");
        macro_rules! round_trips {
            ($($name:literal: $value:expr,)*) => {$(
                stage.world.set(main, $name, $value)?;
                assert_eq!(stage.world.get(main, $name), Ok($value));
                assert_eq!(stage.world.get(main, $name), Ok(Value::from($value)));
                let copy = stage.world.spawn_with(&mut stage.game, "Main", &[($name, $value.into())])?;
                assert_eq!(stage.world.get(copy, $name), Ok($value));
            )*};
        }
        let leaf = Tree { label: "leaf".into(), children: Vec::new() };
        round_trips! {
            "Hit": hit(),
            "Tree": Tree { label: "root".into(), children: vec![leaf.clone(); 2] },
            "Element": Element::Ice,
            "Entity": Entity(1 << 63),
            "Pose": Transform { rotation: Rotator { roll: 1.0, pitch: 2.0, yaw: 3.0 }, ..Transform::default() },
            "Tag": "Straße".to_owned(),
            "Big": i64::MIN,
            "Speed": 0.1_f32,
            "Grid": vec![vec![true, false, true], Vec::new()],
            "Tags": BTreeSet::from(["a".to_owned(), "b".to_owned()]),
            "Hits": BTreeMap::from([(Entity(1), vec![hit()]), (Entity(2), Vec::new())]),
            "Friend": main,
            "Friend": None::<Object>,
        }
        Ok(())
    })
}

#[test]
fn rust_may_mirror_a_graphs_struct_if_the_fields_agree() -> Outcome {
    bpvm::data! {
        #[derive(Debug, PartialEq)]
        struct Loot { name: String, worth: i32 }
        #[derive(Debug)]
        struct Backwards { worth: i32, name: String }
    }
    in_each_tier(&typed(), HOLDER, |stage| {
        let main = stage.spawn("Main");
        stage.world.set(main, "Loot", Value::Struct(vec![("worth".into(), 9.into())]))?;
        assert_eq!(stage.world.get(main, "Loot"), Ok(Loot { name: "rag".into(), worth: 9 }));
        assert_says(
            stage.world.get::<Backwards>(main, "Loot").unwrap_err(),
            "`Loot` is `Loot`, not the host's `Backwards`",
        );
        Ok(())
    })
}

#[test]
fn a_hosts_struct_hides_a_built_in_one_with_other_fields() -> Outcome {
    bpvm::data! {
        #[derive(Debug, PartialEq)]
        struct Quat { w: f64, axis: Vector }
    }
    let mut library = library();
    library.data::<Quat>();
    in_each_tier(&library, r#"blueprints: {"Main": (variables: ["Turn: Quat = Quat(2, Vector(0, 0, 1))"])}"#, |stage| {
        let main = stage.spawn("Main");
        assert_eq!(stage.world.get(main, "Turn"), Ok(Quat { w: 2.0, axis: Vector::new(0.0, 0.0, 1.0) }));
        Ok(())
    })
}

#[test]
fn a_value_converts_as_a_pin_does_and_a_refused_one_changes_nothing() -> Outcome {
    in_each_tier(&typed(), HOLDER, |stage| {
        let (main, class) = (stage.spawn("Main"), |name: &str| Value::Class(Some(name.to_owned())));
        for (name, given, kept) in [
            ("Speed", Value::Int(-2), Value::Float(-2.0)),
            ("Big", Value::Int(-2), Value::Int64(-2)),
            ("Element", "ice".into(), Element::Ice.into()),
            ("Kind", class("main"), class("Main")),
            ("Tags", vec!["a", "a"].into(), vec!["a"].into()),
        ] {
            stage.world.set(main, name, given)?;
            assert_eq!(stage.world.get(main, name), Ok(kept));
        }
        for (name, given, message) in [
            ("Big", Value::Float(1.0), "`Big`: the value is not of type `Int64`"),
            ("Entity", Value::Int64(1), "not of type `Entity`"),
            ("Element", "Mud".into(), "`Element` has no variant `Mud`"),
            ("Loot", Value::Struct(vec![("Weight".into(), 1.into())]), "`Loot` has no field `Weight`"),
            ("Loot", Value::Struct(vec![("Name".into(), "x".into()), ("Worth".into(), "y".into())]), "type `Int`"),
            ("Tags", Value::Array(vec!["b".into(), 1.into()]), "not of type `String`"),
            ("Kind", class("Object"), "not of type `Class<Actor>`"),
        ] {
            let before: Value = stage.world.get(main, name)?;
            assert_says(stage.world.set(main, name, given).unwrap_err(), message);
            assert_eq!(stage.world.get(main, name), Ok(before));
        }
        Ok(())
    })
}

#[test]
fn a_value_that_is_too_deep_or_too_large_for_rust_is_refused() -> Outcome {
    let file = r#"blueprints: {"Main": (variables: ["Tree: Tree"], graph: {
        "grow": (node: "CustomEvent Grow", params: ["Times: Int", "Width: Int"], then: "loop"),
        "loop": (node: "ForLoop", values: {"FirstIndex": 1}, wires: {"LastIndex": "grow.Times"}, exec: {"LoopBody": "wrap"}),
        "wrap": (node: "Set Tree", wires: {"Value": "Tree('', grow.Width == 1 ? [Tree] : [Tree, Tree, Tree])"}),
    })}"#;
    let mut settings = bpvm::Settings::default();
    settings.max_steps = 200;
    crate::api::with_settings(settings, &typed(), file, |stage| {
        for (times, width, refusal) in
            [(99, 1, None), (100, 1, Some("nested more than 100")), (60, 3, Some("too large"))]
        {
            let main = stage.spawn("Main");
            stage.call(main, "Grow", &[times.into(), width.into()])?;
            match (stage.world.get::<Tree>(main, "Tree"), refusal) {
                (Ok(_), None) => {}
                (Err(error @ Error::Mismatch(_)), Some(refusal)) => assert_says(error, refusal),
                (got, _) => panic!("{times} by {width} gave {:?}", got.err()),
            }
        }
        Ok(())
    })
}

/// Such values take a shorter way across than those that own something.
#[test]
fn values_of_only_numbers_enums_and_handles_cross_both_ways() -> Outcome {
    bpvm::data! {
        #[derive(Clone, Copy, Debug, PartialEq)]
        struct Spark { element: Element, at: Vector, by: Entity, heat: i32, lit: bool }
    }
    let mut library = library();
    library.pure("Kindle", ["Heat"], |heat: i32| match heat {
        0 => Err("cold"),
        1 => std::panic::resume_unwind(Box::new(())),
        _ => Ok(Spark { element: Element::Ice, at: Vector::new(1.0, 2.0, 3.0), by: Entity(u64::MAX), heat, lit: true }),
    });
    library.pure("Mix", ["A", "B"], |a: Spark, b: Spark| Spark { heat: a.heat - b.heat, at: a.at, ..b });
    let file = r#"blueprints: {"Main": (functions: {"Stoke": (inputs: ["Spark: Spark", "Heat: Int"], outputs: ["Below: Bool", "Out: Spark"], graph: {
        "entry": (node: "Entry", then: "done"),
        "mix":   (node: "Mix", wires: {"A": "Spark", "B": "Kindle(Heat)"}),
        "done":  (node: "Return", wires: {"Below": "mix.Heat < 0", "Out": "mix"}),
    })})}"#;
    in_each_tier(&library, file, |stage| {
        let (main, stoke) =
            (stage.spawn("Main"), stage.world.program().function::<(Spark, i32), (bool, Spark)>("Main", "Stoke")?);
        let spark =
            Spark { element: Element::Fire, at: Vector::new(-0.5, 0.0, 9.0), by: Entity(7), heat: -1, lit: false };
        let mut call = |heat| stage.world.call(&mut stage.game, main, stoke, (spark, heat));
        assert_says(call(0).unwrap_err(), "cold");
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| call(1))).is_err());
        assert_eq!(
            call(5)?,
            (true, Spark { element: Element::Ice, by: Entity(u64::MAX), heat: -6, lit: true, ..spark })
        );
        assert_eq!(stage.output(), ["error: cold", "error: the host panicked"]);
        Ok(())
    })
}
