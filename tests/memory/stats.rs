//! Each byte is counted under its own kind and class.

use bpvm::{Stats, Usage, World};

use crate::{FRAME, call, programs};

fn kinds(stats: &Stats) -> [Usage; 6] {
    [stats.strings, stats.arrays, stats.sets_and_maps, stats.waits, stats.timers, stats.objects]
}

#[test]
fn each_kind_rises_alone_and_its_peak_stays() {
    for program in programs("hoard") {
        let mut world = World::new(&program);
        let actor = world.spawn(&mut (), "Hoarder").unwrap();
        let first = world.stats();
        for (kind, event) in ["Write", "List", "Index", "Nap", "Wind"].into_iter().enumerate() {
            let before = kinds(&world.stats());
            call(&mut world, actor, event);
            let after = kinds(&world.stats());
            assert!(Iterator::eq((0..6).filter(|&kind| after[kind] != before[kind]), [kind]), "{event}: {after:?}");
        }
        let full = world.stats();
        assert_eq!(kinds(&full).map(|usage| usage.live).iter().sum::<usize>(), world.memory_used());
        assert!((4000..8000).contains(&full.arrays.live), "{full:?}");

        world.tick(&mut (), FRAME).unwrap();
        let last = world.stats();
        assert_eq!(kinds(&last).map(|usage| usage.live), kinds(&first).map(|usage| usage.live));
        assert_eq!(kinds(&last).map(|usage| usage.peak), kinds(&full).map(|usage| usage.peak));
        assert!(last.total.peak >= full.total.live && last.total.live == first.total.live, "{last:?}");
    }
}

#[test]
fn classes_add_up_to_the_objects_and_fall_when_collected() {
    for program in programs("hoard") {
        let mut world = World::new(&program);
        assert_eq!(world.stats().classes, []);
        let actor = world.spawn(&mut (), "Hoarder").unwrap();
        let census = |world: &World| {
            let stats = world.stats();
            assert_eq!(stats.classes.iter().map(|class| class.bytes.live).sum::<usize>(), stats.objects.live);
            let coins = stats.classes.iter().find(|class| class.name == "Coin").unwrap().instances;
            (coins.live, coins.peak, stats.collections)
        };
        call(&mut world, actor, "Mint");
        call(&mut world, actor, "Spend");
        assert_eq!(census(&world), (100, 100, 0));
        world.tick(&mut (), FRAME).unwrap();
        assert_eq!(census(&world), (0, 100, 1));
    }
}
