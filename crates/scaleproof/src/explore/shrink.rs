//! The smaller cases that are worth trying in place of one that fails.

use scaleproof_world::cloud::Launches;

use super::case::{Act, Case, GROUP_CREATION, Group};

impl Case {
    /// Every fair case that is one cut away, the smallest first.
    pub(super) fn smaller(&self) -> Vec<Self> {
        let mut cases = Vec::new();
        let mut edit = |change: &dyn Fn(&mut Self)| {
            let mut case = self.clone();
            change(&mut case);
            case.drop_idle_goals();
            if case.size() < self.size() && case.is_fair() && !cases.contains(&case) {
                cases.push(case);
            }
        };
        for goal in &self.goals {
            edit(&|case| case.goals = vec![*goal]);
            edit(&|case| case.goals.retain(|each| each != goal));
        }
        edit(&|case| case.goals.clear());
        for (at, act) in self.acts.iter().enumerate() {
            for end in at..self.acts.len() {
                // Halves and quarters of a script are worth a run; every stretch of it is not.
                if (end + 1 - at).is_power_of_two() || end + 1 == self.acts.len() {
                    edit(&|case| drop(case.acts.drain(at..=end)));
                }
            }
            edit(&|case| case.acts.retain(|each| !act.belongs_with(*each)));
            edit(&|case| match &mut case.acts[at] {
                Act::Deploy { pods: count, .. } | Act::Deliver(_, count) => *count = 1,
                _ => {}
            });
        }
        for (at, group) in self.groups.iter().enumerate() {
            edit(&|case| {
                case.groups.remove(at);
                case.acts.retain(|act| act.group() != Some(group.name));
            });
            for plainer in group.plainer() {
                edit(&|case| case.groups[at] = plainer);
            }
        }
        cases.sort_by_key(Self::size);
        cases
    }

    /// Drops the goals that the case no longer owes.
    pub(super) fn drop_idle_goals(&mut self) {
        self.goals = self.goals.iter().copied().filter(|goal| self.owes(*goal)).collect();
    }
}

impl Act {
    /// Whether the two make sense only together.
    fn belongs_with(self, other: Self) -> bool {
        let is_lag = |act| matches!(act, Self::StallWatches | Self::ResumeWatches);
        (self.call().is_some() && self.call() == other.call())
            || (self.app().is_some() && self.app() == other.app())
            || (GROUP_CREATION.contains(&self) && GROUP_CREATION.contains(&other))
            || (is_lag(self) && is_lag(other))
    }
}

impl Group {
    fn plainer(self) -> [Self; 6] {
        let less = |count: usize| count.saturating_sub(1);
        let Self { min, max, nodes, busy, missing, .. } = self;
        let one_fewer = Self { nodes: less(nodes), busy: busy.min(less(nodes)), ..self };
        [
            one_fewer,
            Self { min: less(min), max: less(max), ..one_fewer },
            Self { min: less(min), ..self },
            Self { busy: less(busy), ..self },
            Self { missing: less(missing), min: min.min(nodes + less(missing)), ..self },
            Self { missing: 0, launches: Launches::Succeed, ..self },
        ]
    }
}
