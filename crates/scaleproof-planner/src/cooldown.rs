//! Pauses in node removal. They hold back nothing else.

use jiff::Timestamp;
use serde::Serialize;

use crate::Settings;
use crate::time::after;

/// A pause in node removal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct Cooldown {
    /// What started it.
    pub cause: CooldownCause,
    /// When it ends.
    pub until: Timestamp,
}

/// What starts a cooldown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum CooldownCause {
    /// A scale-up that the cloud accepted.
    AfterAdd,
    /// The start of a removal.
    AfterDelete,
    /// A removal that failed.
    AfterFailure,
}

/// Of all cooldowns started so far, the one that ends last.
#[derive(Debug, Clone, Default)]
pub(crate) struct Cooldowns(Option<Cooldown>);

impl Cooldowns {
    pub(crate) fn start(&mut self, cause: CooldownCause, at: Timestamp, settings: &Settings) {
        let length = match cause {
            CooldownCause::AfterAdd => settings.delay_after_add,
            CooldownCause::AfterDelete => settings.delay_after_delete,
            CooldownCause::AfterFailure => settings.delay_after_failure,
        };
        let until = after(at, length);
        if self.0.is_none_or(|running| running.until < until) {
            self.0 = Some(Cooldown { cause, until });
        }
    }

    pub(crate) fn in_force(&self, now: Timestamp) -> Option<Cooldown> {
        self.0.filter(|cooldown| now < cooldown.until)
    }
}
