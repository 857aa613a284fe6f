//! `bpvm translate`, and the language of `bpvm run`.

use super::Folder;

const GAME: &str = r#"(version: 1, blueprints: {"Main": (variables: ["Title: Text = 'Say \"hi\"\\n'"], graph: {
    "begin": (node: "Event BeginPlay", then: "wait"),
    "wait":  (node: "Delay", then: "say"),
    "say":   (node: "PrintString", wires: {"InString": "FormatText('Hello, {Name}', 'Ada')"}, then: "count"),
    "count": (node: "PrintString", wires: {"InString": "PluralText('a cat', '{Count} cats', 22)"}),
})})"#;

const POLISH: &str = "game.translations/pl.po";

/// A folder in which all but the title has been translated into Polish.
fn translated() -> Folder {
    let folder = Folder::new();
    folder.write("game.ron", GAME);
    assert!(folder.bpvm("translate game.ron --add pl").output().starts_with("pl: 0 of 3 translated\n"));
    folder.edit(
        POLISH,
        "msgid \"Hello, {Name}\"\nmsgstr \"\"",
        "# informal\nmsgid \"Hello, {Name}\"\nmsgstr \"Hej, {Name}\"",
    );
    for (index, form) in ["kot", "{Count} koty", "{Count} kotów"].into_iter().enumerate() {
        folder.edit(POLISH, &format!("msgstr[{index}] \"\""), &format!("msgstr[{index}] \"{form}\""));
    }
    folder
}

#[test]
fn it_lists_what_is_missing_and_a_run_takes_a_language_that_its_save_keeps() {
    let folder = translated();
    let checked = folder.bpvm("translate game.ron --check");
    assert_eq!(checked.stdout, "pl: 2 of 3 translated\n  missing: \"Say \\\"hi\\\"\\n\" (game.ron:1)\n");
    assert_eq!(checked.status, 1);
    assert_eq!(folder.bpvm("run game.ron").output(), "Hello, Ada\n22 cats\n");
    folder.bpvm("run game.ron --language pl --frames 1 --save game.save").output();
    assert_eq!(folder.bpvm("run game.ron --load game.save").output(), "Hej, Ada\n22 koty\n");
    assert!(folder.bpvm("run game.ron --language de").stderr.contains("no `de.po` was read"));
    folder.bpvm("run game.ron --language ../pl").assert_refused(&["not the name of a language"]);
}

#[test]
fn an_update_keeps_a_translators_work_and_brings_it_back() {
    let folder = translated();
    folder.edit(POLISH, "\"Language: pl\\n\"", "\"Language: pl\\n\"\n\"X-Generator: Poedit\\n\"");
    folder.bpvm("translate game.ron").output();
    let before = String::from_utf8(folder.read(POLISH)).unwrap();
    assert!(before.contains("X-Generator: Poedit") && before.contains("# informal"), "{before}");

    folder.edit("game.ron", "Hello", "Howdy");
    assert!(folder.bpvm("translate game.ron").output().contains("missing: \"Howdy, {Name}\" (game.ron:4)"));
    folder.edit("game.ron", "Howdy", "Hello");
    folder.bpvm("translate game.ron").output();
    assert_eq!(String::from_utf8(folder.read(POLISH)).unwrap(), before);

    folder.edit("game.ron", "PluralText('a cat', '{Count} cats', 22)", "Text('a cat')");
    folder.edit(POLISH, "Hej, {Name}", "Hej, {Imie}");
    let listed = folder.bpvm("translate game.ron").output();
    assert!(listed.contains("to review: \"a cat\"") && listed.contains("has no argument \"Imie\""), "{listed}");
    assert!(String::from_utf8(folder.read(POLISH)).unwrap().contains("# Former plural form: {Count} kotów"));
}

#[test]
fn a_mistake_in_one_file_changes_none() {
    let folder = translated();
    let before = folder.read(POLISH);
    folder.write("game.translations/sv.po", "msgid \"a\"\nmsgstr \"b\"\n<<<<<<< HEAD\n");
    folder.edit("game.ron", "Hello", "Howdy");
    folder.bpvm("translate game.ron").assert_refused(&["sv.po:3"]);
    folder.bpvm("run game.ron").assert_refused(&["sv.po:3"]);
    assert_eq!(folder.read(POLISH), before);
}
