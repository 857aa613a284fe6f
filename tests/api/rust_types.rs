//! Rust's own integers, options, tuples and collections on pins and in variables, and `serde` for the built-in types.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt::Debug;

use bpvm::{Library, Object, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::api::{Game, Outcome, assert_says, in_each_tier, library, main_with};

type Shapes = (Option<i32>, Option<Vec<String>>, (String, (bool, f64)), Vec<(i32, Option<Object>)>);

fn typed() -> Library<Game> {
    let mut library = library();
    library.data::<Shapes>();
    library
}

const HOLDER: &str = r#"blueprints: {"Main": (variables: [
    "Byte: Byte", "Int: Int", "Big: Int64", "Ints: Array<Int>", "Set: Set<Int>", "Map: Map<String, Int>",
    "Maybe: OptionalInt", "Names: OptionalArrayOfString", "Nested: TupleOfStringAndTupleOfBoolAndFloat",
    "Pairs: Array<TupleOfIntAndObject>",
])}"#;

#[test]
fn each_type_goes_into_a_variable_and_through_a_save() -> Outcome {
    in_each_tier(&typed(), HOLDER, |stage| {
        let main = stage.spawn("Main");
        assert_round_trips!(stage, main,
            "Int": i8::MIN, "Int": i16::MIN, "Int": u16::MAX, "Big": u32::MAX, "Big": i64::MAX as u64, "Big": 5_usize,
            "Big": -5_isize, "Big": i128::from(i64::MIN), "Big": 7_u128,
            "Ints": [1, 2, 3], "Ints": VecDeque::from([4, 5]), "Ints": Box::<[i32]>::from([6]),
            "Set": HashSet::from([1, 2]), "Map": HashMap::from([("a".to_owned(), 1_u16)]),
            "Maybe": Some(0), "Maybe": None::<i32>, "Names": Some(vec!["a".to_owned()]), "Names": None::<Vec<String>>,
            "Nested": ("a".to_owned(), (true, 0.5)), "Pairs": vec![(1, Some(main)), (2, None)]
        );
        stage.world.set(main, "Ints", vec![8, 9])?;
        assert_eq!(stage.world.get(main, "Ints"), Ok([8, 9]));
        assert_says(stage.world.get::<[i32; 3]>(main, "Ints").unwrap_err(), "length is 2, and the host needs 3");
        Ok(())
    })
}

#[test]
fn an_integer_fits_any_integer_variable_that_holds_its_value() -> Outcome {
    in_each_tier(&typed(), HOLDER, |stage| {
        let main = stage.spawn("Main");
        let world = &mut stage.world;
        for (name, most) in [("Byte", 255), ("Int", i32::MAX as u64), ("Big", i64::MAX as u64)] {
            world.set(main, name, most)?;
            let refusal = world.set(main, name, most + 1).unwrap_err();
            assert_says(refusal, &format!("`{name}`: {} is out of range for `", most + 1));
            assert_eq!(world.get(main, name), Ok(most));
        }
        assert_says(world.set(main, "Big", Value::from(u64::MAX)).unwrap_err(), "not of type `Int64`");
        world.set(main, "Int", -1)?;
        assert_says(world.get::<u32>(main, "Int").unwrap_err(), "`Int`: -1 is out of range for the host's `u32`");
        Ok(())
    })
}

#[test]
fn graphs_read_and_make_options_and_tuples() -> Outcome {
    let mut library = library();
    library.pure("Find", ["Text"], |text: &str| text.find('x').map(|at| at as i32));
    library.pure("Scores", [], || vec![("Ada", 3), ("Bo", 5)]);
    library.action("Show", ["Name", "Pair"], |game: &mut Game, name: Option<&str>, pair: (i32, bool)| {
        game.log.push(format!("{name:?} {pair:?}"));
    });
    let graph = r#"
        "begin": (node: "Event BeginPlay", then: "log"),
        "log":   (node: "Log", wires: {"Text": "Find('ax').Value + ' ' + Find('a').IsSet + ' ' + Scores()[1].Item1"}, then: "none"),
        "none":  (node: "Show", then: "some"),
        "some":  (node: "Show", wires: {"Name": "OptionalString(true, 'Ada')", "Pair": "TupleOfIntAndBool(2, true)"}),
    "#;
    in_each_tier(&library, &main_with(graph), |stage| {
        stage.spawn("Main");
        assert_eq!(stage.log(), ["1 false Bo", "None (0, false)", r#"Some("Ada") (2, true)"#]);
        Ok(())
    })
}

#[test]
fn a_hash_map_or_set_reaches_a_graph_in_the_order_of_its_keys() -> Outcome {
    in_each_tier(&typed(), HOLDER, |stage| {
        let main = stage.spawn("Main");
        let entries = || (10..60).map(|number| (number.to_string(), number));
        stage.world.set(main, "Set", HashSet::<i32>::from_iter(0..50))?;
        stage.world.set(main, "Map", HashMap::<_, _>::from_iter(entries()))?;
        assert_eq!(stage.world.get(main, "Set"), Ok(Value::from(Vec::from_iter(0..50))));
        let sorted = entries().map(|(key, number)| (key.into(), number.into())).collect();
        assert_eq!(stage.world.get(main, "Map"), Ok(Value::Map(sorted)));
        Ok(())
    })
}

#[track_caller]
fn assert_serialises<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: T) {
    assert_eq!(serde_json::from_str::<T>(&serde_json::to_string(&value).unwrap()).unwrap(), value);
    assert_eq!(postcard::from_bytes::<T>(&postcard::to_stdvec(&value).unwrap()).unwrap(), value);
}

#[test]
fn serde_stores_values_and_every_built_in_struct() -> Outcome {
    use bpvm::*;

    let vector = Vector::new(1.0, 2.0, 3.0);
    assert_eq!(serde_json::to_string(&vector)?, r#"{"x":1.0,"y":2.0,"z":3.0}"#);
    assert_serialises((Vector2D::new(1.0, 2.0), Rotator::default(), Quat::default(), Transform::default()));
    assert_serialises((LinearColor::default(), Color::default(), BoundingBox { min: vector, max: vector }));
    assert_serialises((IntPoint { x: 1, y: 2 }, IntVector::default(), Timespan { ticks: -1 }, DateTime { ticks: 1 }));
    assert_serialises((GameplayTag { tag_name: "A.B".to_owned() }, GameplayTagQuery::default()));
    assert_serialises(Text::new("Hello, {Name}").with_argument("Name", &Text::verbatim("Ada")));
    in_each_tier(&typed(), HOLDER, |stage| {
        let main = stage.spawn("Main");
        let pairs = Value::from(vec![(1, main)]);
        assert_serialises(Value::Map(vec![(vector.into(), pairs.clone()), (Value::Handle(7), Value::Class(None))]));
        stage.world.set(main, "Pairs", serde_json::from_str::<Value>(&serde_json::to_string(&pairs)?)?)?;
        assert_eq!(stage.world.get(main, "Pairs"), Ok(vec![(1, main)]));
        Ok(())
    })
}
