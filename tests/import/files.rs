//! Encodings, text that is refused, and text that tries to be more than text.

use crate::import::assets::{CHEST, DOOR};
use crate::import::{Dialect, assert_holds, edit, import, import_all, paste, run_graph, run_text};

#[track_caller]
fn refused(name: &str, bytes: impl AsRef<[u8]>, words: &[&str]) {
    let message = bpvm::import(&[(name, bytes)]).expect_err("it is refused").to_string();
    assert_holds(&message, &[name]);
    assert_holds(&message.to_lowercase(), words);
}

#[test]
fn the_same_input_gives_the_same_bytes() {
    let files = [("door.t3d", DOOR), ("chest.t3d", CHEST)];
    let first = import_all(&files);
    for _ in 0..8 {
        let again = import_all(&files);
        assert_eq!((&again.graph, &again.report), (&first.graph, &first.report));
    }
}

#[test]
fn ids_do_not_depend_on_unreals_numbering() {
    assert_eq!(import(edit(DOOR, "K2Node_CallFunction_", "K2Node_CallFunction_71")).graph, import(DOOR).graph);
}

#[test]
fn encodings_and_line_ends() {
    let text = edit(DOOR, "The door opens", "Tür 扉 🚪");
    let expected = import(&text).graph;
    assert_holds(&expected, &["Tür 扉 🚪"]);
    for text in [text.replace('\n', "\r\n"), text] {
        let marked = format!("\u{feff}{text}");
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [text.into_bytes(), marked.into_bytes(), little, big] {
            assert_eq!(import(bytes).graph, expected);
        }
    }
}

#[test]
fn a_paste_is_named_after_its_class_or_else_its_file() {
    assert_holds(&import_all(&[("pasted.t3d", DOOR)]).graph, &["\"BP_Door\": ("]);
    let text = paste("BeginPlay \n > Print hi", Dialect::Ue4);
    run_graph(&import_all(&[("some/folder/front gate.t3d", text)]).graph, "--class FrontGate");
}

#[test]
fn a_material_graph_is_refused() {
    let text = "Begin Object Class=/Script/UnrealEd.MaterialGraphNode Name=\"MaterialGraphNode_3\"\nEnd Object\n";
    refused("shiny.t3d", text, &["material", "blueprint"]);
}

#[test]
fn an_animation_graph_is_refused() {
    for class in ["AnimGraphNode_Root", "AnimStateNode"] {
        let text = format!("Begin Object Class=/Script/AnimGraph.{class} Name=\"{class}_0\"\nEnd Object\n");
        refused("walk.t3d", text, &["animation", "event graph"]);
    }
}

#[test]
fn a_binary_asset_is_refused() {
    refused("BP_Door.uasset", b"\xC1\x83\x2A\x9E\xF8\xFF\xFF\xFF\0\0\0\0", &["binary", "export"]);
}

#[test]
fn text_with_no_nodes_is_refused() {
    for text in ["", " \n\n", "Dear diary,\n", "(version: 1)"] {
        refused("notes.t3d", text, &["begin object"]);
    }
    refused("noise.t3d", (0..=255).collect::<Vec<u8>>(), &[]);
}

#[test]
fn a_cut_file_is_refused_with_its_place() {
    refused("cut.t3d", DOOR.strip_suffix("End Object\n").unwrap(), &["end object", "cut.t3d:"]);
    refused("cut.t3d", &DOOR[..DOOR.find("he door opens").unwrap()], &["cut.t3d:"]);
}

#[test]
fn whatever_is_left_of_a_damaged_file_compiles() {
    let (mut dice, folder) = (fastrand::Rng::with_seed(9), crate::import::Folder::new());
    for text in [DOOR, CHEST].repeat(40) {
        let mut lines: Vec<_> = text.lines().collect();
        for _ in 0..6 {
            let (from, to) = (dice.usize(..lines.len()), dice.usize(..lines.len()));
            if !lines[from].contains(" Object") || lines[from].contains("Pin (") {
                let line = lines.remove(from);
                lines.splice(to.min(lines.len())..to.min(lines.len()), dice.bool().then_some(line));
            }
        }
        if let Ok(imported) = bpvm::import(&[("damaged.t3d", lines.join("\n"))]) {
            folder.write("it.ron", &imported.graph);
            let said = folder.bpvm("check it.ron");
            assert_eq!(said.status, 0, "{said}");
        }
    }
}

#[test]
fn no_break_spaces_from_a_web_page_part_words_like_any_others() {
    let text = edit(DOOR, "   CustomProperties Pin (", "\u{a0}CustomProperties\u{a0}Pin\u{a0}(");
    assert_eq!(import(text).graph, import(DOOR).graph);
}

#[test]
fn deep_nesting_is_refused() {
    let open = "Begin Object Class=/Script/BlueprintGraph.K2Node_Composite Name=\"N\"\n";
    refused("deep.t3d", open.repeat(50_000) + &"End Object\n".repeat(50_000), &["deep"]);
    let brackets = "(".repeat(50_000) + &")".repeat(50_000);
    refused("deep.t3d", format!("{open}CustomProperties Pin {brackets}\nEnd Object\n"), &["deep.t3d:2", "damaged"]);
    let stray = import(DOOR.replacen("End Object", &format!("Value={brackets}\nEnd Object"), 1));
    assert_holds(&stray.report, &["this line is not T3D"]);
}

/// As Unreal escapes it, and as it reads.
const HOSTILE: (&str, &str) = (
    r#"\"), \"x\": (node: \"QuitGame\") \' + 1 /* {a} \\ \n// \t"#,
    "\"), \"x\": (node: \"QuitGame\") ' + 1 /* {a} \\ \n// \t",
);

#[test]
fn hostile_values_names_and_comments_stay_text() {
    let script = r#"Comment EVIL
        BeginPlay | NodeComment="EVIL"
        > set: Set EVIL:string=EVIL
        both: String Concat_StrStr | A:string<set; B:string=EVIL -> ReturnValue:string
        > Call EVIL | execute; EVIL:string<both -> then
        event: Custom EVIL | -> EVIL:string
        > on: SwitchString | execute; Selection:string<set -> Default; EVIL
        on.EVIL > Print <event"#;
    for dialect in Dialect::ALL {
        let text = paste(script, dialect).replace("EVIL", HOSTILE.0);
        assert_eq!(run_text(text, "").stdout, format!("{0}{0}\n", HOSTILE.1));
    }
}

#[test]
fn a_report_and_a_graph_hold_no_control_characters() {
    let text = paste(
        "BeginPlay \n > Odd\u{1b}[2J | execute; Gone\u{1b}[2J:int=1!orphan -> then \n > Print \u{1b}[2J",
        Dialect::Ue4,
    );
    let imported = import_all(&[("a\n\u{1b}[2J.t3d", text.replace("K2Node_Odd\u{1b}[2J ", "K2Node_Odd "))]);
    assert!(!imported.report.contains('\u{1b}') && !imported.graph.contains('\u{1b}'), "{}", imported.report);
}

#[test]
fn names_that_become_one_identifier_stay_apart() {
    let names =
        ["Max Health", "MaxHealth", "Max-Health", "max_health", "Self", "None", "true", "3 Lives", "???", "begin_play"];
    let sets = names.iter().enumerate().map(|(n, name)| format!("> Set {name}:int={n}\n"));
    let gets = names.iter().enumerate().map(|(n, name)| format!("v{n}: Get {name}:int \n > Print <v{n}\n"));
    let script = format!("BeginPlay\n{}", sets.chain(gets).collect::<String>());
    crate::import::prints(&script, &["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"]);
}
