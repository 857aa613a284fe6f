//! The workload `crowd` in plain Rust.

use super::MODULUS;

const DELTA: f64 = 1.0 / 64.0;

type Vector = [f64; 3];

struct Agent {
    id: i32,
    life: i32,
    position: Vector,
    velocity: Vector,
    /// Which of its kind's three states it is in.
    state: u8,
    kind: Kind,
}

enum Kind {
    Follower { energy: f64, loads: Vec<f64> },
    Guard { patience: i32, posts: Vec<Vector> },
    Scout { clock: f64 },
}

pub fn run(size: i32, frames: usize) -> i32 {
    let mut agents: Vec<Agent> = (1..=size).map(|id| Agent::new(id, id * 37 % 200 + 1)).collect();
    let (mut leader, mut velocity, mut made, mut sum) = ([10.0, 0.0, 2.0], [0.0, 12.0, 0.0], size, 0);
    for _ in 0..frames {
        velocity = moved(velocity, leader, -DELTA);
        leader = moved(leader, velocity, DELTA);
        agents.retain_mut(|agent| {
            agent.decide(leader, &mut sum);
            agent.position = moved(agent.position, agent.velocity, DELTA);
            agent.life -= 1;
            agent.life > 0
        });
        while agents.len() < size as usize {
            made += 1;
            agents.push(Agent::new(made, 200));
        }
    }
    agents.iter().fold(sum, |sum, agent| (sum * 31 + (squared(agent.position).sqrt() * 1000.0) as i32) % MODULUS)
}

impl Agent {
    fn new(id: i32, life: i32) -> Self {
        let position = [id * 17 % 61 - 30, id * 29 % 53 - 26, id % 5].map(f64::from);
        let post = |i: i32| moved(position, [i * 4 - 6, (id + i) % 3 * 5 - 5, 0].map(f64::from), 1.0);
        let kind = match id % 3 {
            0 => Kind::Follower {
                energy: f64::from(id % 11) * 0.1,
                loads: (1..=id % 5).map(|i| f64::from(i) * 0.125).collect(),
            },
            1 => Kind::Guard { patience: id % 32, posts: (0..=id % 4).map(post).collect() },
            _ => Kind::Scout { clock: 0.0 },
        };
        Self { id, life, position, velocity: [0.0; 3], state: 0, kind }
    }

    fn decide(&mut self, leader: Vector, sum: &mut i32) {
        let Self { id, life, position, ref mut velocity, ref mut state, ref mut kind } = *self;
        match kind {
            Kind::Follower { energy, loads } => {
                let (burden, offset) =
                    (loads.iter().fold(1.0, |burden, load| burden + load), moved(leader, position, -1.0));
                if *state == 0 {
                    *energy += 3.0 * DELTA;
                    *state = u8::from(*energy >= 1.0);
                    return;
                }
                let is_seeking = *state == 1;
                *velocity = steer(offset, if is_seeking { 24.0 } else { -16.0 } / burden);
                *energy -= if is_seeking { burden * DELTA } else { 0.0 };
                if if is_seeking { *energy <= 0.0 } else { squared(offset) > 225.0 } {
                    (*state, *velocity) = (0, [0.0; 3]);
                } else if squared(offset) < 100.0 {
                    *state = 2;
                }
            }
            Kind::Guard { patience, posts } => {
                let gaps = posts.iter().map(|&post| (squared(moved(post, leader, -1.0)), post));
                let (nearest, best) = gaps.fold((1e9, position), |best, gap| if gap.0 < best.0 { gap } else { best });
                *patience -= 1;
                match *state {
                    0 if *patience <= 0 => (*state, *patience) = (1, 10 + id % 47),
                    0 => {}
                    1 => (*velocity, *state) = (steer(moved(best, position, -1.0), 6.0), 1 + u8::from(*patience <= 0)),
                    _ => {
                        *sum = (*sum * 31 + id + nearest as i32) % MODULUS;
                        (*velocity, *state, *patience) = ([0.0; 3], 0, 12 + id % 23);
                    }
                }
            }
            Kind::Scout { clock } => {
                let probe = (1..=life % 4 + 1).fold(position, |probe, i| moved(probe, *velocity, 0.125 / f64::from(i)));
                let offset = moved(leader, probe, -1.0);
                let [x, y, z] = steer(offset, [-20.0, 15.0, 25.0][usize::from(*state)]);
                *velocity = if *state == 1 { [-y, x, z] } else { [x, y, z] };
                *clock -= DELTA;
                match *state {
                    0 if squared(offset) > 900.0 => (*state, *clock) = (1, 0.1 + f64::from(id % 7) * 0.1),
                    1 if *clock <= 0.0 => *state = 2,
                    2 if squared(offset) < 324.0 => *state = 0,
                    _ => {}
                }
            }
        }
    }
}

fn moved(from: Vector, by: Vector, times: f64) -> Vector {
    std::array::from_fn(|axis| from[axis] + by[axis] * times)
}

fn squared([x, y, z]: Vector) -> f64 {
    x * x + y * y + z * z
}

fn steer(offset: Vector, speed: f64) -> Vector {
    let scale = speed / (squared(offset).sqrt() + 1.0);
    offset.map(|axis| axis * scale)
}
