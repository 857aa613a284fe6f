//! Files as editors and people really leave them.

use std::fs;

use crate::command::command;
use crate::support::Transcript;

const GREETING: &str = r#"// Grüße
(
    version: 1,
    blueprints: {
        "Main": (graph: {
            "begin": (node: "Event BeginPlay", then: "greet"),
            "greet": (node: "PrintString", wires: {"InString": "'Grüße, '
                                                                + '世界'"}),
        }),
    },
)
"#;

/// Runs the command in a new folder that holds only `files`.
#[track_caller]
fn among(files: &[(&str, &[u8])], line: &str) -> Transcript {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    }
    Transcript::of(command(line).current_dir(&folder))
}

#[track_caller]
fn assert_greets(bytes: impl AsRef<[u8]>) {
    assert_eq!(among(&[("game.ron", bytes.as_ref())], "run game.ron").output(), "Grüße, 世界\n");
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, words: &[&str]) {
    for subcommand in ["run", "check", "disasm"] {
        among(&[("game.ron", bytes.as_ref())], &format!("{subcommand} game.ron")).assert_refused(words);
    }
}

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}").encode_utf16().flat_map(bytes_of).collect()
}

#[test]
fn utf8_with_or_without_a_byte_order_mark() {
    assert_greets(GREETING);
    assert_greets(format!("\u{feff}{GREETING}"));
}

#[test]
fn utf16_in_either_order() {
    assert_greets(utf16(GREETING, u16::to_le_bytes));
    assert_greets(utf16(GREETING, u16::to_be_bytes));
}

#[test]
fn windows_line_ends_tabs_and_no_last_line_end() {
    assert_greets(GREETING.replace('\n', "\r\n"));
    assert_greets(GREETING.replace("    ", "\t").trim_end());
}

#[test]
fn every_kind_of_line_end_is_one_line_feed_in_a_string() {
    let text = GREETING.replace("'世界'", "Len('\n')");
    for end in ["\n", "\r\n", "\r"] {
        assert_eq!(among(&[("game.ron", text.replace('\n', end).as_bytes())], "run game.ron").output(), "Grüße, 1\n");
    }
}

#[test]
fn a_mistake_is_placed_alike_in_every_encoding() {
    let text = GREETING.replace("PrintString", "PrintStrng");
    let windows = text.replace('\n', "\r\n");
    for bytes in
        [text.clone().into_bytes(), format!("\u{feff}{windows}").into_bytes(), utf16(&windows, u16::to_le_bytes)]
    {
        assert_refused(bytes, &["game.ron:7:", "PrintStrng"]);
    }
}

#[test]
fn paths_with_spaces_and_imports_relative_to_their_file() {
    let main = br#"(version: 1, imports: ["../shared bits/gr\u{fc}n.ron"], blueprints: {"Start": (parent: "Main")})"#;
    let files = [("my game/level 1.ron", &main[..]), ("shared bits/grün.ron", GREETING.as_bytes())];
    assert_eq!(among(&files, "run 'my game/level 1.ron'").output(), "Grüße, 世界\n");
}

#[test]
fn accented_and_japanese_names_in_every_subcommand() {
    let text = r#"(version: 1, blueprints: {"扉": (variables: ["Größe: Int = 3"], graph: {
        "開始": (node: "Event BeginPlay", then: "écrire"),
        "écrire": (node: "PrintString", wires: {"InString": "Größe"}),
        "試験": (node: "CustomEvent Test開く"),
    })})"#;
    let folder = crate::command::Folder::new();
    fs::create_dir(folder.path("私の mod")).unwrap();
    folder.write("私の mod/扉 é.ron", utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes));
    folder.write("私の mod/貼り付け é.t3d", include_str!("../import/door.t3d"));
    for (line, words) in [
        ("run '私の mod/扉 é.ron' --confine '私の mod' --set Größe=4 --show Größe --save 'é 保存'", "4\nGröße = 4\n"),
        ("inspect 'é 保存'", "Größe"),
        ("check '私の mod/扉 é.ron'", ""),
        ("test '私の mod'", "test 扉.Test開く ... ok"),
        ("view '私の mod/扉 é.ron' --graph 扉", "écrire"),
        ("disasm '私の mod/扉 é.ron' 扉", "écrire"),
        ("pack '私の mod/扉 é.ron' -o '私の mod/é 包.bpk'", ""),
        ("run '私の mod/é 包.bpk'", "3\n"),
        ("import '私の mod/貼り付け é.t3d'", "blueprints"),
    ] {
        let said = folder.bpvm(line);
        assert!(said.status == 0 && said.stdout.contains(words), "{line}: {said}");
    }
}

#[test]
fn utf16_with_no_byte_order_mark_is_refused() {
    for (text, reason) in [(GREETING, "line 1 is not valid UTF-8"), ("(version: 1)", r"unexpected char '\0'")] {
        for order in [u16::to_le_bytes, u16::to_be_bytes] {
            assert_refused(&utf16(text, order)[2..], &["game.ron", reason]);
        }
    }
}

#[test]
fn a_missing_file_or_a_folder() {
    among(&[], "run game.ron").assert_refused(&["game.ron"]);
    among(&[("levels/game.ron", b"")], "run levels").assert_refused(&["levels"]);
}

#[test]
fn an_empty_file() {
    assert_refused("", &["game.ron", "empty"]);
    assert_refused(" \n\n", &["game.ron", "empty"]);
}

#[test]
fn a_broken_file() {
    assert_refused(GREETING.replace("\"greet\"),", "\"greet\")"), &["game.ron:6:", "a comma is missing"]);
    assert_refused(&GREETING[..GREETING.find("\"greet\":").unwrap()], &["game.ron"]);
    assert_refused(r#"{"version": 1}"#, &["game.ron:1:"]);
}

#[test]
fn a_broken_file_gets_advice() {
    assert_refused(GREETING.trim_end().trim_end_matches(')'), &["ends too soon"]);
    assert_refused(GREETING.replace("\"greet\":", "“greet”:"), &["game.ron:7:13", "straight quotes"]);
    assert_refused(GREETING.replace("    version", "\u{a0}version"), &["game.ron:3:1", "looks like a space"]);
    assert_refused(GREETING.replace("//", "#"), &["game.ron:1:", "`//`"]);
    assert_refused("(version: 1, structs: {\"Hit\": {\"Damage\": \"Int\"}})", &["list of strings"]);
    assert_refused("(version: 1, blueprints: [])", &["holds a map"]);
}

#[test]
fn bytes_that_are_not_text() {
    assert_refused(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", &["game.ron", "UTF-8"]);
    assert_refused(b"(version: 1, enums: {\"Gr\xfc\xdfe\": [\"A\"]})", &["game.ron", "UTF-8"]);
}

#[test]
fn a_later_version_is_named_before_its_new_fields() {
    assert_refused("(shaders: {}, version: 2)", &["game.ron", "version 2"]);
    assert_refused("(blueprints: {})", &["game.ron", "version"]);
}

#[test]
fn a_file_with_no_blueprint_can_be_checked_but_not_run() {
    let files = [("game.ron", &b"(version: 1)"[..])];
    assert_eq!(among(&files, "check game.ron").output(), "");
    among(&files, "run game.ron").assert_refused(&["game.ron", "blueprint"]);
}
