//! The record of work in flight, shared between the loop and its tasks.

use std::sync::Arc;

use jiff::Timestamp;
use parking_lot::Mutex;
use scaleproof_fit::Name;
use scaleproof_planner::{ActuationStatus, Deletion, GroupOperation, Outcome};

/// The work in flight. Tasks change it as they end, so decide from a [`Ledger::status`] only.
#[derive(Debug, Clone, Default)]
pub struct Ledger(Arc<Mutex<Entries>>);

#[derive(Debug, Default)]
struct Entries {
    status: ActuationStatus,
    outcomes: Vec<(Outcome, Timestamp)>,
    soft_marking: bool,
}

/// Keeps one entry in the ledger until it is dropped, however its task ends.
pub(super) struct Claim {
    ledger: Ledger,
    entry: Entry,
}

enum Entry {
    Deletion(Name),
    Operation(Name),
    Unmarking(Name),
    SoftMarking,
}

impl Ledger {
    /// A copy of what is in flight at this instant.
    pub fn status(&self) -> ActuationStatus {
        self.0.lock().status.clone()
    }

    pub(crate) fn take_outcomes(&self) -> Vec<(Outcome, Timestamp)> {
        std::mem::take(&mut self.0.lock().outcomes)
    }

    pub(super) fn report(&self, outcome: Outcome, at: Timestamp) {
        self.0.lock().outcomes.push((outcome, at));
    }

    pub(super) fn claim_deletion(&self, instance: &Name, deletion: Deletion) -> Claim {
        self.0.lock().status.deletions.insert(instance.clone(), deletion);
        self.claim(Entry::Deletion(instance.clone()))
    }

    pub(super) fn claim_group(&self, group: &Name, operation: GroupOperation) -> Claim {
        self.0.lock().status.operations.insert(group.clone(), operation);
        self.claim(Entry::Operation(group.clone()))
    }

    pub(super) fn claim_unmarking(&self, node: &Name) -> Claim {
        self.0.lock().status.unmarking.insert(node.clone());
        self.claim(Entry::Unmarking(node.clone()))
    }

    /// Claims the one round of soft taint changes that may run at a time. The nodes to be tainted
    /// are entered at once, so that every later status has them, however slow the writes are.
    pub(super) fn claim_soft_marking(&self, adding: &[Name]) -> Option<Claim> {
        let mut entries = self.0.lock();
        if std::mem::replace(&mut entries.soft_marking, true) {
            return None;
        }
        entries.status.soft_marked.extend(adding.iter().cloned());
        Some(self.claim(Entry::SoftMarking))
    }

    pub(super) fn forget_soft_mark(&self, node: &Name) {
        self.0.lock().status.soft_marked.remove(node);
    }

    fn claim(&self, entry: Entry) -> Claim {
        Claim { ledger: self.clone(), entry }
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        let mut entries = self.ledger.0.lock();
        match &self.entry {
            Entry::Deletion(instance) => _ = entries.status.deletions.remove(instance),
            Entry::Operation(group) => _ = entries.status.operations.remove(group),
            Entry::Unmarking(node) => _ = entries.status.unmarking.remove(node),
            Entry::SoftMarking => entries.soft_marking = false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_status_keeps_a_deletion_that_ends_after_it_was_taken() {
        let ledger = Ledger::default();
        let claim = ledger.claim_deletion(&"i-1".into(), Deletion { drains: false, limited: true });
        let status = ledger.status();
        drop(claim);
        assert_eq!((status.deletions.len(), ledger.status().deletions.len()), (1, 0));
    }

    #[test]
    fn rounds_of_soft_marking_do_not_overlap() {
        let ledger = Ledger::default();
        let first = ledger.claim_soft_marking(&["a".into()]);
        assert!(ledger.claim_soft_marking(&["b".into()]).is_none());
        drop(first);
        assert!(ledger.claim_soft_marking(&[]).is_some());
        assert_eq!(ledger.status().soft_marked, ["a".into()].into());
    }
}
