//! How long a subject may take over a removal, given what has happened so far.

use std::time::Duration;

use crate::settings::Timer;
use crate::stage::Stage;

/// The longest cooldown that anything has started.
pub(super) fn cooldown(stage: &Stage) -> Duration {
    let deeds = &stage.judge.deeds;
    let started = [
        (!deeds.orders.is_empty(), Timer::DelayAfterAdd),
        (!deeds.removal_began.is_empty(), Timer::DelayAfterDelete),
        (deeds.removal_failed.is_some(), Timer::DelayAfterFailure),
    ];
    let timers = started.into_iter().filter(|(started, _)| *started);
    timers.map(|(_, timer)| stage.timing.timer(timer)).max().unwrap_or_default()
}

/// The longest that a node which is unneeded now may take to become ripe for removal.
pub(super) fn ripening(stage: &Stage) -> Duration {
    let any_unready = stage.judge.ledger.nodes().any(|node| !node.ready);
    let timers = [Some(Timer::UnneededTime), any_unready.then_some(Timer::UnreadyTime)];
    let timers = timers.into_iter().flatten().map(|timer| stage.timing.timer(timer));
    timers.chain(stage.group_timers.values().copied()).fold(cooldown(stage), Duration::max)
}

/// How long a subject may take over its next removal, whatever cooldown is in force.
pub(super) fn removal_patience(stage: &Stage) -> Duration {
    let timing = &stage.timing;
    let cooldowns = timing.timer(Timer::DelayAfterDelete) + timing.timer(Timer::DelayAfterFailure);
    // A cooldown, or a failed attempt, may restart a node's clock.
    ripening(stage) * 2 + cooldowns + timing.removal_start() + timing.removal_finish()
}

/// The same, up to the node being gone: with time for slow pods, and for a mark that an earlier
/// attempt left behind.
pub(super) fn completion_patience(stage: &Stage) -> Duration {
    let marked = !stage.judge.history.marked.is_empty();
    let leftover = marked.then(|| stage.timing.stray_mark());
    removal_patience(stage) + stage.world.slowest_stop() + leftover.unwrap_or_default()
}
