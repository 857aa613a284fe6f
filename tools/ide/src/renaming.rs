//! Renames the name under the cursor, by the rules of `bpvm rename`.

use std::ops::Range;

use bpvm_refactor::{Refusal, Target};

use crate::document::Edit;
use crate::files::identity;
use crate::program::Program;
use crate::workspace::Workspace;

impl Workspace {
    /// The bytes of the name at `offset`, if one is there.
    ///
    /// # Errors
    ///
    /// If it cannot be renamed. The error says why.
    pub fn prepare_rename(&mut self, path: &str, offset: usize) -> Result<Option<Range<usize>>, String> {
        let Some((_, found)) = self.use_at(path, offset) else { return Ok(None) };
        self.refactor(path, offset, |programs, target| programs.require_renamable(target))?;
        Ok(Some(found.place.range()))
    }

    /// The edits, for each file that has any, that give the name at `offset` another spelling.
    ///
    /// # Errors
    ///
    /// If it cannot be renamed, or not to that. The error says why.
    pub fn rename(&mut self, path: &str, offset: usize, name: &str) -> Result<Vec<(String, Vec<Edit>)>, String> {
        let renamed = self.refactor(path, offset, |programs, target| programs.rename(target, name))?;
        Ok(renamed.files.iter().map(|file| (identity(&file.path), Edit::all(&file.edits))).collect())
    }

    /// Loads each program that has the declaration of the name at `offset`.
    fn refactor<T>(
        &mut self,
        path: &str,
        offset: usize,
        work: impl FnOnce(&mut bpvm_refactor::Workspace, Target) -> Result<T, Refusal>,
    ) -> Result<T, String> {
        self.project(path)?;
        let found = self.reach(path, offset).zip(self.use_at(path, offset));
        let (reach, (index, _)) = found.ok_or("there is no name here that can be renamed")?;
        let mut names = index.files.iter().map(|file| &file.path);
        let name = names.find(|name| identity(name) == path).map_or(path, String::as_str);
        let done = Program::refactor(&reach.programs, &mut self.files, |programs| {
            let target = programs.at(name, offset)?;
            work(programs, target)
        });
        done.map_err(|Refusal { message, mistakes }| match mistakes.iter().flat_map(|all| all.iter()).next() {
            Some(first) => format!("{message}: {}", first.message),
            None => message,
        })
    }
}
