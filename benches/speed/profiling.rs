//! Measures what the profiler costs: each workload's time with `--profile`, as a ratio to its time without.

use std::process::Command;

use crate::workloads::{GAMEPLAY, KERNELS, Workload};
use crate::{Result, TIERS};

pub fn measure(runs: u32) -> Result<()> {
    println!("profiling: time with --profile over time without, best of {runs}");
    println!("{:<15}{}", "workload", TIERS.iter().map(|tier| format!("{tier:>9}")).collect::<String>());
    let workloads: Vec<_> = GAMEPLAY.workloads()?.into_iter().chain(KERNELS.workloads()?).collect();
    let mut products = vec![1.0; TIERS.len()];
    for workload in &workloads {
        let ratios = TIERS.iter().map(|tier| cost(workload, tier, runs)).collect::<Result<Vec<_>>>()?;
        for (product, ratio) in products.iter_mut().zip(&ratios) {
            *product *= ratio;
        }
        println!("{:<15}{}", workload.name, cells(ratios.into_iter()));
    }
    let means = products.iter().map(|product| product.powf(1.0 / workloads.len() as f64));
    println!("{:<15}{}", "geometric mean", cells(means));
    Ok(())
}

/// The two take turns, so that a busy spell slows both alike.
fn cost(workload: &Workload, tier: &str, runs: u32) -> Result<f64> {
    let (mut off, mut on) = (f64::INFINITY, f64::INFINITY);
    for _ in 0..runs {
        off = off.min(time(workload, &mut workload.command(tier))?);
        on = on.min(time(workload, workload.command(tier).arg("--profile"))?);
    }
    Ok(on / off)
}

fn time(workload: &Workload, command: &mut Command) -> Result<f64> {
    let start = clock();
    let output = command.output()?;
    let seconds = clock() - start;
    workload.check(&format!("{command:?}"), &String::from_utf8_lossy(&output.stdout))?;
    Ok(seconds)
}

/// The processor time of all the children that have ended, so the profiler's own thread counts.
#[cfg(target_os = "linux")]
fn clock() -> f64 {
    // SAFETY: `rusage` is plain integers, and `getrusage` writes only to the one that it is given.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::getrusage(libc::RUSAGE_CHILDREN, &raw mut usage);
        usage
    };
    [usage.ru_utime, usage.ru_stime].iter().map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6).sum()
}

#[cfg(not(target_os = "linux"))]
fn clock() -> f64 {
    static START: std::sync::LazyLock<std::time::Instant> = std::sync::LazyLock::new(std::time::Instant::now);
    START.elapsed().as_secs_f64()
}

fn cells(values: impl Iterator<Item = f64>) -> String {
    values.map(|value| format!("{value:>9.3}")).collect()
}
