//! However long a world runs, the process holds no more for it.

use bpvm::World;

use crate::counting::held;
use crate::{FRAME, programs};

/// An unoptimised build takes too long for all of them.
const FRAMES: usize = if crate::IS_OPTIMISED { 1_000_000 } else { 100_000 };
const PARTS: usize = 10;

/// Calls `interrupt` every 1,000 frames, and checks that the later parts of the run hold no more than the first ones.
fn assert_flat(interrupt: impl Fn(&mut World, usize)) {
    for program in programs("soak") {
        let mut world = World::new(&program);
        let hive = world.spawn(&mut (), "Hive").unwrap();
        let (before, mut peaks) = (held(), [0; PARTS]);
        for frame in 0..FRAMES {
            world.tick(&mut (), FRAME).unwrap();
            if frame % 1000 == 999 {
                interrupt(&mut world, frame / 1000);
            }
            let peak = &mut peaks[frame * PARTS / FRAMES];
            *peak = (held() - before).max(*peak);
        }
        assert_eq!(world.take_output(), []);
        assert_eq!(world.get::<i32>(hive, "Born"), Ok(FRAMES as i32 / 4));
        assert!(world.stats().collections as usize > FRAMES / 2500);
        let [early, late] = [&peaks[..3], &peaks[3..]].map(|peaks| *peaks.iter().max().unwrap());
        println!("most bytes held in each tenth: {peaks:?}");
        assert!(early > 0 && late <= early + early / 20, "{peaks:?}");
    }
}

#[test]
fn spawning_waiting_and_collecting() {
    assert_flat(|world, _| _ = world.save());
}

/// Each of these starts the world's tables afresh, which would hide a leak in them from this test alone.
#[test]
fn with_restores_reloads_and_rollbacks() {
    assert_flat(|world, round| match round % 3 {
        0 => *world = World::restore(world.program(), &world.save()).unwrap(),
        1 => assert_eq!(world.reload(&world.program().clone()), Ok(Vec::new())),
        _ => world.rollback(&world.snapshot()).unwrap(),
    });
}
