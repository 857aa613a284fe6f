//! The budget of a whole frame.

use bpvm::{Object, Output, Program, Restore, Value, World};

use crate::runaway::{FRAME, settings, start, tick};
use crate::support::tiers::TIERS;

fn programs() -> [Program; TIERS.len()] {
    crate::runaway::programs(include_str!("frames.ron"))
}

fn overrun(steps: u64) -> [String; 1] {
    let outcome = "the rest of its work goes first in the next";
    [format!("runaway frame: more than {steps} steps in one frame; {outcome}")]
}

fn spawn(world: &mut World, class: &str, count: usize, variables: &[(&str, Value)]) -> Vec<Object> {
    (0..count).map(|_| world.spawn_with(&mut (), class, variables).unwrap()).collect()
}

fn numbers(world: &World, actors: &[Object], name: &str) -> Vec<i32> {
    actors.iter().map(|&actor| world.get(actor, name).unwrap()).collect()
}

#[test]
fn the_ticks_after_the_one_that_passes_it_go_first_in_the_next_frame() {
    for program in programs() {
        for (budget, each_frame) in [(1000, 300), (300, 300), (299, 300), (100, 101)] {
            let (mut world, _) = start(&program, |settings| settings.max_frame_steps = budget);
            let actors = spawn(&mut world, "Ticker", 300, &[]);
            for frame in 1..=7 {
                assert_eq!(tick(&mut world), overrun(budget)[..usize::from(budget < 300)]);
                let ticks = frame * each_frame;
                let expected: Vec<i32> = (0..300).map(|index| ticks / 300 + i32::from(index < ticks % 300)).collect();
                assert_eq!(numbers(&world, &actors, "Count"), expected);
            }
        }
    }
}

#[test]
fn no_runaway_tick_wait_or_timer_stops_the_others_and_a_save_changes_nothing() {
    let hogs: [&[&str]; 5] = [
        &["TickHog"],
        &["WaitHog"],
        &["TimerHog"],
        &["Breeder"],
        &["TimerHog", "WaitHog", "TickHog", "WaitHog", "TimerHog"],
    ];
    for program in programs() {
        for hogs in hogs {
            let play = |saves: bool| {
                let (mut world, _) = start(&program, |settings| settings.max_frame_steps = 300);
                let mut others = spawn(&mut world, "Bystander", 1, &[]);
                for hog in hogs {
                    spawn(&mut world, hog, 1, &[]);
                }
                others.extend(spawn(&mut world, "Bystander", 1, &[]));
                for _ in 0..30 {
                    tick(&mut world);
                    if saves {
                        let mut options = Restore::default();
                        options.settings = settings(|settings| settings.max_frame_steps = 300);
                        world = World::restore_with(&program, &world.save(), options).unwrap().0;
                    }
                }
                (["Ticks", "Waits", "Timers"].map(|name| numbers(&world, &others, name)), world.state_hash())
            };
            let (counts, hash) = play(false);
            // One hog costs the others a frame or two in all. Five share the frames, and a storm of spawns takes most.
            let least = match hogs {
                ["Breeder"] => 3,
                [_] => 28,
                _ => 5,
            };
            assert!(counts.iter().flatten().all(|count| (least..=30).contains(count)), "{hogs:?}: {counts:?}");
            assert_eq!(play(true), (counts, hash), "{hogs:?}");
        }
    }
}

#[test]
fn the_fault_names_the_entry_that_passed_it() {
    for program in programs() {
        let (mut world, _) = start(&program, |settings| settings.max_frame_steps = 1);
        spawn(&mut world, "Ticker", 3, &[]);
        world.tick(&mut (), FRAME).unwrap();
        let [Output::Fault(report)] = &world.take_output()[..] else { panic!("there is one fault") };
        assert_eq!(report.stack[0].graph, "Ticker.graph");
    }
}

#[test]
fn a_tick_runs_whole_or_not_at_all_even_in_lanes() {
    for program in programs() {
        let (mut world, _) = start(&program, |settings| settings.max_frame_steps = 5000);
        let actors = spawn(&mut world, "Looper", 300, &[("Rounds", 100.into())]);
        assert_eq!(tick(&mut world), overrun(5000));
        let counts = numbers(&world, &actors, "Count");
        let ticked = counts.iter().take_while(|&&count| count == 1).count();
        assert!((1..=51).contains(&ticked) && counts[ticked..].iter().all(|&count| count == 0), "{counts:?}");
        assert_eq!(numbers(&world, &actors, "Done"), counts.iter().map(|count| count * 100).collect::<Vec<_>>());
    }
}

#[test]
fn an_entry_that_no_frame_could_hold_is_cut_short_with_the_one_fault() {
    for program in programs() {
        let (mut world, main) = start(&program, |settings| settings.max_frame_steps = 5000);
        let actors = spawn(&mut world, "Looper", 40, &[("Rounds", 1_000_000.into())]);
        assert_eq!(tick(&mut world), overrun(5000));
        assert_eq!(numbers(&world, &actors, "Count").iter().sum::<i32>(), 1);
        assert!(world.get::<i32>(actors[0], "Done").unwrap() <= 10_000);

        // Between frames, an entry has its own limit again.
        crate::runaway::call(&mut world, actors[1], "Tick", &[0.0.into()]).unwrap();
        assert_eq!(world.get::<i32>(actors[1], "Done"), Ok(1_000_000));
        assert!(world.is_alive(main));
    }
}

#[test]
fn waits_and_timers_stay_due_and_keep_their_order_through_saves() {
    for program in programs() {
        for (class, saves) in [("Sleeper", false), ("Sleeper", true), ("Alarm", false), ("Alarm", true)] {
            let (mut world, main) = start(&program, |settings| settings.max_frame_steps = 50);
            for id in 0..200 {
                spawn(&mut world, class, 1, &[("Id", id.into()), ("Log", main.into())]);
            }
            let mut frames = 0;
            while !world.is_idle() {
                let faults = tick(&mut world);
                assert!(faults == overrun(50) || world.is_idle());
                if saves {
                    let mut options = Restore::default();
                    options.settings = settings(|settings| settings.max_frame_steps = 50);
                    world = World::restore_with(&program, &world.save(), options).unwrap().0;
                }
                frames += 1;
            }
            assert_eq!(world.get::<Vec<i32>>(main, "Order").unwrap(), (0..200).rev().collect::<Vec<_>>());
            assert!((4..=5).contains(&frames), "{frames}");
        }
    }
}

#[test]
fn looping_timers_that_never_catch_up_take_turns() {
    for program in programs() {
        let (mut world, _) = start(&program, |settings| settings.max_frame_steps = 9);
        let actors = spawn(&mut world, "Buzzer", 100, &[]);
        (0..200).for_each(|_| assert_eq!(tick(&mut world), overrun(9)));
        assert_eq!(numbers(&world, &actors, "Count"), [20; 100]);
    }
}

#[test]
fn a_looping_timer_makes_up_for_a_thousand_firings_at_most() {
    for program in programs() {
        for (starved, fired) in [(30, 516..=517), (300, 1016..=1019)] {
            let (mut world, _) = start(&program, |settings| settings.max_frame_steps = 2000);
            let buzzer = spawn(&mut world, "Buzzer", 1, &[])[0];
            // Each takes a whole frame, and the timer's turn comes after all of them.
            spawn(&mut world, "Blocker", starved, &[]);
            (0..starved).for_each(|_| assert_eq!(tick(&mut world), overrun(2000)));
            assert!(tick(&mut world).is_empty());
            let count = world.get::<i32>(buzzer, "Count").unwrap();
            assert!(fired.contains(&count), "{count}");
        }
    }
}

#[test]
fn a_storm_of_spawns_grows_by_no_more_than_the_budget_allows() {
    for program in programs() {
        let (mut world, _) = start(&program, |settings| settings.max_frame_steps = 500);
        spawn(&mut world, "Breeder", 1, &[]);
        let faults: Vec<usize> = (0..20).map(|_| tick(&mut world).len()).collect();
        assert_eq!(faults[..3], [0, 0, 1]);
        assert!(faults[3..].iter().all(|&count| count == 1));
        assert!(world.stats().classes.iter().all(|class| class.instances.live < 20 * 600));
    }
}
