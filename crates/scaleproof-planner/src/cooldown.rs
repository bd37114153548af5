//! Pauses in node removal. They hold back nothing else.

use std::collections::BTreeMap;

use jiff::Timestamp;
use scaleproof_fit::Name;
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

/// For each group, and under no name for the whole cluster, the cooldown that ends last.
#[derive(Debug, Clone, Default)]
pub(crate) struct Cooldowns(BTreeMap<Option<Name>, Cooldown>);

impl Cooldowns {
    pub(crate) fn start(
        &mut self,
        cause: CooldownCause,
        group: Name,
        at: Timestamp,
        settings: &Settings,
    ) {
        let length = match cause {
            CooldownCause::AfterAdd => settings.delay_after_add,
            CooldownCause::AfterDelete => settings.delay_after_delete,
            CooldownCause::AfterFailure => settings.delay_after_failure,
        };
        let new = Cooldown { cause, until: after(at, length) };
        let running = self.0.entry(settings.local_cooldowns.then_some(group)).or_insert(new);
        if running.until < new.until {
            *running = new;
        }
    }

    pub(crate) fn in_force(&self, group: Option<Name>, now: Timestamp) -> Option<Cooldown> {
        self.0.get(&group).copied().filter(|cooldown| now < cooldown.until)
    }
}
