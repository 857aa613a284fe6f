//! Lets a command that is run inside a project leave out its file.

use std::path::Path;

use bpvm_project::Project;

/// The subcommands that take the main file by default, each with the name of that argument.
const ON_MAIN: [(&str, &str); 7] = [
    ("check", "files"),
    ("disasm", "file"),
    ("exports", "file"),
    ("pack", "file"),
    ("run", "file"),
    ("translate", "file"),
    ("view", "file"),
];

/// Gives the arguments their defaults from the project around the current folder. A mistake in its file is reported once a
/// graph file needs its externs, or by [`mistake`].
pub fn with_defaults(mut command: clap::Command) -> clap::Command {
    let Ok(Some(Project { root, main, .. })) = Project::around(Path::new(".")) else { return command };
    let defaults = ON_MAIN.iter().filter_map(|&(name, argument)| Some((name, argument, main.clone()?)));
    for (name, argument, path) in defaults.chain([("fmt", "files", root)]) {
        let with_default = |given: clap::Arg| given.required(false).default_value(path.into_os_string());
        command = command.mut_subcommand(name, |subcommand| subcommand.mut_arg(argument, with_default));
    }
    command
}

/// What is wrong with the file of the project around the current folder, if anything.
pub fn mistake() -> Option<String> {
    Project::around(Path::new(".")).err()
}
