//! Which program a file is checked in.

use std::collections::BTreeSet;
use std::fs;

use bpvm_ide::{Workspace, identity};

const PART: &str = r#"(version: 1, blueprints: {"Part": (parent: "Base")})"#;
const MAIN: &str = r#"(version: 1, imports: ["parts/middle.ron"], blueprints: {"Base": ()})"#;
const MIDDLE: &str = r#"(version: 1, imports: ["part.ron"])"#;

struct Folder(tempfile::TempDir, Workspace);

impl Folder {
    fn new(files: &[(&str, &str)]) -> Self {
        let mut folder = Self(tempfile::tempdir().unwrap(), Workspace::default());
        fs::create_dir(folder.path("parts")).unwrap();
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder.1.add_folder(&folder.path(""));
        folder
    }

    fn path(&self, name: &str) -> String {
        identity(self.0.path().join(name).to_str().unwrap())
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn open(&mut self, name: &str, text: &str) {
        self.1.open(&self.path(name), text);
    }

    /// Each diagnostic's file and first line.
    fn found(&mut self) -> Vec<String> {
        self.1.poll();
        let root = self.path("") + "/";
        let all = self.1.diagnostics();
        let lines = all.iter().flat_map(|(path, found)| {
            found.iter().map(move |each| format!("{path}: {}", each.message.lines().next().unwrap()))
        });
        lines.map(|line| line.replace(&root, "")).collect()
    }
}

#[test]
fn a_file_is_checked_with_what_imports_it_until_that_stops() {
    let mut folder = Folder::new(&[("main.ron", MAIN), ("parts/middle.ron", MIDDLE)]);
    folder.open("parts/part.ron", PART);
    assert_eq!(folder.found(), [""; 0]);
    folder.write("main.ron", r#"(version: 1, blueprints: {"Base": ()})"#);
    assert_eq!(folder.found(), ["parts/part.ron: there is no class named `Base`"]);
}

#[test]
fn the_projects_main_file_is_preferred_and_its_externs_apply() {
    let larger = r#"(version: 1, imports: ["main.ron"], blueprints: {"Bad": (parent: "Nothing")})"#;
    let main = r#"(version: 1, imports: ["parts/middle.ron"])"#;
    let host = r#"(version: 1, externs: (classes: {"Base": ()}))"#;
    let mut folder =
        Folder::new(&[("main.ron", main), ("parts/middle.ron", MIDDLE), ("larger.ron", larger), ("host.ron", host)]);
    folder.write("bpvm.ron", r#"(main: "main.ron")"#);
    folder.open("parts/part.ron", PART);
    assert_eq!(folder.found(), ["parts/part.ron: there is no class named `Base`"]);
    folder.write("bpvm.ron", r#"(main: "main.ron", externs: ["host.ron"])"#);
    assert_eq!(folder.found(), [""; 0]);
    folder.write("bpvm.ron", r#"(main: 3)"#);
    assert_eq!(folder.found(), ["parts/part.ron: expected a path in double quotes (bpvm.ron:1:8)"]);
}

#[test]
fn references_reach_each_program_that_imports_the_declaration() {
    let user =
        |name: &str| format!(r#"(version: 1, imports: ["base.ron"], blueprints: {{"{name}": (parent: "Base")}})"#);
    let base = r#"(version: 1, blueprints: {"Base": ()})"#;
    let mut folder =
        Folder::new(&[("base.ron", base), ("game.ron", &user("A")), ("tests.ron", &user("B")), ("other.ron", base)]);
    folder.open("game.ron", &user("A"));
    let found = folder.1.references(&folder.path("game.ron"), user("A").find("Base").unwrap()).unwrap();
    let paths: Vec<_> = found.into_iter().map(|each| each.location.path).collect();
    assert_eq!(paths, ["game.ron", "base.ron", "tests.ron"].map(|name| folder.path(name)));
}

#[test]
fn completion_follows_edits_to_other_files_and_to_imports() {
    let main = |imports: &str| format!(r#"(version: 1, imports: [{imports}], blueprints: {{"Main": (parent: "")}})"#);
    let declaring = |name: &str| format!(r#"(version: 1, blueprints: {{"{name}": ()}})"#);
    let mut folder = Folder::new(&[("a.ron", &declaring("A")), ("b.ron", &declaring("B"))]);
    let offered = |folder: &mut Folder, text: String| {
        folder.open("main.ron", &text);
        let items = folder.1.completions(&folder.path("main.ron"), text.rfind('"').unwrap()).unwrap().items;
        items.into_iter().map(|item| item.label).filter(|label| label.len() == 1).collect::<String>()
    };
    assert_eq!(offered(&mut folder, main(r#""a.ron""#)), "A");
    folder.open("a.ron", &declaring("C"));
    assert_eq!(offered(&mut folder, main(r#""a.ron""#)), "C");
    assert_eq!(offered(&mut folder, main(r#""a.ron", "b.ron""#)), "CB");
}

#[test]
fn other_ron_is_left_alone_but_a_broken_graph_is_not() {
    let mut folder = Folder::new(&[("bpvm.ron", "()")]);
    for (name, text) in
        [("settings.ron", "(version: 3, volume: )"), ("list.ron", "[1, 2"), ("bpvm.ron", "()"), ("new.ron", "")]
    {
        folder.open(name, text);
    }
    folder.open("game.ron", "(version: 1, blueprints: {})");
    assert_eq!(folder.found(), [""; 0]);
    folder.open("game.ron", "version: 1, blueprints: {})");
    assert!(folder.found()[0].starts_with("game.ron: "));
}

#[test]
fn an_import_is_completed_and_followed() {
    let mut folder = Folder::new(&[("parts/middle.ron", MIDDLE), ("parts/notes.txt", "")]);
    folder.open("main.ron", MAIN);
    let (main, offset) = (folder.path("main.ron"), MAIN.find("middle").unwrap());
    assert_eq!(folder.1.definition(&main, offset).unwrap().path, folder.path("parts/middle.ron"));
    let offered = folder.1.completions(&main, offset).unwrap().items;
    assert_eq!(offered.iter().map(|item| &item.label).collect::<Vec<_>>(), ["middle.ron"]);
}

/// The files that a rename of the first `name` in an open file edits. References must find the same.
fn renamed(folder: &mut Folder, file: &str, name: &str) -> Vec<String> {
    let (path, root) = (folder.path(file), folder.path("") + "/");
    let offset = folder.1.document(&path).unwrap().text().find(name).unwrap();
    let edited = BTreeSet::from_iter(folder.1.rename(&path, offset, "Other").unwrap().into_iter().map(|file| file.0));
    let found = folder.1.references(&path, offset).unwrap();
    assert_eq!(edited, found.into_iter().map(|each| each.location.path).collect());
    edited.iter().map(|path| path.replace(&root, "")).collect()
}

#[test]
fn a_rename_follows_an_interface_that_only_another_program_implements() {
    let body = r#"functions: {"Use": (graph: {"in": (node: "Entry")})}"#;
    let base = format!(r#"(version: 1, blueprints: {{"Base": ({body})}})"#);
    let game = r#"(version: 1, imports: ["base.ron"])"#;
    let both =
        r#"(version: 1, imports: ["base.ron", "i.ron"], blueprints: {"Both": (parent: "Base", implements: ["I"])})"#;
    let far = format!(r#"(version: 1, imports: ["i.ron"], blueprints: {{"Far": (implements: ["I"], {body})}})"#);
    let mut folder = Folder::new(&[("base.ron", &base), ("game.ron", game), ("both.ron", both), ("far.ron", &far)]);
    folder.write("i.ron", r#"(version: 1, interfaces: {"I": {"Use": ()}})"#);
    folder.write("bpvm.ron", r#"(main: "game.ron")"#);
    folder.open("base.ron", &base);
    assert_eq!(renamed(&mut folder, "base.ron", "Use"), ["base.ron", "far.ron", "i.ron"]);
}

#[test]
fn a_rename_reaches_a_new_file_that_the_editor_has_not_reported() {
    let base = r#"(version: 1, blueprints: {"Base": ()})"#;
    let mut folder = Folder::new(&[("base.ron", base)]);
    folder.open("base.ron", base);
    assert_eq!(folder.found(), [""; 0]);
    folder.write("new.RON", r#"(version: 1, imports: ["base.ron"], blueprints: {"New": (parent: "Base")})"#);
    assert_eq!(renamed(&mut folder, "base.ron", "Base"), ["base.ron", "new.RON"]);
}
