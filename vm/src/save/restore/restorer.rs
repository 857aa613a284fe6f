//! The state that the stages of a restore share.

use foldhash::HashSet;

use super::log::RestoreLog;
use crate::bytecode::{ClassId, FieldId};
use crate::error::Error;
use crate::save::decode::Decoder;
use crate::save::image::Image;
use crate::save::options::{RestoreOptions, SnapshotExtras};
use crate::save::slots::WorldBuilder;
use crate::save::stream::Stream;

/// One pass over one image.
pub struct Restorer<'a> {
    pub decoder: Decoder<'a>,
    /// What is left of [`Image::values`].
    pub values: Stream<'a>,
    /// Whether variables may take their present defaults.
    pub has_defaults: bool,
    /// If the image is an [earlier](RestoreOptions::earlier) one: the only fields that take their values from it.
    pub backfilled: Option<HashSet<(ClassId, FieldId)>>,
    pub log: RestoreLog,
}

impl<'a> Restorer<'a> {
    pub fn new(
        world: WorldBuilder<'a>,
        image: &'a Image<'a>,
        extras: &'a SnapshotExtras,
        options: RestoreOptions<'a>,
    ) -> Result<Self, Error> {
        Ok(Self {
            decoder: Decoder::new(world, image, extras, options)?,
            values: Stream(&image.values),
            has_defaults: !options.lacks_constants,
            backfilled: None,
            log: RestoreLog::default(),
        })
    }

    /// The present class of a saved object. One that has become an interface can have no instances, so it counts as gone.
    pub fn class(&self, saved: u32) -> Option<ClassId> {
        self.decoder.resolver.class(saved).filter(|&class| !self.decoder.program.code.classes[class].is_interface)
    }

    /// Moves the decoder's losses into the log. `place` is called only if there are any.
    #[inline]
    pub fn report_losses(&mut self, place: impl FnOnce(&Self) -> String) {
        if !self.decoder.losses.is_empty() {
            let place = place(self);
            for loss in std::mem::take(&mut self.decoder.losses) {
                self.log.note(&place, &loss, true);
            }
        }
    }
}
