//! Keeps the reloads of `--watch` from dropping data that `--save` would then write over. Never touches a file.
//!
//! A reload that loses nothing always goes ahead. One that loses data goes ahead only if this run's own edits added
//! that data, so that the user can undo a mistaken edit.

use bpvm_vm::internal::ReloadHistory;
use bpvm_vm::{Change, Error, Program, Restore, Settings, World};

pub struct ReloadGuard {
    /// The world as the run began, and the program that it had.
    first_save: Vec<u8>,
    first_program: Program,
    settings: Settings,
    /// The programs that have been reloaded since.
    edits: Vec<Program>,
    left_out: ReloadHistory,
}

impl ReloadGuard {
    pub fn new(world: &World, settings: Settings) -> Self {
        let first_save = world.save();
        let first_program = world.program().clone();
        Self { first_save, first_program, settings, edits: Vec::new(), left_out: ReloadHistory::default() }
    }

    /// Like [`World::reload`], but it may refuse with [`Error::WouldLose`].
    pub fn reload(&mut self, world: &mut World, program: &Program) -> Result<Vec<Change>, Error> {
        let mut left_out = std::mem::take(&mut self.left_out);
        let outcome = world.reload_undoably(program, &mut left_out, |world, losses| {
            // If a check itself fails, for example by running out of memory, the reload is refused.
            self.were_added_by_edits(world, losses) == Ok(true) && self.keeps_first_save(program) == Ok(true)
        });
        self.left_out = left_out;
        if outcome.is_ok() {
            self.edits.push(program.clone());
        }
        outcome
    }

    /// Whether all of `losses` came from this run's edits, which means that the first program has no place for them
    /// either.
    fn were_added_by_edits(&self, world: &World, losses: &[Change]) -> Result<bool, Error> {
        let of_edits = world.losses_in(&self.first_program)?;
        Ok(losses.iter().all(|loss| of_edits.binary_search(loss).is_ok()))
    }

    /// Whether taking the first save through every edit, and then `program`, gives the same world as loading it
    /// straight into `program`. It does not if a variable was renamed with `was`, and is then renamed back without.
    fn keeps_first_save(&self, program: &Program) -> Result<bool, Error> {
        let loaded = self.restore(program)?.save();
        let mut edited = self.restore(&self.first_program)?;
        let mut left_out = ReloadHistory::default();
        for program in self.edits.iter().chain([program]) {
            edited.reload_undoably(program, &mut left_out, |_, _| true)?;
        }
        Ok(edited.save() == loaded)
    }

    fn restore(&self, program: &Program) -> Result<World, Error> {
        let mut options = Restore::default();
        options.settings = self.settings.clone();
        World::restore_with(program, &self.first_save, options).map(|(world, _)| world)
    }
}
