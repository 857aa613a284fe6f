//! Restores the accounts of mods, and reports those that the program lacks.

use super::restorer::Restorer;
use crate::world::Handle;

impl Restorer<'_> {
    /// The objects must have been restored.
    pub(super) fn mods(&mut self) {
        let modding = &self.decoder.program.code.modding;
        let state = &mut *self.decoder.world.state;
        for saved in &self.decoder.image.mods {
            let Some(id) = modding.named(&saved.name) else {
                self.log.note(&saved.name, "the mod is not loaded, so all of it is dropped", true);
                continue;
            };
            let account = &mut state.mods.accounts[id];
            account.is_stopped = saved.is_stopped;
            account.constructed = saved.constructed as usize;
            account.made.extend(saved.objects.iter().map(|&object| Handle::from(object)));
        }
    }
}
