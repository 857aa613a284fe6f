//! Bytes, grids, boxes, colours, times and tags as Rust types, and a host's own types of the same names.

use std::collections::BTreeSet;

use bpvm::{BoundingBox, Color, DateTime, GameplayTag, GameplayTagQuery, IntPoint, IntVector, Timespan, Value, Vector};

use crate::api::{Outcome, assert_says, in_each_tier, library, main_with};

mod own {
    bpvm::data! {
        pub struct IntPoint { pub x: i32, pub y: i32 }

        pub enum Color { Red }

        pub struct Byte(pub u64);
    }
}

/// The graph of a `Main` that logs an expression.
fn logging(text: &str) -> String {
    main_with(&format!(
        r#""begin": (node: "Event BeginPlay", then: "log"), "log": (node: "Log", wires: {{"Text": "{text}"}})"#
    ))
}

#[test]
fn each_goes_into_a_variable_and_comes_back() -> Outcome {
    let file = r#"blueprints: {"Main": (variables: [
        "Small: Byte", "Bytes: Array<Byte>", "Point: IntPoint", "Cell: IntVector", "Room: Box", "Tint: Color",
        "Span: Timespan", "When: DateTime", "Tags: GameplayTagContainer", "Query: GameplayTagQuery",
    ])}"#;
    in_each_tier(&library(), file, |stage| {
        let main = stage.spawn("Main");
        assert_eq!(stage.world.get(main, "Tint"), Ok(Color::default()));
        macro_rules! round_trips {
            ($($name:literal: $value:expr,)*) => {$(
                stage.world.set(main, $name, $value)?;
                assert_eq!(stage.world.get(main, $name), Ok($value));
                assert_eq!(stage.world.get(main, $name), Ok(Value::from($value)));
                stage.world.set(main, $name, Value::from($value))?;
                assert_eq!(stage.world.get(main, $name), Ok($value));
            )*};
        }
        round_trips! {
            "Small": 255_u8,
            "Bytes": vec![0_u8, 200],
            "Point": IntPoint { x: -1, y: 2 },
            "Cell": IntVector { x: 1, y: 2, z: -3 },
            "Room": BoundingBox { min: Vector::default(), max: Vector::new(1.0, 2.0, 3.0) },
            "Tint": Color { r: 1, g: 2, b: 3, a: 4 },
            "Span": Timespan { ticks: -Timespan::TICKS_PER_SECOND },
            "When": DateTime::from_unix_timestamp(-1),
            "Tags": BTreeSet::from([GameplayTag { tag_name: "Damage.Fire".into() }]),
            "Query": GameplayTagQuery { expression: "ANY(Damage)".into() },
        }
        assert_eq!(stage.world.get::<DateTime>(main, "When")?.unix_timestamp(), -1);
        assert_says(stage.world.set(main, "Small", Value::Int(256)).unwrap_err(), "Byte");
        Ok(())
    })
}

#[test]
fn a_hosts_nodes_take_and_give_the_standard_types() -> Outcome {
    let mut library = library();
    library.pure("Now", [], || DateTime::from_unix_timestamp(1_000_000_000));
    library.pure("Red", ["Tint"], |tint: Color| tint.r);
    library.pure("Corner", ["Room"], |room: BoundingBox| IntPoint { x: room.max.x as i32, y: 0 });
    assert!(!library.externs().contains("structs"));
    let file = logging("Now() + ', ' + Red(Color(200)) + ', ' + Corner(Box(Vector(), Vector(3))) * 2");
    in_each_tier(&library, &file, |stage| {
        stage.spawn("Main");
        assert_eq!(stage.log(), ["2001.09.09-01.46.40, 200, X=6 Y=0"]);
        Ok(())
    })
}

#[test]
fn a_hosts_own_types_keep_their_meaning_even_with_the_same_fields() -> Outcome {
    let mut library = library();
    library.pure("Spot", [], || own::IntPoint { x: 1, y: 2 });
    library.pure("Paint", ["Tint"], |_: own::Color| own::Byte(7));
    in_each_tier(&library, &logging("Spot() + ' ' + (Spot() == IntPoint(1, 2)) + ' ' + Paint(Color.Red)"), |stage| {
        stage.spawn("Main");
        assert_eq!(stage.log(), ["(X=1, Y=2) true Byte#7"]);
        Ok(())
    })
}
