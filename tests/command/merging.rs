//! `bpvm diff` and `bpvm merge`, alone and through git. `tools/merge` has the tests of what merges and what does not.

use std::fs;

use crate::command::Folder;
use crate::support::ROOT;

const CASES: &str = "tests/command/merges";

/// A folder with the files of a case. One that has no `merged.ron` is a conflict.
fn case(name: &str) -> Folder {
    let folder = Folder::new();
    for entry in fs::read_dir(format!("{ROOT}/{CASES}/{name}")).unwrap().map(Result::unwrap) {
        folder.write(&entry.file_name().to_string_lossy(), fs::read(entry.path()).unwrap());
    }
    folder
}

/// Makes a repository whose branches `ours` and `theirs` have those versions as `my graphs/chest.ron`, and stays on `ours`.
const BRANCHES: &str = "
    export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_NOSYSTEM=1
    git init -q -b base repository && cd repository && mkdir 'my graphs'
    git config user.name Test && git config user.email test@example.com
    (cd 'my graphs' && bpvm merge --install > /dev/null)
    commit() { cp ../$1.ron 'my graphs/chest.ron' && git add -A && git commit -qm $1; }
    commit base
    git checkout -qb theirs && commit theirs
    git checkout -qb ours base && commit ours
";

#[test]
fn each_case_merges_or_stops_through_git() {
    for entry in fs::read_dir(format!("{ROOT}/{CASES}")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        for command in ["merge --no-edit", "rebase"] {
            let folder = case(&name);
            let said = folder.shell(&format!("{BRANCHES} git {command} theirs || echo stopped"));
            let text = String::from_utf8(folder.read("repository/my graphs/chest.ron")).unwrap();
            if !folder.path("merged.ron").exists() {
                assert!(said.contains("conflict: my graphs/chest.ron: blueprint Chest, node "), "{name}: {said}");
                assert!(said.ends_with("stopped\n") && text.contains("<<<<<<< ours"), "{name}: {said}");
                continue;
            }
            // A rebase swaps the sides, and so whose spacing stays, and the order of what both add at one place.
            let mut lines = [text, String::from_utf8(folder.read("merged.ron")).unwrap()]
                .map(|text| text.lines().map(|line| line.replace(' ', "")).collect::<Vec<_>>());
            if command == "rebase" {
                lines.iter_mut().for_each(|lines| lines.sort());
            }
            assert!(!said.contains("stopped") && lines[0] == lines[1], "{name}: {said}{}", lines[0].join("\n"));
        }
    }
}

#[test]
fn a_rename_in_either_side_s_import_is_followed_through_git() {
    let game = |wire: &str, gold: u32| {
        format!(
            r#"(version: 1, imports: ["shop.ron"], blueprints: {{"Game": (variables: ["Gold: Int = {gold}"], graph: {{
                "begin": (node: "Event BeginPlay", then: "say"),
                "say": (node: "PrintString", wires: {{"InString": "{wire}"}}),
            }})}})"#
        )
    };
    let shop = "commit() { cp ../$1-shop.ron 'my graphs/shop.ron' && ";
    for command in ["merge --no-edit", "rebase", "cherry-pick"] {
        let folder = Folder::new();
        for (side, wire, gold, name) in
            [("base", "Gold", 1, "Price"), ("ours", "Gold + Price", 1, "Price"), ("theirs", "Gold", 2, "Cost")]
        {
            folder.write(&format!("{side}.ron"), game(wire, gold));
            folder.write(&format!("{side}-shop.ron"), format!(r#"(version: 1, constants: ["{name}: Int = 5"])"#));
        }
        let branches = BRANCHES.replace("commit() { ", shop);
        let said = folder.shell(&format!("{branches} git {command} theirs; bpvm run 'my graphs/chest.ron'"));
        assert!(said.ends_with("\n7\n"), "{said}");
    }
}

#[test]
fn git_shows_changed_renamed_and_deleted_files() {
    let script =
        "git diff base; git mv 'my graphs/chest.ron' box.ron; git diff -M HEAD; git rm -qf box.ron; git diff HEAD";
    let said = case("same-pin").shell(&format!("{BRANCHES}{script}"));
    let expected = "diff --bpvm a/my graphs/chest.ron b/my graphs/chest.ron
blueprint Chest
  changed node wait, pin Duration: 1.0 -> 0.5
diff --bpvm a/my graphs/chest.ron b/box.ron
diff --bpvm a/my graphs/chest.ron b/my graphs/chest.ron
deleted file
the file
";
    assert!(said.starts_with(expected) && said.contains("  removed blueprint Chest: ("), "{said}");
}

#[test]
fn installing_twice_changes_nothing_and_keeps_other_attributes() {
    let folder = Folder::new();
    folder.write(".gitattributes", "*.png binary\r\n*.txt text");
    let said =
        folder.shell("git init -q; bpvm merge --install; bpvm merge --install; git config --get-all diff.bpvm.command");
    assert!(said.ends_with("with bpvm.\nbpvm diff --\n"), "{said}");
    assert_eq!(folder.read(".gitattributes"), b"*.png binary\r\n*.txt text\r\n*.ron merge=bpvm diff=bpvm\r\n");
}

#[test]
fn the_statuses_are_those_of_git() {
    let folder = case("delete-vs-new-wire");
    let ours = folder.read("ours.ron");
    let printed = folder.bpvm("merge -p base.ron ours.ron theirs.ron --marker-size 9");
    assert_eq!((printed.status, printed.stdout.matches("<<<<<<<<< ours").count()), (2, 2));
    let failed = folder.shell("bpvm merge base.ron ours.ron missing.ron || echo $?");
    assert!(failed.contains("cannot read `missing.ron`") && failed.ends_with("\n255\n"), "{failed}");
    assert_eq!(folder.read("ours.ron"), ours);
    for arguments in ["merge", "merge base.ron ours.ron", "merge --unknown base.ron ours.ron theirs.ron"] {
        let said = folder.shell(&format!("bpvm {arguments} || echo $?"));
        assert!(said.ends_with("\n129\n"), "{said}");
    }

    assert_eq!(folder.bpvm("diff base.ron ours.ron").status, 0);
    assert_eq!(folder.bpvm("diff base.ron ours.ron --exit-code").status, 1);
    assert_eq!(folder.bpvm("diff base.ron base.ron --exit-code").output(), "");
    folder.bpvm("diff base.ron").assert_refused(&["two files"]);
    folder.bpvm("diff base.ron ours.ron -o theirs.ron").assert_refused(&[".svg"]);
}
