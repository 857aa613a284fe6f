//! Each workload in plain Rust, as a programmer would write it: the ceiling for any script.

mod crowd;

use std::collections::HashMap;
use std::hint::black_box;

const MODULUS: i32 = 1_000_003;

/// Runs a workload, and gives its checksum. Sizes are hidden from the optimiser, which could otherwise run some itself.
pub fn run(name: &str) -> Option<i32> {
    Some(match name {
        "churn" => churn(black_box(1_200_000)),
        "crowd" => crowd::run(black_box(10_000), black_box(120)),
        "delays" => delays(black_box(10_000), black_box(1280)),
        "dispatch" => dispatch(black_box(1_500_000)),
        "fib" => fib(black_box(35)),
        "loop" => nested_loops(black_box(6000)),
        "mandelbrot" => mandelbrot(black_box(600)),
        "maps" => maps(black_box(20_000), black_box(120)),
        "sieve" => sieve(black_box(100_000), black_box(200)),
        "sort" => sort(black_box(50_000), black_box(24)),
        "strings" => strings(black_box(1_500_000)),
        "tick" => tick(black_box(10_000), black_box(600)),
        _ => return None,
    })
}

fn keys() -> impl Iterator<Item = i32> {
    std::iter::successors(Some(1), |key| Some((key * 1021 + 24631) % 1_048_573)).skip(1)
}

fn churn(size: i32) -> i32 {
    type Item = (i32, Vec<i32>);
    let mut ring: Vec<Option<Box<Item>>> = vec![None; 1000];
    (1..=size).fold(0, |sum, id| {
        let old = ring[id as usize % 1000].replace(Box::new((id, vec![id, id + 1, id + 2, id + 3])));
        old.map_or(sum, |old| (sum + old.0 + old.1[1] + old.1.len() as i32) % MODULUS)
    })
}

fn delays(size: usize, frames: usize) -> i32 {
    let (mut wheel, mut counts) = (vec![Vec::new(); 64], vec![0; size + 1]);
    (1..=size).for_each(|actor| wheel[actor % 16 + 1].push(actor));
    for frame in 1..=frames {
        let mut due = std::mem::take(&mut wheel[frame % 64]);
        for actor in due.drain(..) {
            counts[actor] += 1;
            wheel[(frame + actor % 16 + 1) % 64].push(actor);
        }
        wheel[frame % 64] = due;
    }
    counts.iter().sum()
}

fn dispatch(size: i32) -> i32 {
    let listener = |id: i32| -> Box<dyn FnMut(i32) -> i32> {
        let mut total = 0;
        Box::new(move |amount| {
            total = (total + amount + id) % MODULUS;
            total
        })
    };
    let mut listeners: Vec<_> = black_box((1..=8).map(listener).collect());
    (1..=size).fold(0, |_, amount| listeners.iter_mut().map(|listener| listener(amount)).sum())
}

fn fib(n: i32) -> i32 {
    if n < 2 { n } else { fib(n - 1) + fib(n - 2) }
}

fn nested_loops(size: i32) -> i32 {
    (1..=size).fold(0, |sum, i| (1..=size).fold(sum, |sum, j| sum + if (i + j) % 3 == 0 { j } else { 1 }) % MODULUS)
}

fn mandelbrot(size: i32) -> i32 {
    let step = 2.0 / f64::from(size);
    let rounds = |cr: f64, ci: f64| {
        let orbit =
            std::iter::successors(Some((0.0, 0.0)), |&(zr, zi)| Some((zr * zr - zi * zi + cr, (zr + zr) * zi + ci)));
        orbit.take(100).take_while(|(zr, zi)| zr * zr + zi * zi <= 4.0).count() as i32
    };
    let row = |y: i32| (0..size).map(|x| rounds(f64::from(x) * step - 1.5, f64::from(y) * step - 1.0)).sum::<i32>();
    (0..size).map(row).sum()
}

fn maps(size: usize, rounds: usize) -> i32 {
    (0..rounds).fold(0, |sum, _| {
        let mut map = HashMap::new();
        for (key, value) in keys().take(size).zip(1..) {
            map.insert(key, value);
        }
        let sum = keys().take(2 * size).filter_map(|key| map.get(&key)).fold(sum, |sum, value| (sum + value) % MODULUS);
        sum + keys().take(size).filter(|key| map.remove(key).is_some()).count() as i32
    })
}

fn sieve(size: usize, rounds: usize) -> i32 {
    let (mut flags, mut count) = (vec![false; size + 1], 0);
    for _ in 0..rounds {
        flags.fill(true);
        for number in 2..=size {
            if flags[number] {
                count += 1;
                (number * 2..=size).step_by(number).for_each(|multiple| flags[multiple] = false);
            }
        }
    }
    count
}

fn sort(size: usize, rounds: usize) -> i32 {
    fn quicksort(items: &mut [i32], mut first: isize, last: isize) {
        while first < last {
            let (pivot, mut left, mut right) = (items[first as usize], first, last);
            while left <= right {
                while items[left as usize] < pivot {
                    left += 1;
                }
                while items[right as usize] > pivot {
                    right -= 1;
                }
                if left <= right {
                    items.swap(left as usize, right as usize);
                    (left, right) = (left + 1, right - 1);
                }
            }
            quicksort(items, first, right);
            first = left;
        }
    }
    let mut keys = keys();
    (0..rounds).fold(0, |sum, _| {
        let mut items: Vec<i32> = keys.by_ref().take(size).collect();
        quicksort(&mut items, 0, size as isize - 1);
        items.iter().fold(sum, |sum, item| (sum * 31 + item) % MODULUS)
    })
}

fn strings(size: i32) -> i32 {
    (1..=size).map(|number| black_box(format!("Actor_{number}:{}", number % 100)).len() as i32).sum()
}

fn tick(size: i32, frames: usize) -> i32 {
    let ball = |i: i32| {
        ([0.0, 0.0, 1.0 + f64::from(i * 37 % 101) * 0.125], [f64::from(i % 7) * 0.25, f64::from(i % 5) * 0.5, 0.0], 0)
    };
    let mut balls: Vec<([f64; 3], [f64; 3], i32)> = (1..=size).map(ball).collect();
    for _ in 0..frames {
        let delta = black_box(1.0 / 64.0);
        for (position, velocity, bounces) in &mut balls {
            velocity[2] -= 9.8 * delta;
            position.iter_mut().zip(*velocity).for_each(|(position, velocity)| *position += velocity * delta);
            if position[2] < 0.0 {
                (position[2], velocity[2], *bounces) = (-position[2], velocity[2] * -0.9, *bounces + 1);
            }
        }
    }
    balls.iter().map(|([x, y, z], _, bounces)| bounces + (x + y + z).floor() as i32).sum()
}
