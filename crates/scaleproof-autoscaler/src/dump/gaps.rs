//! What a dump lacks, and which answers cannot be given without it.
//!
//! `kubectl` prints nothing for a kind that has no objects, so a kind counts as left out only
//! where something else in the dump refers to it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;

use rustc_hash::FxHashMap;
use scaleproof_fit::{Catalog, Name};
use scaleproof_planner::{Blocker, Expander, Fate, Plan, Pod, Refusal, Snapshot, Stay, Wait};

use super::Dump;
use crate::Options;
use crate::outlook::{Gap, Outlook, Why};

/// How many names a gap lists.
const EXAMPLES: usize = 3;
const OWNERS: [&str; 4] = ["ReplicaSet", "ReplicationController", "StatefulSet", "Job"];

#[derive(Default)]
pub(crate) struct Gaps {
    found: Vec<Gap>,
    /// Groups whose machines are not described, each with the remedy. It matters only if they have no node.
    pub(super) unsized_groups: BTreeMap<Name, String>,
}

impl Gaps {
    pub(super) fn add(&mut self, problem: impl Into<String>, remedy: impl Into<String>) {
        self.found.push(Gap { problem: problem.into(), remedy: remedy.into() });
    }

    /// Adds a gap if there is anything that it is about.
    pub(super) fn about(
        &mut self,
        names: impl IntoIterator<Item = impl Display>,
        problem: &str,
        remedy: &str,
    ) {
        let mut names = names.into_iter();
        let examples: Vec<_> = names.by_ref().take(EXAMPLES).map(|name| name.to_string()).collect();
        match (examples.join(", "), names.count()) {
            (examples, _) if examples.is_empty() => {}
            (examples, 0) => self.add(format!("{problem}: {examples}"), remedy),
            (examples, more) => self.add(format!("{problem}: {examples} and {more} more"), remedy),
        }
    }

    /// Gives an outlook its gaps, and withdraws the reasons that rest on one.
    pub(crate) fn apply(
        mut self,
        dump: &Dump,
        snapshot: &Snapshot,
        plan: &Plan,
        options: &Options,
        outlook: &mut Outlook,
    ) {
        self.of_scope(dump, snapshot);
        let lacking = self.of_kinds(dump, snapshot);
        if options.expander.contains(&Expander::Priority)
            && dump.objects.priorities(&options.namespace).is_none()
        {
            self.add(
                "The priority expander's ConfigMap is not in the dump, so no group is ranked",
                "Add `kubectl get configmap cluster-autoscaler-priority-expander -o json` from the autoscaler's namespace",
            );
        }
        let has_budgets = dump.has("PodDisruptionBudget");
        let rests_on_budgets = outlook.removals.iter().any(|going| !going.pods.is_empty())
            || plan
                .staying
                .values()
                .any(|stay| matches!(stay, Stay::Blocked { by: Blocker::SystemPod, .. }))
            || plan.explained.values().flatten().any(|(_, fate)| {
                matches!(fate, Fate::MovesTo(_) | Fate::Blocks(Blocker::SystemPod))
            });
        if rests_on_budgets && !has_budgets {
            self.add(
                "The dump has no disruption budget, and one could keep a pod that is shown to move, or free one in kube-system",
                "Add `kubectl get --raw /apis/policy/v1/poddisruptionbudgets`",
            );
        }

        let undecided = |pod: &Name, blocker: Option<&Blocker>| {
            let kind = match blocker {
                Some(Blocker::MissingController) => lacking.get(pod)?.owner?,
                Some(Blocker::SystemPod) if !has_budgets => "PodDisruptionBudget",
                Some(_) => return None,
                None => lacking.get(pod)?.other?,
            };
            let message = format!(
                "undecided: the pod {pod} depends on a {kind}, and the dump has none for it"
            );
            Some(Why { reason: "undecided", message })
        };
        for verdict in &mut outlook.staying {
            let why = match plan.staying.get(&verdict.node) {
                Some(Stay::Blocked { pod, by }) => undecided(pod, Some(by)),
                Some(Stay::NoRoomFor(pod)) => undecided(pod, None),
                _ => None,
            };
            verdict.why = why.unwrap_or(verdict.why.clone());
        }
        for (node, verdicts) in &mut outlook.explained {
            for verdict in verdicts {
                let why = match plan.explained.get(node).and_then(|fates| fates.get(&verdict.pod)) {
                    Some(Fate::Blocks(by)) => undecided(&verdict.pod, Some(by)),
                    Some(Fate::NoRoom(_)) => undecided(&verdict.pod, None),
                    _ => None,
                };
                verdict.why = why.unwrap_or(verdict.why.clone());
            }
        }
        let unknown = self.of_machines(snapshot, plan);
        for verdict in &mut outlook.waiting {
            let Some(Wait::NoGroup(refusals)) = plan.waiting.get(&verdict.pod) else { continue };
            let group =
                unknown.iter().find(|group| refusals.get(*group) == Some(&Refusal::NoTemplate));
            let why = undecided(&verdict.pod, None).or(group.map(|group| Why {
                reason: "undecided",
                message: format!("undecided: no other group can help, and the dump does not say what {group} launches"),
            }));
            verdict.why = why.unwrap_or(verdict.why.clone());
        }
        outlook.gaps = self.found;
    }

    /// Signs that the parts of the dump do not cover the same cluster at the same time.
    fn of_scope(&mut self, dump: &Dump, snapshot: &Snapshot) {
        let nodes: BTreeSet<_> = snapshot.nodes.iter().map(|node| node.name()).collect();
        let hosts: BTreeSet<_> = snapshot.pods.iter().filter_map(|pod| pod.node()).collect();
        self.about(
            hosts.difference(&nodes),
            "Pods run on nodes that the dump lacks",
            "Save all nodes, at the same time as the pods",
        );
        let joined: BTreeSet<_> =
            snapshot.nodes.iter().filter_map(|node| node.instance.as_ref()).collect();
        let instances = snapshot.groups.iter().flat_map(|group| &group.instances);
        self.about(
            instances
                .filter(|each| each.state.is_live() && !joined.contains(&each.id))
                .map(|each| &each.id),
            "Instances have no node in the dump, and are taken to be joining",
            "Check that both dumps are of one cluster, and of the same time",
        );
        let listed: BTreeSet<_> = dump.cloud.instances().collect();
        let is_stray = |id: &Name| id.starts_with("i-") && !listed.contains(&**id);
        self.about(
            snapshot
                .nodes
                .iter()
                .filter(|node| node.instance.as_ref().is_some_and(is_stray))
                .map(|node| node.name()),
            "Nodes are instances that no group of the dump lists",
            "Describe their groups too, unless they have none",
        );
        let mut short: FxHashMap<_, _> = snapshot
            .workloads
            .controllers
            .iter()
            .filter_map(|(set, size)| Some((set, (*size)?)))
            .collect();
        for owner in snapshot.pods.iter().filter_map(Pod::controller) {
            short.entry(owner).and_modify(|missing| *missing = missing.saturating_sub(1));
        }
        let short = short.into_iter().filter(|(_, missing)| *missing > 0);
        self.about(
            BTreeSet::from_iter(short.map(|(set, _)| format!("{}/{}", set.namespace, set.name))),
            "Replica sets ask for more pods than the dump has, so nodes may look emptier than they are",
            "Save all pods, with no selector",
        );
        let namespaces: BTreeSet<_> =
            snapshot.pods.iter().map(|pod| &pod.tenant.identity.namespace).collect();
        if namespaces.len() == 1 {
            self.about(
                namespaces,
                "All pods are in one namespace, so nodes may look emptier than they are",
                "Save them with `kubectl get pods -A`",
            );
        }
    }

    /// Returns what each affected pod lacks.
    fn of_kinds<'a>(&mut self, dump: &Dump, snapshot: &'a Snapshot) -> BTreeMap<&'a Name, Lack> {
        let (mut lacking, mut kinds) = (BTreeMap::new(), BTreeSet::new());
        let owners = snapshot
            .workloads
            .controllers
            .keys()
            .map(|each| (&*each.kind, &*each.namespace))
            .collect();
        for pod in snapshot.pods.iter() {
            let lack = Lack::of(pod, dump, &snapshot.catalog, &owners);
            if lack.owner.or(lack.other).is_some() {
                kinds.extend(lack.owner.into_iter().chain(lack.other));
                lacking.insert(&pod.id, lack);
            }
            kinds.extend((pod.is_daemon() && !dump.has("DaemonSet")).then_some("DaemonSet"));
            kinds.extend(
                (pod.tenant.shape.has_claims() && !dump.has("CSINode")).then_some("CSINode"),
            );
        }
        let resources: Vec<_> = kinds.iter().map(|kind| kind.to_lowercase()).collect();
        let remedy = format!("Add `kubectl get {} -A -o json`", resources.join(","));
        if !kinds.is_empty() {
            self.add(
                format!(
                    "Pods depend on kinds that the dump lacks: {}",
                    Vec::from_iter(kinds).join(", ")
                ),
                remedy,
            );
        }
        lacking
    }

    /// Returns the groups that a waiting pod might have used, had their machines been known.
    fn of_machines(&mut self, snapshot: &Snapshot, plan: &Plan) -> Vec<Name> {
        let wanted =
            plan.waiting.values().any(|wait| matches!(wait, Wait::ScaleUp(_) | Wait::NoGroup(_)));
        let mut unknown = std::mem::take(&mut self.unsized_groups);
        // A group with a ready node is taken to launch more of the same.
        unknown.retain(|group, _| {
            wanted && plan.status.groups.get(group).is_some_and(|health| health.ready == 0)
        });
        for group in snapshot.groups.iter().map(|group| &group.name) {
            if let Some(remedy) = unknown.get(group) {
                self.add(format!("The group {group} has no ready node, and the dump does not say what it launches, so no pod is planned on it"), remedy);
            }
        }
        unknown.into_keys().collect()
    }
}

/// The kinds that a pod refers to, and that the dump has none of.
struct Lack {
    /// In the pod's namespace.
    owner: Option<&'static str>,
    /// One that decides where it can run.
    other: Option<&'static str>,
}

impl Lack {
    fn of(pod: &Pod, dump: &Dump, catalog: &Catalog, owners: &BTreeSet<(&str, &str)>) -> Self {
        let shape = &pod.tenant.shape;
        let others = catalog.lacks(shape).into_iter();
        let mut others = others.chain(shape.selects_namespaces().then_some("Namespace"));
        Self {
            owner: pod
                .controller()
                .filter(|owner| !owners.contains(&(&*owner.kind, &*owner.namespace)))
                .and_then(|owner| OWNERS.into_iter().find(|kind| *kind == &*owner.kind)),
            other: others.find(|kind| !dump.has(kind)),
        }
    }
}
