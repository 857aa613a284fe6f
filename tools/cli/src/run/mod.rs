//! `bpvm run`: spawns one actor in a new world, or loads a saved one, and ticks.

mod flags;
mod frame_loop;
mod graphs;
mod interrupt;
mod language;
mod observing;
mod pace;
mod printer;
mod profile;
mod record;
mod reload_guard;
mod saving;
mod session;
mod stats;

pub use self::flags::Run;
use self::session::Session;
use crate::console::Console;
use crate::refusal::Refusal;
use crate::stopping;

impl Run {
    pub fn execute(mut self, console: &Console) -> Result<(), Refusal> {
        self.externs = self.externs.for_file(&self.file)?;
        console.end_with_the_reader();
        for path in
            [&self.saving.save, &self.observing.record.path, &self.profiling.profile_trace].into_iter().flatten()
        {
            stopping::add_pending_file(path);
        }
        if self.pace.is_real_time() || stopping::has_pending_files() {
            interrupt::catch()?;
        }
        self.text.read(&self.file, self.externs.confine.is_some(), console)?;
        let mut session = Session::open(&self, console)?;
        interrupt::defer();
        if let Err(error) = session.begin().and_then(|()| frame_loop::play(&self.pace, &mut session, console)) {
            session.printer.failure(&error);
        }
        session.end();
        Ok(())
    }
}
