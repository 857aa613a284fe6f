//! `bpvm diff`: lists or draws what differs between two versions of a file. It also takes the arguments that git gives.

use std::path::PathBuf;

use bpvm_merge::Diff as Outcome;

use crate::compile::Externs;
use crate::console::Console;
use crate::output::{OutputFile, OutputKind};
use crate::refusal::Refusal;
use crate::versions::{NO_FILE, read, with_program};

#[derive(clap::Args)]
#[command(override_usage = "bpvm diff [OPTIONS] <OLD> <NEW>")]
pub struct Diff {
    /// The old and the new version; or the arguments that git gives to a diff command
    #[arg(required = true, value_name = "FILE")]
    files: Vec<String>,
    /// Also draw the changes, to this .svg file
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Exit with 1 if anything differs
    #[arg(long)]
    exit_code: bool,
    #[command(flatten)]
    externs: Externs,
}

impl Diff {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        let (old, new, path) = match &self.files[..] {
            [old, new] => (old, new, if new == NO_FILE { old } else { new }),
            // The others are hashes and modes. After a rename, git adds the new path and a description.
            [path, old, _, old_mode, new, _, new_mode, renamed @ ..] if renamed.len() <= 2 => {
                let new_path = renamed.first().unwrap_or(path);
                console.print(format_args!("diff --bpvm a/{path} b/{new_path}"));
                match (&**old, &**new) {
                    (NO_FILE, _) => console.print("new file"),
                    (_, NO_FILE) => console.print("deleted file"),
                    _ if old_mode != new_mode => {
                        console.print(format_args!("old mode {old_mode}\nnew mode {new_mode}"))
                    }
                    _ => {}
                }
                (old, new, new_path)
            }
            [path] if std::env::var_os("GIT_DIFF_PATH_TOTAL").is_some() => {
                console.print(format_args!("* Unmerged path {path}"));
                return Ok(());
            }
            _ => return Err(Refusal::Message("give two files: the old version, and the new one".to_owned())),
        };
        if let Some(path) = &self.output
            && path.extension().is_some_and(|extension| !extension.eq_ignore_ascii_case("svg"))
        {
            return Err(Refusal::Message(format!("`{}` should end in `.svg`", path.display())));
        }
        let output = self.output.as_deref().map(|path| OutputFile::check(path, OutputKind::Picture)).transpose()?;
        let (old, new) = (read(old)?, read(new)?);
        with_program(path, &self.externs, |program| {
            let outcome = bpvm_merge::diff(&old, &new, program);
            let report = outcome.to_string();
            if !report.is_empty() {
                console.print(report.trim_end_matches('\n'));
                console.set_status(self.exit_code.into());
            }
            match (outcome, output) {
                (Outcome::Parts(comparison), Some(output)) => {
                    output.write(comparison.svg(program).as_bytes(), console).map_err(Refusal::Message)
                }
                (Outcome::Lines { reason, .. }, Some(output)) => Err(output.refuse(reason)),
                (_, None) => Ok(()),
            }
        })
    }
}
