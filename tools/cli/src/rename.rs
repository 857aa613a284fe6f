//! `bpvm rename`: gives something another name wherever it is used, in all files or in none.

use std::path::Path;

use bpvm_compiler::model::TranslatingLoader;
use bpvm_project::Project;
use bpvm_refactor::{EditedFile, Workspace};
use bpvm_unreal::UnrealTranslator;
use bpvm_vm::catalog::Catalog;

use crate::compile::Externs;
use crate::console::Console;
use crate::refusal::Refusal;

#[derive(clap::Args)]
pub struct Rename {
    /// The main graph file, or any graph file of a project
    file: String,
    /// What to rename, such as Guard, Guard.Health, Guard.Hurt.Damage or, for a node, Guard.wait
    old: String,
    /// Its new name, without its owner
    new: String,
    /// Change nothing, but print the lines as they would become
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    externs: Externs,
}

impl Rename {
    pub fn execute(self, console: &Console) -> Result<(), Refusal> {
        let externs = self.externs.for_file(&self.file)?;
        let project = Project::around(Path::new(&self.file)).map_err(Refusal::Message)?;
        let roots = bpvm_refactor::roots(&self.file, project.as_ref().filter(|_| externs.confine.is_none()));
        let mut disk = externs.loader(&self.file);
        let mut loader = TranslatingLoader { loader: &mut disk, translator: &UnrealTranslator };
        let catalog = Catalog::standard();
        let renamed = Workspace::load(&roots, &externs.paths, &catalog, &mut loader)
            .and_then(|mut workspace| workspace.rename(workspace.find(&self.file, &self.old)?, &self.new));
        let renamed = renamed.map_err(|refusal| {
            refusal.mistakes.iter().for_each(|mistakes| console.diagnostics(mistakes));
            Refusal::Message(refusal.message)
        })?;
        if self.dry_run {
            renamed.files.iter().for_each(|file| print_changes(file, console));
            return Ok(());
        }
        let contents: Vec<_> = renamed.files.iter().map(|file| (Path::new(&file.path), file.bytes())).collect();
        bpvm_atomic_write::replace_all(&contents)
            .map_err(|(path, error)| Refusal::Message(format!("cannot write `{}`: {error}", path.display())))?;
        let paths: Vec<&str> = renamed.files.iter().map(|file| &*file.path).collect();
        console.print(format_args!("renamed {} to `{}` in {}", renamed.subject, self.new, paths.join(", ")));
        Ok(())
    }
}

fn print_changes(file: &EditedFile, console: &Console) {
    for (number, line) in file.changed_lines() {
        console.print(format_args!("{}:{number}: {}", file.path, line.trim()));
    }
}
