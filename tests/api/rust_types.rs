//! Rust's own integers, options, tuples and collections on pins and in variables, and `serde` for the built-in types.

use std::collections::{HashMap, HashSet, VecDeque};
use std::fmt::Debug;

use bpvm::{Library, Object, Ticket, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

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
fn a_number_out_of_range_names_its_pin_in_each_direction() -> Outcome {
    let mut library = library();
    library.pure("Narrow", ["Wide", "Small"], |wide: u64, small: i8| (wide * 2, small)).outputs(["Twice", "Same"]);
    library.action("Grow", ["Count: Int"], |_: &Game, count: &mut u32| *count += 1);
    library
        .latent("Count", [], |game: &mut Game, done: Ticket<(u64, bool)>| game.log.push(json!(done).to_string()))
        .outputs(["Total", "IsExact"]);
    let file = r#"blueprints: {"Main": (variables: ["Most: Int = 2147483647"], graph: {
        "grow":  (node: "CustomEvent Overflow", then: "more"),
        "more":  (node: "Grow", wires: {"Count": "Most"}),
        "wait":  (node: "CustomEvent Wait", then: "count"),
        "count": (node: "Count"),
    }, functions: {"Try": (inputs: ["A: Int64", "B: Int"], outputs: ["C: Int64", "D: Int"], graph: {
        "entry":  (node: "Entry", then: "done"),
        "narrow": (node: "Narrow", wires: {"Wide": "A", "Small": "B"}),
        "done":   (node: "Return", wires: {"C": "narrow.Twice", "D": "narrow.Same"}),
    })})}"#;
    in_each_tier(&library, file, |stage| {
        let main = stage.spawn("Main");
        let method = stage.world.program().function::<(i128, i16), (u16, i8)>("Main", "Try")?;
        let mut call = |wide, small| stage.world.call(&mut stage.game, main, method, (wide, small));
        assert_eq!(call(32_767, 127), Ok((65_534, 127)));
        assert_says(call(1 << 63, 0).unwrap_err(), "`A`: 9223372036854775808 is out of range for `Int64`");
        assert_says(call(-1, 0).unwrap_err(), "`Wide`: -1 is out of range for the host's `u64`");
        assert_says(call(0, 128).unwrap_err(), "`Small`: 128 is out of range for the host's `i8`");
        assert_says(call(1 << 62, 0).unwrap_err(), "`Twice`: 9223372036854775808 is out of range for `Int64`");
        assert_says(call(32_768, 0).unwrap_err(), "`C`: 65536 is out of range for the host's `u16`");
        assert_says(stage.call(main, "Overflow", &[]).unwrap_err(), "`Count`: 2147483648 is out of range for `Int`");
        assert_eq!(stage.output().len(), 4);

        stage.call(main, "Wait", &[])?;
        let done: Ticket<(u64, bool)> = serde_json::from_str(&stage.log()[0])?;
        assert_says(stage.world.complete(done, (u64::MAX, true)).unwrap_err(), "`Total`: 18446744073709551615 is out");
        Ok(stage.world.complete(done, (1, true))?)
    })
}

#[test]
fn a_closure_takes_an_array_as_a_slice() -> Outcome {
    let mut library = library();
    library.pure("Joined", ["Words", "Gap"], |words: &[String], gap: &str| words.join(gap));
    let graph = r#"
        "begin": (node: "Event BeginPlay", then: "log"),
        "log":   (node: "Log", wires: {"Text": "Joined(['a', 'b'], '-')"}),
    "#;
    in_each_tier(&library, &main_with(graph), |stage| {
        stage.spawn("Main");
        assert_eq!(stage.log(), ["a-b"]);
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
