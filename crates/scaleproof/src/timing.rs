//! How long things take for one subject on one clock, and so how long a scenario waits for them.

use std::collections::BTreeMap;
use std::time::Duration;

use scaleproof_world::Pace;

use crate::profile::{Lag, Profile};
use crate::settings::{Settings, Timer};

/// What a busy machine may add to a subject's reaction on the wall clock.
const WALL_CLOCK_SLACK: Duration = Duration::from_secs(1);
/// How long a subject may go without a loop before a wait stops holding out for one.
const LONGEST_STALL: Duration = Duration::from_secs(30);
const DEFAULT_START_UP: Duration = Duration::from_secs(60);

/// Which clock a scenario runs on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ClockKind {
    /// Tokio's paused clock, at production settings.
    Paused,
    /// Real time, at the profile's compressed settings.
    Wall,
}

#[derive(Clone, Debug)]
pub(crate) struct Timing {
    pub clock: ClockKind,
    pub settings: Settings,
    compression: u32,
    floors: BTreeMap<Timer, Duration>,
    lags: BTreeMap<Lag, Duration>,
    slack: Duration,
}

impl Timing {
    pub fn new(profile: &Profile, clock: ClockKind) -> Self {
        let lags = profile.lags.iter().map(|(lag, span)| (*lag, span.0)).collect();
        let production = Self {
            clock,
            settings: Settings::default(),
            compression: 1,
            floors: BTreeMap::new(),
            lags,
            slack: Duration::ZERO,
        };
        match clock {
            ClockKind::Paused => production,
            ClockKind::Wall => Self {
                compression: profile.compression(),
                floors: profile.floors.iter().map(|(timer, span)| (*timer, span.0)).collect(),
                slack: WALL_CLOCK_SLACK,
                ..production
            },
        }
    }

    /// Production settings in real time, with this long for the subject to start.
    pub fn uncompressed(profile: &Profile, start_up: Duration) -> Self {
        let mut timing = Self::new(profile, ClockKind::Paused);
        timing.lags.insert(Lag::StartUp, start_up);
        Self { clock: ClockKind::Wall, ..timing }
    }

    /// The value that the subject is given for a timer.
    pub fn timer(&self, timer: Timer) -> Duration {
        self.shrink(timer, self.settings.timer(timer))
    }

    /// A production value of a timer, on this clock, in whole milliseconds.
    pub fn shrink(&self, timer: Timer, production: Duration) -> Duration {
        let shrunk = production / self.compression;
        let shrunk = Duration::new(shrunk.as_secs(), shrunk.subsec_millis() * 1_000_000);
        shrunk.max(self.floors.get(&timer).copied().unwrap_or_default())
    }

    /// Half as compressed. All timers grow together: a longer scan alone would let others run out
    /// within a few loops, and so change what a scenario stages.
    pub fn relaxed(mut self) -> Self {
        if self.compression > 1 {
            let scan = self.timer(Timer::ScanInterval);
            self.floors.insert(Timer::ScanInterval, scan * 2);
            self.compression /= 2;
        }
        self
    }

    pub fn lag(&self, lag: Lag) -> Duration {
        let default = if lag == Lag::StartUp { DEFAULT_START_UP } else { Duration::ZERO };
        self.lags.get(&lag).copied().unwrap_or(default)
    }

    pub fn pace(&self) -> Pace {
        Pace::compressed(self.compression)
    }

    pub fn stall(&self) -> Duration {
        LONGEST_STALL.max(self.timer(Timer::ScanInterval) * 6)
    }

    /// From a change in the cluster to the subject's answer, with no timer in the way.
    pub fn reaction(&self) -> Duration {
        self.timer(Timer::ScanInterval) * 3 + self.lag(Lag::Reaction) + self.slack
    }

    /// From a change in the cloud to the subject's answer.
    pub fn cloud_reaction(&self) -> Duration {
        self.reaction() + self.lag(Lag::GroupCache)
    }

    /// From a pod that cannot be scheduled to the pod running, with room for a second order.
    pub fn scale_up(&self) -> Duration {
        (self.reaction() + self.pace().provision()) * 2 + self.lag(Lag::GroupCache)
    }

    /// From a node being ripe for removal to the first eviction or terminate call.
    pub fn removal_start(&self) -> Duration {
        self.reaction() + self.lag(Lag::Recheck) + self.timer(Timer::DelayAfterMark)
    }

    /// How long a subject may leave a mark alone that a call of an earlier life has set.
    pub fn stray_mark(&self) -> Duration {
        self.timer(Timer::ProvisionTime).max(self.lag(Lag::StrayMark))
    }

    /// From the start of a removal to the node being gone.
    pub fn removal_finish(&self) -> Duration {
        let pace = self.pace();
        self.cloud_reaction() + self.lag(Lag::Drain) + pace.pod_stop + pace.shutdown
    }
}

/// A length of time for a message, to a tenth of a second.
pub(crate) fn roughly(duration: Duration) -> String {
    scaleproof_fit::format_duration(Duration::new(
        duration.as_secs(),
        duration.subsec_millis() / 100 * 100_000_000,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn relaxing_keeps_the_number_of_scans_in_a_timer() {
        let usual = Timing::new(&Profile::load("cluster-autoscaler").unwrap(), ClockKind::Wall);
        let relaxed = usual.clone().relaxed();
        for timer in [Timer::ScanInterval, Timer::UnneededTime, Timer::DelayAfterAdd] {
            assert_eq!(relaxed.timer(timer), usual.timer(timer) * 2, "{timer}");
        }
    }
}
