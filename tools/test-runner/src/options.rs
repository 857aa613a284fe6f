//! What a caller can choose about a run of tests.

use bpvm_vm::Settings;

/// How tests are run. The defaults are those of `bpvm test`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TestOptions {
    /// The seed and limits of each test's world.
    pub settings: Settings,
    /// The most simulated seconds that a test runs for. It is an hour by default.
    pub seconds: f64,
    /// Frames for each simulated second. It is 60 by default.
    pub fps: f64,
    /// If there are any, only the tests whose names hold one of these run.
    pub filters: Vec<String>,
    /// Whether `bpvm test` is the caller. It has no host that could wake an idle world, and its limit is a flag.
    #[doc(hidden)]
    pub is_command: bool,
}

impl Default for TestOptions {
    fn default() -> Self {
        Self { settings: Settings::default(), seconds: 3600.0, fps: 60.0, filters: Vec::new(), is_command: false }
    }
}

impl TestOptions {
    pub(crate) fn selects(&self, test: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| test.contains(filter))
    }

    /// The most frames that a test runs for.
    pub(crate) fn max_frames(&self) -> Result<u64, String> {
        let Self { seconds, fps, .. } = *self;
        if !(fps > 0.0 && fps.is_finite()) {
            return Err(format!("error: `TestOptions::fps` must be a finite number above 0, not {fps}"));
        }
        if !(seconds >= 0.0 && seconds.is_finite()) {
            return Err(format!("error: `TestOptions::seconds` must be a finite number, 0 or more, not {seconds}"));
        }
        Ok(frames_in(seconds, fps))
    }
}

/// Rounds as a wait does, so a limit of 2 seconds includes the frame in which a `Delay` of 2 ends.
pub fn frames_in(seconds: f64, fps: f64) -> u64 {
    /// A world keeps deadlines to this many seconds.
    const RESOLUTION: f64 = 1e-6;

    ((seconds - RESOLUTION) * fps).ceil() as u64
}
