//! Draws the workloads' speeds as an SVG chart: a row for each, and a mark for each contender on a logarithmic axis.

use std::fmt::Write;
use std::ops::RangeInclusive;

const TIER_COLOURS: [&str; 3] = ["#d1242f", "#8250df", "#bf3989"];
const PEER_COLOURS: [&str; 5] = ["#59636e", "#bf8700", "#0969da", "#1a7f37", "#3fc5c0"];
const LEFT: f64 = 110.0;
const AXIS: f64 = 700.0;
const TOP: f64 = 62.0;
const ROW: f64 = 26.0;

/// Each row has a speed for each tier and then each peer, as a multiple of the first peer's. Earlier ones are drawn on top.
pub fn draw(tiers: &[&str], peers: &[&str], rows: &[(&str, Vec<f64>)]) -> String {
    let colours: Vec<&str> = TIER_COLOURS.into_iter().cycle().take(tiers.len()).chain(PEER_COLOURS).collect();
    let baseline = peers[0];
    let contenders = [tiers, peers].concat();
    let powers = powers_around(rows.iter().flat_map(|(_, speeds)| speeds));
    let doubling = AXIS / f64::from(powers.end() - powers.start());
    let x = |speed: f64| LEFT + (speed.log2() - f64::from(*powers.start())) * doubling;
    let width = LEFT + AXIS + 30.0;
    let bottom = TOP + ROW * rows.len() as f64;
    let mut svg = String::new();
    let mut add = |element: String| _ = writeln!(svg, "{element}");
    let height = bottom + 30.0;
    add(format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif" font-size="13" fill="#1f2328">"##
    ));
    add(r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned());
    add(format!(
        r#"<text x="{LEFT}" y="22" font-weight="bold">Speed as a multiple of {baseline}; farther right is faster</text>"#
    ));
    for (index, (name, colour)) in contenders.iter().zip(&colours).enumerate() {
        let left = LEFT + 6.0 + index as f64 * 102.0;
        add(format!(
            r#"<circle cx="{left}" cy="42" r="5" fill="{colour}"/><text x="{}" y="46">{name}</text>"#,
            left + 10.0
        ));
    }
    for speed in powers.clone().map(|power| 2f64.powi(power)) {
        add(format!(r##"<path d="M{:.1} {TOP}V{bottom}" stroke="#d1d9e0"/>"##, x(speed)));
        add(format!(r#"<text x="{:.1}" y="{}" text-anchor="middle">{speed}×</text>"#, x(speed), bottom + 18.0));
    }
    for (index, (name, speeds)) in rows.iter().enumerate() {
        let y = TOP + ROW * (index as f64 + 0.5);
        add(format!(r#"<text x="{}" y="{}" text-anchor="end">{name}</text>"#, LEFT - 12.0, y + 4.0));
        for (&speed, colour) in speeds[..tiers.len()].iter().zip(&colours).rev() {
            add(format!(r#"<path d="M{:.1} {y}H{:.1}" stroke="{colour}" stroke-width="3"/>"#, x(1.0), x(speed)));
        }
        for (&speed, colour) in speeds.iter().zip(&colours).rev() {
            add(format!(r#"<circle cx="{:.1}" cy="{y}" r="5" fill="{colour}"/>"#, x(speed)));
        }
    }
    svg + "</svg>\n"
}

/// The powers of two that the axis runs over: enough for all the speeds, and at least from 1 to 2.
fn powers_around<'a>(speeds: impl Iterator<Item = &'a f64> + Clone) -> RangeInclusive<i32> {
    let slowest = speeds.clone().copied().fold(1.0, f64::min);
    let fastest = speeds.copied().fold(2.0, f64::max);
    slowest.log2().floor() as i32..=fastest.log2().ceil() as i32
}
