//! A graph may import any file that the process can read, and learns nothing of one that is no graph.

use crate::command::Folder;

const SECRET: &str = "SWORDFISH";

fn importing(name: &str, contents: &str) -> Folder {
    let folder = Folder::new();
    folder.write(name, contents);
    folder.write("main.ron", format!(r#"(version: 1, imports: ["{name}"], blueprints: {{"Main": ()}})"#));
    folder
}

#[test]
fn no_command_quotes_a_file_that_is_no_graph() {
    let graph_like = [
        "SWORDFISH",
        "password = SWORDFISH\n",
        "version: 1\nimports: SWORDFISH\n",
        r#"{"version": 1, "imports": ["SWORDFISH"]}"#,
        r#"(SWORDFISH: "x")"#,
        r#"Settings(version: 1, password: "SWORDFISH")"#,
        r#"(version: 7, password: "SWORDFISH")"#,
        r#"(version: "SWORDFISH")"#,
        r#"(version: 1) SWORDFISH"#,
        r#"(functions: ["SWORDFISH"], password: "x")"#,
        r#"(version: 1, keys: (imports: "SWORDFISH"))"#,
        "() // SWORDFISH",
    ];
    let unreal_like = [
        "SWORDFISH",
        "End Object SWORDFISH",
        "BPGraph SWORDFISH\nCustomProperties Pin (SWORDFISH",
        "Begin Object Class=SWORDFISH Name=SWORDFISH",
        "Begin Object Class=SWORDFISH Name=SWORDFISH\nEnd Object",
        "Begin Object Class=Material Name=SWORDFISH\nEnd Object",
    ];
    let files =
        graph_like.map(|text| ("private.ron", text)).into_iter().chain(unreal_like.map(|text| ("private.t3d", text)));
    for (name, text) in files {
        let folder = importing(name, text);
        for subcommand in ["check", "check --format json", "run --record it.html", "view -o it.html", "pack -o it.bpk"]
        {
            let said = folder.bpvm(&format!("{subcommand} main.ron"));
            assert_eq!(said.status, 2, "{text}: {said}");
            let written =
                ["it.html", "it.bpk"].map(|name| std::fs::read_to_string(folder.path(name)).unwrap_or_default());
            let all = said.to_string() + &written.concat();
            assert!(all.contains(name) && all.contains("main.ron") && !all.contains(SECRET), "{text}: {all}");
        }
    }
}

#[test]
fn a_graph_with_a_mistake_is_quoted() {
    let mistaken = [
        r#"(version: 1, blueprnts: {"SWORDFISH": ()})"#,
        r#"(verson: 1, blueprints: {"SWORDFISH": ()})"#,
        r#"(version: 1 blueprints: {"SWORDFISH": ()})"#,
        r#"(version: 1, blueprints {"SWORDFISH": ()})"#,
        r#"(version: 2, blueprints: {"SWORDFISH": ()})"#,
        r#"(blueprints: {"SWORDFISH": ()})"#,
        r#"(version: 1, colour: 3, enums: {"SWORDFISH": ["A"]})"#,
        "// A library.\n/* (Old: 1) */ File(version: 1, enums: {\"SWORDFISH\": [\"A]})",
    ];
    for text in mistaken {
        importing("library.ron", text).bpvm("check main.ron").assert_refused(&["library.ron:", SECRET]);
    }
}

#[test]
fn a_file_that_the_user_names_is_quoted() {
    importing("notes.ron", "(SWORDFISH: 1)").bpvm("check notes.ron").assert_refused(&[SECRET]);
}
