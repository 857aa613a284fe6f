//! `#[derive(Data)]` on each shape of type, and proxies for the types of other crates.

use std::ops::Range;
use std::time::Duration;

use bpvm::{Data, Library, Proxy, Value, Vector};

use crate::api::{Game, Outcome, assert_says, compile, in_each_tier, library, main_with};
use crate::support::tiers::FAST;

/// A blow that has landed.
///
/// This paragraph is for Rust's readers.
#[derive(Clone, Debug, PartialEq, Data)]
#[data(rename = "Hit")]
struct Blow {
    /// Before armour,
    /// in points.
    hit_points: i32,
    #[data(rename = "Source")]
    by: Entity,
    reach: Metres,
    #[data(skip)]
    cache: Vec<char>,
}

#[derive(Clone, Copy, Debug, PartialEq, Data)]
#[data(handle)]
struct Entity(u32);

#[derive(Clone, Copy, Debug, PartialEq, Data)]
struct Metres(f64);

#[derive(Clone, Copy, Debug, PartialEq, Data)]
struct Span(i32, i32);

#[derive(Clone, Copy, Debug, PartialEq, Data)]
enum Status {
    Found = 200,
    #[data(rename = "Missing")]
    NotFound = 404,
}

#[derive(Clone, Debug, PartialEq, Data)]
enum Order {
    Wait,
    /// Walk there.
    Move(Vector),
    Say {
        text: String,
        times: u16,
    },
    Repeat(i32, Vec<Self>),
}

fn blow() -> Blow {
    Blow { hit_points: 7, by: Entity(9), reach: Metres(1.5), cache: Vec::new() }
}

fn typed() -> Library<Game> {
    let mut library = library();
    library.pure("LastHit", [], || Blow { cache: vec!['x'], ..blow() });
    library.pure("NextOrder", [], || Order::Say { text: "halt".to_owned(), times: 2 });
    library.action("Obey", ["Order"], |game: &mut Game, order: Order| game.log.push(format!("{order:?}")));
    library.action("Reply", ["Status"], |game: &mut Game, status: Status| game.score = status as i32);
    library.data::<Span>();
    library
}

#[test]
fn each_shape_is_declared_to_graphs() {
    let externs = typed().externs();
    for line in [
        r#""Hit": ["HitPoints: Int", "Source: Entity", "Reach: Float"],"#,
        r#""Span": ["Item1: Int", "Item2: Int"],"#,
        r#""Status": ["Found", "Missing"],"#,
        r#""OrderKind": ["Wait", "Move", "Say", "Repeat"],"#,
        r#""Order": ["Kind: OrderKind", "Move: Vector", "SayText: String", "SayTimes: Int", "Repeat1: Int", "Repeat2: Array<Order>"],"#,
        r#""Entity","#,
    ] {
        assert_says(&externs, line);
    }
}

#[test]
fn doc_comments_are_help_even_if_a_graph_imports_the_externs() -> Outcome {
    let library = typed();
    let files = [("main.ron", r#"(version: 1, imports: ["host.ron"])"#.to_owned()), ("host.ron", library.externs())];
    let imported = |library| FAST.compile("main.ron", &mut files.as_slice(), library);
    for program in [compile(&library, "", FAST)?, imported(&library)?, imported(&Library::new())?] {
        let help = |name| program.details(name).map(|details| details.help.as_str());
        assert_eq!(help("Hit"), Some("A blow that has landed."));
        assert_eq!(help("Hit.HitPoints"), Some("Before armour, in points."));
        assert_eq!(help("Order.Move"), Some("Walk there."));
    }
    Ok(())
}

#[test]
fn a_graph_switches_on_an_enum_with_data_and_makes_one() -> Outcome {
    let graph = r#"
        "begin": (node: "Event BeginPlay", then: "which"),
        "order": (node: "NextOrder"),
        "which": (node: "Switch", wires: {"Selection": "order.Kind"}, exec: {"Say": "log"}),
        "log":   (node: "Log", wires: {"Text": "order.SayText + order.SayTimes + ' ' + (order == made)"}, then: "obey"),
        "made":  (node: "Make Order", values: {"Kind": "Say", "SayText": "halt", "SayTimes": 2}),
        "obey":  (node: "Obey", wires: {"Order": "Order(OrderKind.Move, Vector(1, 2, LastHit().Reach))"}, then: "reply"),
        "reply": (node: "Reply", wires: {"Status": "Status.Missing"}),
    "#;
    in_each_tier(&typed(), &main_with(graph), |stage| {
        stage.spawn("Main");
        assert_eq!(stage.log(), ["halt2 true".to_owned(), format!("{:?}", Order::Move(Vector::new(1.0, 2.0, 1.5)))]);
        assert_eq!(stage.game.score, 404);
        Ok(())
    })
}

#[test]
fn each_shape_goes_into_a_variable_and_through_a_save() -> Outcome {
    let file = r#"blueprints: {"Main": (variables: ["Hit: Hit", "Span: Span", "Status: Status", "Order: Order"])}"#;
    let orders = Order::Repeat(3, vec![Order::Wait, Order::Say { text: "hi".to_owned(), times: 1 }]);
    in_each_tier(&typed(), file, |stage| {
        let main = stage.spawn("Main");
        assert_eq!(stage.world.get(main, "Order"), Ok(Order::Wait));
        assert_round_trips!(stage, main, "Hit": blow(), "Span": Span(1, -1), "Status": Status::NotFound);
        assert_round_trips!(stage, main, "Order": orders.clone(), "Order": Order::Move(Vector::new(1.0, 0.0, 0.0)));
        Ok(())
    })
}

#[derive(Data)]
#[data(remote = Range::<i32>)]
struct RangeMirror {
    start: i32,
    end: i32,
}

#[derive(Data)]
#[data(remote = std::cmp::Ordering)]
enum OrderingMirror {
    Less,
    Equal,
    Greater,
}

#[derive(Data)]
struct Seconds(f64);

impl Proxy<Duration> for Seconds {
    fn from_remote(remote: &Duration) -> Self {
        Self(remote.as_secs_f64())
    }

    fn into_remote(self) -> Duration {
        Duration::try_from_secs_f64(self.0).unwrap_or_default()
    }
}

#[derive(Clone, Debug, PartialEq, Data)]
struct Spell {
    #[data(with = RangeMirror)]
    damage: Range<i32>,
    #[data(with = Vec<Seconds>)]
    pulses: Vec<Duration>,
}

#[bpvm::node(with = OrderingMirror)]
fn compare(#[pin(with = Seconds)] wait: Duration, #[pin(with = RangeMirror)] range: &Range<i32>) -> std::cmp::Ordering {
    wait.as_secs().cmp(&(range.len() as u64))
}

#[test]
fn the_types_of_other_crates_cross_as_their_proxies() -> Outcome {
    let mut library = library();
    library.register::<compare>().data::<Spell>();
    let file = r#"blueprints: {"Main": (variables: ["Spell: Spell = Spell(Range(1, 4), [0.5, 9])"], graph: {
        "begin": (node: "Event BeginPlay", then: "log"),
        "log":   (node: "Log", wires: {"Text": "Compare(Spell.Pulses[1], Spell.Damage)"}),
    })}"#;
    in_each_tier(&library, file, |stage| {
        let main = stage.spawn("Main");
        assert_eq!(stage.log(), ["Greater"]);
        let spell = Spell { damage: 1..4, pulses: vec![Duration::from_millis(500), Duration::from_secs(9)] };
        assert_eq!(stage.world.get(main, "Spell"), Ok(spell.clone()));
        assert_eq!(stage.world.get(main, "Spell"), Ok(Value::from(spell.clone())));
        assert_round_trips!(stage, main, "Spell": Spell { damage: 0..1, ..spell.clone() });
        Ok(())
    })
}
