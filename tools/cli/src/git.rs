//! Sets a git repository up to merge and compare graph files with this command.

use std::io::ErrorKind;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use bpvm_atomic_write::Destination;

const ATTRIBUTES: &str = "*.ron merge=bpvm diff=bpvm";

/// Changes the configuration and the `.gitattributes` of the repository around the current folder, and says what it did.
pub fn install() -> Result<String, String> {
    let top = git(&["rev-parse", "--show-toplevel"])?;
    let command = own_command();
    for (key, value) in [
        ("merge.bpvm.name", "bpvm's merge of graph files".to_owned()),
        ("merge.bpvm.driver", format!("{command} merge --marker-size %L --path=%P --revisions %S %X %Y %O %A %B")),
        ("diff.bpvm.command", format!("{command} diff --")),
    ] {
        git(&["config", "--local", "--replace-all", key, &value])?;
    }
    let file = Path::new(top.trim_end_matches(['\r', '\n'])).join(".gitattributes");
    let is_new = add_attributes(&file).map_err(|error| format!("cannot write `{}`: {error}", file.display()))?;
    let advice = if is_new { "\nCommit .gitattributes, and run this command once in each other clone." } else { "" };
    Ok(format!("git now merges and compares .ron files with bpvm.{advice}"))
}

/// Returns whether the file lacked them.
fn add_attributes(file: &Path) -> std::io::Result<bool> {
    let old = match fs::read(file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    let text = String::from_utf8_lossy(&old);
    // The team may have narrowed the pattern.
    let is_ours = |line: &str| !line.starts_with('#') && line.split_whitespace().any(|word| word == "merge=bpvm");
    if text.lines().any(is_ours) {
        return Ok(false);
    }
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let gap = if text.is_empty() || text.ends_with('\n') { "" } else { line_end };
    Destination::of(file)?.write(&[&old, format!("{gap}{ATTRIBUTES}{line_end}").as_bytes()])?;
    Ok(true)
}

/// How git's shell can run this program: by its name if the `PATH` leads to it, since that outlasts an upgrade.
fn own_command() -> String {
    let Ok(own) = env::current_exe() else { return "bpvm".to_owned() };
    let name = format!("bpvm{}", env::consts::EXE_SUFFIX);
    let found = env::split_paths(&env::var_os("PATH").unwrap_or_default())
        .find_map(|folder| folder.join(&name).canonicalize().ok());
    if found.is_some() && found == own.canonicalize().ok() {
        return "bpvm".to_owned();
    }
    format!("'{}'", own.to_string_lossy().replace('\'', r"'\''"))
}

fn git(arguments: &[&str]) -> Result<String, String> {
    let output = Command::new("git").args(arguments).output().map_err(|error| format!("cannot run git: {error}"))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        return Err(format!("cannot set up git here: {}", said.trim().trim_start_matches("fatal: ")));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
