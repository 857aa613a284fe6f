//! Wakes each state machine that is new or has been edited, by starting its watchdog. No graph runs during a restore, so the
//! machine's own code puts it right in the next frame, even if nothing else would ever run on its object.

use foldhash::HashSet;

use super::restorer::Restorer;
use crate::bytecode::{ClassId, MACHINE_WATCHDOG, StatefulKind, WaitId};
use crate::error::Error;
use crate::save::image;

impl Restorer<'_> {
    /// The clock and the saved waits must have been restored first.
    pub fn wake_machines(&mut self) -> Result<(), Error> {
        let image = self.decoder.image;
        let nodes = image.classes.iter().flat_map(|class| &class.stateful);
        let outlines = nodes.filter_map(|node| match &node.kind {
            image::StatefulKind::Machine { outline } => Some(&**outline),
            _ => None,
        });
        let outlines: HashSet<&str> = outlines.collect();
        let watchdogs = (0..).zip(&image.classes).map(|(index, saved)| match self.class(index) {
            Some(class) => self.watchdogs(class, saved, &outlines),
            None => Vec::new(),
        });
        let watchdogs: Vec<_> = watchdogs.collect();
        if watchdogs.iter().all(Vec::is_empty) {
            return Ok(());
        }
        for saved in &image.objects {
            let object = saved.id.into();
            for &watchdog in &watchdogs[saved.class as usize] {
                if self.decoder.class_of(object).is_some() && !self.decoder.world.is_waiting(object, watchdog) {
                    // It is due now, so it comes before the waits that it may have to cancel.
                    self.decoder.world.start_delay(object, watchdog, image.counters.time)?;
                }
            }
        }
        Ok(())
    }

    /// The watchdogs of a class's machines, but for those that its saved instances had, with one of these outlines.
    fn watchdogs(&self, class: ClassId, saved: &image::Class, outlines: &HashSet<&str>) -> Vec<WaitId> {
        let code = &self.decoder.program.code;
        let had = |machine: &str| {
            saved.fields.iter().any(|field| matches!(field, image::Field::Variable { name, .. } if name == machine))
        };
        let mut watchdogs = Vec::new();
        for graph in code.ancestry(class) {
            for node in &code.classes[graph].stateful {
                if let StatefulKind::Machine { outline, .. } = &node.kind
                    && !(outlines.contains(&**outline) && had(&node.path))
                {
                    watchdogs.extend(self.decoder.resolver.delay(graph, &format!("{}/{MACHINE_WATCHDOG}", node.path)));
                }
            }
        }
        watchdogs
    }
}
