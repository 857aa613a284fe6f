//! Edits a graph one frame after its `Main` has begun to play, in each way that a host can bring that about.

use bpvm::Error;

use crate::saving::{Stage, compile, edited, listed, options};
use crate::support::tiers::TIERS;

/// Checks what is listed and what the next two seconds print, after a reload and after a restore into another tier.
#[track_caller]
pub fn assert_edit(graph: &str, edits: &[(&str, &str)], changes: &[&str], lines: &[&str]) {
    let text = edited(graph, edits);
    let programs = TIERS.map(|tier| compile(&text, tier));
    for ((tier, same), other) in TIERS.into_iter().zip(&programs).zip(programs.iter().rev()) {
        let (mut reloaded, _) = Stage::with_main(graph, tier);
        reloaded.run(1);
        let save = reloaded.world.save();
        let found = reloaded.world.reload(same).unwrap();
        assert_eq!(listed(&found), changes);

        let (mut restored, found_too) = Stage::open(other, &save, options(true)).unwrap();
        assert_eq!(listed(&found_too), listed(&found));
        match Stage::open(other, &save, options(false)) {
            Ok(_) => assert!(found.iter().all(|change| !change.is_loss)),
            Err(Error::WouldLose(losses)) => assert!(losses.iter().any(|change| change.is_loss)),
            Err(other) => panic!("{other}"),
        }

        // Nothing is renamed, or lost, a second time.
        assert_eq!(listed(&reloaded.world.reload(same).unwrap()), [""; 0]);
        assert!(reloaded.world.save() == restored.world.save());
        assert_eq!(reloaded.run(8), lines);
        assert_eq!(restored.run(8), lines);
    }
}
