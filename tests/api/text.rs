//! Texts and translations, as a host uses them.

use bpvm::{Cx, Text, Translations, World};

use super::{Game, Outcome, assert_says, in_each_tier, library};

fn french() -> Result<Translations, bpvm::PoError> {
    let mut translations = Translations::default();
    translations.add(bpvm::read_po("fr", b"msgid \"Hello, {Name}\"\nmsgstr \"Bonjour, {Name}\"\n")?);
    Ok(translations)
}

#[test]
fn a_host_takes_and_gives_texts_and_a_save_keeps_the_language() -> Outcome {
    let mut library = library();
    library.action("Say", ["Line"], |cx: &mut Cx<Game>, line: Text| {
        let shown = cx.show(&line);
        cx.host.log.push(shown);
    });
    let fields = r#"blueprints: {"Main": (variables: ["Name: Text", "Line: Text"], graph: {
        "begin": (node: "Event BeginPlay", then: "keep"),
        "keep":  (node: "Set Line", wires: {"Value": "FormatText('Hello, {Name}', Name)"}, then: "say"),
        "say":   (node: "Say", wires: {"Line": "Line"}),
    })}"#;
    in_each_tier(&library, fields, |stage| {
        let main = stage.world.spawn_with(&mut stage.game, "Main", &[("Name", Text::verbatim("{Ada}").into())])?;
        assert_eq!(stage.log(), ["Hello, {Ada}"]);
        let line: Text = stage.world.get(main, "Line")?;
        assert_eq!(line, Text::new("Hello, {Name}").with_argument("Name", &Text::verbatim("{Ada}")));

        assert_says(stage.world.set_language("fr/../x").unwrap_err(), "not the name of a language");
        stage.world.set_language("fr")?;
        stage.world.set_translations(french()?);
        stage.world.reload(&stage.world.program().clone())?;
        assert_eq!(stage.world.show(&line), "Bonjour, {Ada}");

        let mut restored = World::restore(stage.world.program(), &stage.world.save())?;
        assert_eq!((restored.language(), restored.show(&line).as_str()), ("fr", "Hello, {Ada}"));
        restored.set_translations(french()?);
        assert_eq!(restored.show(&line), "Bonjour, {Ada}");
        Ok(())
    })
}

#[test]
fn a_bad_po_file_is_refused_with_its_line() {
    let with_rule = |rule: &str| format!("msgid \"\"\nmsgstr \"Plural-Forms: {rule}\\n\"\n").into_bytes();
    let nested = |depth| format!("nplurals=1; plural={}0{}", "(".repeat(depth), ")".repeat(depth));
    for (po, said) in [
        (b"msgid \"a\"\nmsgstr \"\xe9\"".to_vec(), "line 2: this is not UTF-8"),
        (b"msgid \"a\"\nmsgstr \"b\"\nwhat".to_vec(), "line 3: "),
        (
            b"msgid \"a\"\nmsgid_plural \"b\"\nmsgstr[99999999999] \"\"".to_vec(),
            "line 3: a language may have at most 16",
        ),
        (with_rule("nplurals=17; plural=0;"), "line 2: a language may have at most 16"),
        (with_rule("nplurals=2; plural=n >;"), "line 2: `Plural-Forms` is not a rule"),
        (with_rule(&nested(500)), "`Plural-Forms` is not a rule"),
    ] {
        assert_says(bpvm::read_po("fr", &po).unwrap_err(), said);
    }
    for rule in [&nested(499), "nplurals=16; plural=n / 0;"] {
        bpvm::read_po("fr", &with_rule(rule)).unwrap();
    }
}
