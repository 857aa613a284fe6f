//! A world's clocks, and the pause and dilation that drive them. The host gives the length of each frame.

/// The least and the greatest dilation of a world, which are Unreal's.
const MIN_DILATION: f64 = 0.0001;
const MAX_DILATION: f64 = 20.0;

/// The time of the latest frame. All of it is fixed within a frame.
#[derive(Clone, Copy, Default)]
pub struct Clock {
    pub frame: u64,
    /// Game time: dilated, and stopped by a pause.
    pub time: f64,
    /// The dilated length of this frame, even if it is paused.
    pub delta: f64,
    /// Neither dilated nor stopped.
    pub real_time: f64,
    /// The length that the host gave this frame.
    pub real_delta: f64,
    /// Dilated, but not stopped.
    pub unpaused_time: f64,
    /// Stopped, but not dilated.
    pub audio_time: f64,
}

impl Clock {
    /// The clock of the next frame, which lasts `seconds` of real time.
    #[inline]
    pub fn advanced(self, seconds: f64, speed: Speed) -> Self {
        let delta = seconds * speed.dilation;
        let unless_paused = |seconds| if speed.is_paused { 0.0 } else { seconds };
        Self {
            frame: self.frame + 1,
            time: self.time + unless_paused(delta),
            delta,
            real_time: self.real_time + seconds,
            real_delta: seconds,
            unpaused_time: self.unpaused_time + delta,
            audio_time: self.audio_time + unless_paused(seconds),
        }
    }

    #[inline]
    pub fn is_finite(self) -> bool {
        [self.time, self.real_time, self.unpaused_time, self.audio_time].into_iter().all(f64::is_finite)
    }
}

/// How game time will pass, from the next frame on.
#[derive(Clone, Copy)]
pub struct Speed {
    pub is_paused: bool,
    dilation: f64,
}

impl Default for Speed {
    fn default() -> Self {
        Self { is_paused: false, dilation: 1.0 }
    }
}

impl Speed {
    pub fn dilation(self) -> f64 {
        self.dilation
    }

    /// Sets the nearest dilation that a world may have. Not-a-number counts as the least.
    pub fn set_dilation(&mut self, dilation: f64) {
        self.dilation = if dilation > MIN_DILATION { dilation.min(MAX_DILATION) } else { MIN_DILATION };
    }
}
