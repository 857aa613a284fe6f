//! What a picture shows.

use roxmltree::Document;

use crate::pictures::shapes::{Area, node, of_class, texts, tooltips, wire_names, wires};
use crate::pictures::{draw, draw_file, events};

#[test]
fn a_node_shows_its_kind_id_pins_and_values() {
    let pictures = draw_file("graphs/demos/door.ron");
    assert!(pictures.names().eq(["Door.graph", "ForLoop"]) && pictures.svg("Door").is_none());
    let svg = pictures.all();
    let svg = Document::parse(&svg).unwrap();
    let shown = ["ForLoop", "loop", "FirstIndex", "1", "LastIndex", "Knocks", "LoopBody", "Completed", "Index"];
    assert_eq!(texts(node(&svg, "loop")), shown);
    assert!(tooltips(node(&svg, "loop")).contains(&"Index: Int"));
    let wires = ["loop.Index > knock.InString", "begin.Then > loop.In", "loop.LoopBody > knock.In"];
    assert_eq!(wire_names(&svg), [&wires[..], &["loop.Completed > wait.In", "wait.Completed > answer.In"]].concat());
}

#[test]
fn a_hosts_latent_node_shows_its_cancel_pin_and_its_exit_for_a_lost_target() {
    let mut library = bpvm::Library::<()>::new();
    library.class("Pawn", "Actor");
    library.latent("Pawn.Walk", [], |_: bpvm::Ticket, _: bpvm::Object| ()).cancellable().target_lost("Died");
    let text = r#"(version: 1, blueprints: {"A": (parent: "Pawn", graph: {
        "begin": (node: "Event BeginPlay", then: "walk"),
        "end":   (node: "Event EndPlay", then: "walk.Cancel"),
        "walk":  (node: "Walk", exec: {"Died": "say"}),
        "say":   (node: "PrintString"),
    })})"#;
    let svg = bpvm::draw("a.ron", &mut [("a.ron", text)].as_slice(), &library).unwrap().all();
    let svg = Document::parse(&svg).unwrap();
    let shown = texts(node(&svg, "walk"));
    assert!(["Cancel", "Completed", "Died"].iter().all(|pin| shown.contains(pin)), "{shown:?}");
    assert_eq!(wire_names(&svg), ["begin.Then > walk.In", "end.Then > walk.Cancel", "walk.Died > say.In"]);
}

#[test]
fn a_wire_comes_from_each_node_that_an_expression_names_and_from_no_namesake() {
    let svg = events(
        r#""count": (node: "Get Count"), "side": (node: "Get Mood"), "a": (node: "Get Count"),
           "My_Loop": (node: "for loop", exec: {"loop body": "say"}),
           "say": (node: "PrintString", wires: {"in string": "'' + myloop.index + My_Loop + Count + Side.Left + Class(A)"}),
           "set": (node: "Set Count", wires: {"Value": "count"}, allow: ["unreachable-node"])"#,
    );
    let svg = Document::parse(&svg).unwrap();
    assert_eq!(of_class(&svg, "error").count(), 0);
    assert_eq!(
        wire_names(&svg),
        ["My_Loop.Index > say.InString", "count.Value > set.Value", "My_Loop.LoopBody > say.In"]
    );
    assert_eq!(texts(node(&svg, "set")), ["Set Count", "set", "Value", "Value"]);
}

#[test]
fn calls_and_macros_open_their_graphs_and_waits_have_a_clock() {
    let svg = draw(
        r#"(version: 1, functions: {"Free": (graph: {"entry": (node: "Entry")})},
        macros: {"Nap": (inputs: ["In: Exec"], graph: {
            "in": (node: "Inputs", then: "nap"), "nap": (node: "DelayUntilNextTick"), "out": (node: "Outputs")})},
        blueprints: {
            "A": (functions: {"Own": (graph: {"entry": (node: "Entry")})}, graph: {"e": (node: "CustomEvent Ring")}),
            "B": (parent: "A", functions: {"Own": (graph: {"entry": (node: "Entry")})}, graph: {
                "free": (node: "Free"), "own": (node: "Own"), "other": (node: "A.Own"), "parent": (node: "Parent Own"),
                "ring": (node: "Ring"), "macro": (node: "Nap"), "once": (node: "DoOnce"), "wait": (node: "Delay")})})"#,
    );
    let svg = svg.svg("B.graph").unwrap();
    let svg = Document::parse(&svg).unwrap();
    let opened: Vec<_> = of_class(&svg, "node").map(|node| node.attribute("data-opens").unwrap_or("-")).collect();
    assert_eq!(opened, ["Free", "B.Own", "A.Own", "A.Own", "A.graph", "Nap", "DoOnce", "-"]);
    assert!(
        of_class(&svg, "clock").map(|clock| clock.parent().unwrap()).eq(["macro", "wait"].map(|id| node(&svg, id)))
    );
}

#[test]
fn mistakes_are_marked_on_their_nodes_which_keep_their_wires() {
    let pictures = draw_file("tests/pictures/mistaken.ron");
    let svg = pictures.all();
    let svg = Document::parse(&svg).unwrap();
    let marked = of_class(&svg, "problems")
        .map(|mark| (mark.parent().unwrap().attribute("data-node").unwrap(), texts(mark).join(" ")));
    let messages = pictures.problems().iter().map(|problem| format!("error: {}", problem.message));
    assert_eq!(marked.collect::<Vec<_>>(), ["wound", "cry", "rest"].into_iter().zip(messages).collect::<Vec<_>>());
    assert!(
        ["low.True > cry.In", "wound.Value > cry.InString"]
            .iter()
            .all(|wire| wire_names(&svg).contains(&wire.to_string()))
    );
}

#[test]
fn a_problem_of_a_whole_graph_is_under_its_name() {
    let svg = draw(r#"(version: 1, functions: {"F": ()})"#).all();
    assert_eq!(texts(Document::parse(&svg).unwrap().root()), ["F", "error: `F` has no `Entry` node"]);
}

#[test]
fn text_stays_text() {
    const TEXT: &str = "</script><b>]]>&amp;\"'<!--\u{0}\u{1b}\u{ffff}";
    const SHOWN: &str = "</script><b>]]>&amp;\"'<!--␀␛\u{fffd}";
    let text = ron::to_string(TEXT).unwrap();
    let nodes = format!(
        r#"{text}: (node: {text}, values: {{{text}: {text}}}, comment: {text}, exec: {{{text}: {text}}}),
           "say": (node: "PrintString", wires: {{"InString": {text}}}), "box": (node: "Comment", comment: {text})"#
    );
    let source = draw(&format!("(version: 1, blueprints: {{{text}: (graph: {{{nodes}}})}})")).all();
    assert!(["</script", "<b>", "]]>", "<!--"].iter().all(|markup| !source.contains(markup)));
    let svg = Document::parse(&source).unwrap();
    assert_eq!(wire_names(&svg), [format!("{SHOWN}.{SHOWN} > {SHOWN}.In")]);
    for element in [node(&svg, SHOWN), node(&svg, "say"), of_class(&svg, "comment").next().unwrap()] {
        assert!(texts(element).contains(&SHOWN));
    }
}

#[test]
fn wide_text_gets_room_and_long_text_is_cut_with_the_whole_as_a_tooltip() {
    let long = "長い文章。".repeat(50);
    let say = |id: &str, text: &str| format!(r#""{id}": (node: "PrintString", values: {{"InString": "{text}"}}),"#);
    let svg = events(&(say("wide", "扉が開いた扉が開いた") + &say("long", &long)));
    let svg = Document::parse(&svg).unwrap();
    let field = Area::of(of_class(&svg, "field").next().unwrap());
    assert!(field.right - field.left > 10.0 * 12.0 && Area::body(node(&svg, "wide")).surrounds(&field));
    assert!(texts(node(&svg, "long")).iter().any(|text| text.ends_with('…') && text.chars().count() < 40));
    assert!(tooltips(node(&svg, "long")).contains(&&*long));
}

#[test]
fn pictures_can_share_a_page() {
    let pictures = draw_file("graphs/demos/waves.ron");
    let page = format!("<p>{}</p>", pictures.names().filter_map(|name| pictures.svg(name)).collect::<String>());
    let page = Document::parse(&page).unwrap();
    let mut ids: Vec<_> = page.descendants().filter_map(|each| each.attribute("id")).collect();
    ids.sort_unstable();
    assert!(!ids.is_empty() && ids.is_sorted_by(|a, b| a < b));
    let styles = page.descendants().filter(|each| each.has_tag_name("style")).filter_map(|style| style.text());
    assert!(styles.flat_map(|style| style.trim().lines()).all(|rule| rule.starts_with(".bpvm ")));
}

#[test]
fn a_wire_passes_its_reroute_points_and_a_disabled_node_is_marked() {
    let pictures = draw_file("tests/pictures/rerouted.ron");
    assert_eq!(pictures.problems().iter().count(), 0);
    let svg = pictures.all();
    let svg = Document::parse(&svg).unwrap();
    let wires = wires(&svg);
    let passing = |dot: roxmltree::Node| {
        let [x, y] = ["cx", "cy"].map(|name| dot.attribute(name).unwrap().parse::<f64>().unwrap());
        &wires.iter().find(|wire| wire.points.contains(&(x, y))).unwrap().name
    };
    let rerouted = ["roll.ReturnValue > say.InString", "wait.Completed > say.In", "wait.Completed > say.In"];
    assert!(of_class(&svg, "reroute").map(passing).eq(rerouted));
    let disabled = of_class(&svg, "node").filter(|node| node.has_attribute("data-disabled"));
    assert!(disabled.map(|node| texts(node)[1]).eq(["debug (disabled)", "tick (disabled)"]));
    assert!(wire_names(&svg).contains(&"say.Then > debug.In".to_owned()));
}

#[test]
fn a_level_shows_its_actors_and_their_references_and_a_blueprint_its_components() {
    let pictures = draw(
        r#"(version: 1, blueprints: {
            "Life": (parent: "Component", variables: ["Points: Int"]),
            "Foe": (variables: ["Rival: Foe", "Rank: Int"], components: {"Body": (class: "Life", defaults: {"Points": "5"})}),
        }, levels: {"Yard": (actors: {
            "Red":  (class: "Foe", wires: {"Rival": "Blue"}, values: {"Rank": 2}),
            "Blue": (class: "Foe", wires: {"Rival": "Red", "Rank": "Red.Rank + 1"}),
            "Pet":  (class: "Foe", wires: {"Rival": "Pet", "Rnak": "1"}, attach_to: "Red"),
        })})"#,
    );
    assert_eq!(pictures.names().take(2).collect::<Vec<_>>(), ["Foe.components", "Yard.actors"]);
    let svg = pictures.all();
    let svg = Document::parse(&svg).unwrap();
    assert_eq!(texts(node(&svg, "Body")), ["Life", "Body", "Points", "5"]);
    assert_eq!(texts(node(&svg, "Blue")), ["Foe", "Blue", "Rival", "Rank", "Red.Rank + 1", "Actor"]);
    let mut wires = wire_names(&svg);
    wires.sort();
    let expected = [
        "Blue.Actor > Red.Rival",
        "Pet.Actor > Pet.Rival",
        "Red.Actor > Blue.Rank",
        "Red.Actor > Blue.Rival",
        "Red.Actor > Pet.attached to",
    ];
    assert_eq!(wires, expected);
    assert!(texts(node(&svg, "Pet")).iter().any(|text| text.contains("has no variable")));
}

#[test]
fn a_machine_shows_its_states_and_transitions() {
    let svg = draw_file("graphs/demos/quest.ron").svg("Quest.Stage").unwrap();
    let svg = Document::parse(&svg).unwrap();
    let wires = ["Stage.Initial > Open.In", "Open.on Deliver > Delivered.In", "Open.after 600 s > Failed.In"];
    assert_eq!(wire_names(&svg), wires);
}
