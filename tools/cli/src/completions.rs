//! `bpvm completions`: prints the script with which a shell completes the command's words.

use clap::Command;
use clap_complete::Shell;

use crate::console::Console;
use crate::refusal::Refusal;

#[derive(clap::Args)]
pub struct Completions {
    /// The shell that will read the script
    shell: Shell,
}

impl Completions {
    pub fn execute(self, command: &Command, console: &Console) -> Result<(), Refusal> {
        // The generator panics if a write fails, as one to a closed pipe does.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut as_in_help(command), "bpvm", &mut script);
        console.print(String::from_utf8_lossy(&script).trim_end());
        Ok(())
    }
}

/// Copies `command` without its hidden flags. They are for tests, and the generator would offer them.
fn as_in_help(command: &Command) -> Command {
    let about = command.get_about().cloned().unwrap_or_default();
    let is_shown =
        |id: &clap::Id| command.get_arguments().any(|argument| argument.get_id() == id && !argument.is_hide_set());
    let shown = Command::new(command.get_name().to_owned())
        .about(about)
        .args(command.get_arguments().filter(|argument| !argument.is_hide_set()))
        .groups(command.get_groups().filter(|group| group.get_args().all(is_shown)).cloned())
        .subcommands(command.get_subcommands().map(as_in_help));
    match command.get_version() {
        Some(version) => shown.version(version.to_owned()),
        None => shown,
    }
}
