//! Recreates the saved objects, each with its old handle and numbers. Their fields are still at their defaults.

use super::restorer::Restorer;
use crate::bytecode::ClassId;
use crate::error::Error;
use crate::save::image;
use crate::world::{Handle, Instances};

impl Restorer<'_> {
    pub fn objects(&mut self) -> Result<(), Error> {
        let program = self.decoder.program;
        let image = self.decoder.image;
        let classes: Vec<_> = (0..image.classes.len()).map(|saved| self.class(saved as u32)).collect();
        let state = &mut *self.decoder.world.state;
        let mut vacant = Vec::new();
        let mut counts = vec![0; classes.len()];
        state.objects.instances = Instances::closed(image.objects.len() + image.vacant.len());
        for object in &image.objects {
            let handle = Handle::from(object.id);
            counts[object.class as usize] += 1;
            let Some(class) = classes[object.class as usize] else {
                // The next generation, so that saved handles to the dropped object read as dead.
                vacant.push(Instances::successor(handle));
                continue;
            };
            state.objects.instances.offer(handle);
            state.objects.set_next_serial(object.serial);
            state.objects.set_next_number(class, object.number);
            if object.life == image::Life::Deferred && program.layout.classes[class].is_actor {
                state.create_deferred(program, class)?;
            } else {
                state.create(program, class)?;
            }
            state.set_tick_enabled(program, handle, object.tick_enabled);
            if object.roots > 0 {
                state.roots.insert(handle, object.roots as usize);
            }
            if image.pinned == Some(object.id) {
                state.pinned = Some(handle);
            }
            if object.life == image::Life::Dead {
                state.kill(program, handle);
            }
        }
        vacant.extend(image.vacant.iter().copied().map(Handle::from));
        state.objects.instances.set_vacant(vacant);
        for ((saved, class), count) in image.classes.iter().zip(classes).zip(counts) {
            self.finish_class(saved, class, count);
        }
        Ok(())
    }

    /// Restores a class's counter, and logs what has become of its `count` saved objects.
    fn finish_class(&mut self, saved: &image::Class, class: Option<ClassId>, count: usize) {
        let Some(class) = class else {
            match count {
                0 => {}
                1 => self.log.note(&saved.name, "its one object is dropped, because the class is gone", true),
                _ => {
                    self.log.note(&saved.name, &format!("{count} objects are dropped, because the class is gone"), true)
                }
            }
            return;
        };
        if count > 0 && saved.is_actor == Some(true) && !self.decoder.program.layout.classes[class].is_actor {
            let message = "its actors become objects, which are collected unless something holds them";
            self.log.note(&saved.name, message, true);
        }
        let objects = &mut self.decoder.world.state.objects;
        objects.set_next_number(class, saved.made.max(objects.next_number(class)));
    }
}
