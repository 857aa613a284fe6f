//! The examples in `--help`, and `bpvm completions`.

use crate::command::{Folder, bpvm};

/// Each command, such as `bpvm cache clean`, with its help. One comes before its subcommands.
pub fn helps() -> Vec<(String, String)> {
    let (mut found, mut names) = (Vec::new(), vec!["bpvm".to_owned()]);
    while let Some(name) = names.pop() {
        let help = bpvm(&format!("{} --help", &name["bpvm".len()..])).output();
        let words = section(&help, "Commands:").filter_map(|line| line.split(' ').next());
        names.extend(words.filter(|word| !["", "help"].contains(word)).map(|word| format!("{name} {word}")));
        found.push((name, help));
    }
    found
}

/// The short and the long ones.
pub fn flags_in(help: &str) -> impl Iterator<Item = &str> {
    let entries = help.lines().filter(|line| line.starts_with("  -") || line.starts_with("      --"));
    entries
        .flat_map(|line| line.split_whitespace().take_while(|word| word.starts_with('-')))
        .map(|flag| flag.trim_end_matches(','))
}

fn section<'h>(help: &'h str, heading: &str) -> impl Iterator<Item = &'h str> {
    help.lines().skip_while(move |line| *line != heading).skip(1).map_while(|line| line.strip_prefix("  "))
}

#[cfg(unix)]
#[test]
fn every_help_has_examples_that_run() {
    let helps = helps();
    assert!(helps.iter().any(|(name, _)| name == "bpvm cache clean"));
    for (name, help) in helps {
        let examples: Vec<_> = section(&help, "Examples:").collect();
        assert!(examples.iter().any(|line| line.starts_with(&name)), "`{name} --help` has no example of itself");
        let folder = Folder::new();
        folder.write("door.t3d", include_bytes!("../import/door.t3d"));
        folder.write("host.ron", include_str!("hosts/guard.ron"));
        folder.write("bats.ron", r#"(version: 1, mod: "bats", blueprints: {"Hatch": (parent: "Door")})"#);
        folder.write(
            "game.ron",
            r#"(version: 1, exports: ["Door"], blueprints: {"Door": (variables: ["Coins: Int"], graph: {
                "begin": (node: "Event BeginPlay", then: "wait"),
                "wait":  (node: "Delay", values: {"Duration": 1.0}),
                "test":  (node: "CustomEvent TestIsFree", then: "free"),
                "free":  (node: "Assert", wires: {"Condition": "Coins == 0"}),
            })})"#,
        );
        folder.shell("git init -q; cp game.ron old.ron; cp game.ron theirs.ron");
        folder.shell(&examples.join("\n"));
    }
}

#[test]
fn each_shells_script_has_every_subcommand_and_flag() {
    let helps = helps();
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = bpvm(&format!("completions {shell}")).output();
        assert!(!script.contains("hotness-threshold"), "{shell} offers a hidden flag");
        for (name, help) in &helps {
            for word in name.split(' ').chain(flags_in(help)) {
                assert!(script.contains(word.trim_start_matches('-')), "{shell} lacks {word}");
            }
        }
    }
    bpvm("completions cmd").assert_refused(&["cmd", "bash"]);
}

#[cfg(target_os = "linux")]
#[test]
fn bash_completes_subcommands_flags_and_values() {
    let folder = Folder::new();
    folder.write(
        "complete.bash",
        r#"eval "$(bpvm completions bash)"
        COMP_WORDS=(bpvm "$@") COMP_CWORD=$#
        _bpvm bpvm "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[@]}""#,
    );
    for (typed, offered) in [("cache cl", "clean\n"), ("run a.ron --stam", "--stamp\n"), ("run --tier p", "plain\n")] {
        assert_eq!(folder.shell(&format!("bash complete.bash {typed}")), offered);
    }
}
