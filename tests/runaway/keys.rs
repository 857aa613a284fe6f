//! Keys that are chosen to collide. Comparing counts as steps, so a limit on steps shows whether the cost is linear.

use bpvm::{Error, Restore, World};

use crate::runaway::{call, programs, settings, start};

/// `Fill` adds so many keys to a set, each made from the number `I`.
fn filling(ty: &str, key: &str) -> String {
    format!(
        r#"(version: 1,
        structs: {{
            "Nest": ["Inner: Array<Nest>", "Number: Int"],
            "Names": ["A: Name", "B: Name", "C: Name"],
            "Texts": ["A: String", "B: String", "C: String"],
            "Lists": ["A: Array<String>", "B: Array<String>", "C: Array<String>"],
        }},
        blueprints: {{"Main": (variables: ["Keys: Set<{ty}>", "I: Int", "Count: Int", "Twin: Nest", "Text: String"], graph: {{
            "fill":   (node: "CustomEvent Fill", params: ["N: Int"], then: "loop"),
            "loop":   (node: "ForLoop", wires: {{"LastIndex": "fill.N - 1"}}, exec: {{"LoopBody": "number", "Completed": "count"}}),
            "number": (node: "Set I", wires: {{"Value": "loop.Index"}}, then: "add"),
            "add":    (node: "SetAdd", wires: {{"Set": "Keys", "Item": "{key}"}}),
            "count":  (node: "Set Count", wires: {{"Value": "Length(Keys)"}}),
            "double": (node: "CustomEvent Double", then: "twice"),
            "twice":  (node: "Set Twin", wires: {{"Value": "Nest([Twin, Twin])"}}),
        }})}})"#
    )
}

#[track_caller]
fn assert_linear(ty: &str, key: &str) {
    const KEYS: i32 = 1600;
    for program in programs(&filling(ty, key)) {
        let (mut world, main) = start(&program, |settings| settings.max_steps = 10 * KEYS as u64);
        assert_eq!(call(&mut world, main, "Fill", &[KEYS.into()]), Ok(()));
        assert_eq!(world.get::<i32>(main, "Count"), Ok(KEYS));
        assert_eq!(World::restore(&program, &world.save()).unwrap().state_hash(), world.state_hash());
    }
}

#[test]
fn keys_that_differ_only_far_down() {
    assert_linear("Nest", &format!("{}Nest([], I){}", "Nest([".repeat(8), "])".repeat(8)));
}

#[test]
fn keys_that_differ_only_in_where_their_parts_meet() {
    let parts = ["I % 40", "I / 40", "80 - I % 40 - I / 40"];
    let key =
        |ty: &str, wrap: &str| format!("{ty}({})", parts.map(|len| format!("{wrap}(PadLeft('', {len}))")).join(", "));
    assert_linear("Names", &key("Names", "ToName"));
    assert_linear("Texts", &key("Texts", ""));
    assert_linear("Lists", &key("Lists", "GetCharacters"));
}

#[test]
fn a_key_that_doubles_with_each_level_costs_what_it_holds() {
    for program in programs(&filling("Nest", "Nest([Twin], I % 2)")) {
        let (mut world, main) = start(&program, |settings| settings.max_steps = 1000);
        (0..200).for_each(|_| call(&mut world, main, "Double", &[]).unwrap());
        assert_eq!(call(&mut world, main, "Fill", &[4.into()]), Ok(()));
        assert_eq!(world.get::<i32>(main, "Count"), Ok(2));
    }
}

#[test]
fn a_text_that_the_keys_of_a_save_share_is_hashed_once() {
    let [program, ..] = programs(&filling("Texts", "Texts(Text, '' + I)"));
    let (mut world, main) = start(&program, |_| ());
    world.set(main, "Text", "x".repeat(50_000)).unwrap();
    call(&mut world, main, "Fill", &[2000.into()]).unwrap();
    let mut options = Restore::default();
    options.settings = settings(|settings| settings.max_steps = 200);
    assert_eq!(World::restore_with(&program, &world.save(), options).map(drop), Ok(()));
}

#[test]
fn the_keys_of_a_save_share_one_limit() {
    let text = filling("Texts", "Texts('' + I)");
    let fields: String = (0..1000).map(|index| format!(r#""F{index}: Int", "#)).collect();
    let [program, ..] = programs(&text);
    // The added fields are hashed, but take no bytes of the save.
    let [widened, ..] = programs(&text.replace(r#""B: String","#, &format!(r#"{fields} "B: String","#)));
    let (mut world, main) = start(&program, |_| ());
    let too_large = Error::BadSave("a set or map has keys that are too large or too deep to compare".to_owned());
    for (keys, outcome) in [(5, Ok(())), (200, Err(too_large))] {
        call(&mut world, main, "Fill", &[keys.into()]).unwrap();
        let mut options = Restore::default();
        options.settings = settings(|settings| settings.max_steps = 200);
        assert_eq!(World::restore_with(&widened, &world.save(), options).map(drop), outcome);
    }
}

/// Like [`filling`] with strings, but each key is followed by a search that ignores case.
fn alternating(key: &str, search: &str) -> String {
    let look = format!(
        r#", then: "look"), "look": (node: "Set Text", wires: {{"Value": "ContainsIgnoreCase(Keys, {search})"}}),"#
    );
    filling("String", key).replace(&format!(r#""{key}"}}),"#), &format!(r#""{key}"}}{look}"#))
}

#[test]
fn exact_searches_alternate_with_those_that_ignore_case() {
    for program in programs(&alternating("(I % 2 == 0 ? 'key' : 'Key') + I / 2", "'KEY' + I / 2")) {
        let (mut world, main) = start(&program, |settings| settings.max_steps = 8000);
        // The second time, each key is there already.
        for _ in 0..2 {
            assert_eq!(call(&mut world, main, "Fill", &[2000.into()]), Ok(()));
            assert_eq!(world.get::<i32>(main, "Count"), Ok(2000));
            assert_eq!(world.get::<String>(main, "Text").unwrap(), "true");
        }
        assert_eq!(World::restore(&program, &world.save()).unwrap().state_hash(), world.state_hash());
    }
}

#[test]
fn many_spellings_of_one_key_are_added_after_a_search_that_ignores_case() {
    let letters: Vec<String> = (0..11).map(|bit| format!("(I / {} % 2 == 0 ? 'a' : 'A')", 1 << bit)).collect();
    let text = alternating(&letters.join(" + "), "'a'")
        .replace(r#"then: "look"),"#, r#"then: "once"), "once": (node: "DoOnce", exec: {"Completed": "look"}),"#);
    for program in programs(&text) {
        let (mut world, main) = start(&program, |settings| settings.max_steps = 10_000);
        for _ in 0..2 {
            assert_eq!(call(&mut world, main, "Fill", &[2000.into()]), Ok(()));
            assert_eq!(world.get::<i32>(main, "Count"), Ok(2000));
        }
    }
}

#[test]
fn a_warning_prints_only_the_start_of_a_missing_key() {
    let text = filling("Nest", "Twin").replace(r#""I: Int","#, r#""I: Int", "Known: Map<Nest, Int>","#).replace(
        r#""fill": "#,
        r#""look": (node: "CustomEvent Look", then: "read"), "read": (node: "Set I", wires: {"Value": "Known[Twin]"}), "fill": "#,
    );
    for program in programs(&text) {
        let (mut world, main) = start(&program, |settings| settings.max_steps = 100);
        (0..200).for_each(|_| call(&mut world, main, "Double", &[]).unwrap());
        assert_eq!(call(&mut world, main, "Look", &[]), Ok(()));
        let [bpvm::Output::Warning(report)] = &world.take_output()[..] else { panic!("there is one warning") };
        assert!(report.message.starts_with("the map has no key") && report.message.ends_with("…`"));
    }
}
