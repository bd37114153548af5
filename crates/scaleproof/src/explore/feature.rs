//! A case in the words of a feature file, which is also how it is run.

use std::collections::BTreeSet;

use scaleproof_world::cloud::Launches;

use super::case::{Act, Case, Fault, Goal, Group, Pause, Role, TEMPLATE};
use crate::capability::Capability;

const OWN_GROUP: &str = "made";

impl Case {
    /// The text of a feature file with one scenario. The first step is its groups, and each act
    /// is one step after that.
    pub(super) fn feature(&self, id: &str, title: &str, remarks: &str) -> String {
        let goals = || self.goals.iter().copied().filter(|goal| self.owes(*goal));
        let mut steps = vec![("Given", self.group_table())];
        let mut keyword = "Given";
        for act in &self.acts {
            keyword = if *act == Act::Start { "When" } else { keyword };
            steps.push((keyword, act.step()));
        }
        for (app, cores) in self.deployed() {
            let patience = if self.owes_a_prompt_node(cores) { "" } else { ", however late" };
            steps.push(("Then", format!("the pods of \"{app}\" run{patience}")));
        }
        steps.extend(goals().flat_map(Goal::steps));

        let needs = self.groups.iter().filter_map(Group::needs);
        let needs = needs.chain(self.acts.iter().filter_map(|act| act.needs()));
        let needs: BTreeSet<_> = needs.chain(goals().filter_map(Goal::needs)).collect();
        let mut text: String = remarks.lines().map(|line| format!("# {line}\n")).collect();
        text += &format!("Feature: A generated world\n\n  @{id}");
        text.extend(needs.iter().map(|capability| format!(" @{capability}")));
        text += &format!("\n  Scenario: {title}\n");
        let mut last = "";
        for (keyword, step) in steps {
            text += &format!("    {} {step}\n", if keyword == last { "And" } else { keyword });
            last = keyword;
        }
        text
    }

    fn group_table(&self) -> String {
        let columns =
            ["name", "type", "kind", "min", "max", "desired", "nodes", "busy", "launches"];
        let rows = self.groups.iter().map(|group| {
            let Group { name, role, min, max, nodes, busy, missing, launches } = *group;
            let instance_type = if role == Role::Refuge { "m5.4xlarge" } else { "m5.xlarge" };
            let kind = if role == Role::Atomic { "atomic" } else { "ordinary" };
            let counts = [min, max, nodes + missing, nodes, busy].map(|count| count.to_string());
            let words = [name, instance_type, kind].map(str::to_owned);
            words.into_iter().chain(counts).chain([launches.to_string()]).collect()
        });
        table("the groups:", &columns, rows.collect())
    }
}

fn table(step: &str, columns: &[&str], mut rows: Vec<Vec<String>>) -> String {
    rows.insert(0, columns.iter().map(|name| (*name).to_owned()).collect());
    let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let line = |row: &Vec<String>| {
        let cells = row.iter().enumerate().map(|(at, cell)| format!(" {cell:0$} |", width(at)));
        format!("\n      |{}", cells.collect::<String>())
    };
    step.to_owned() + &rows.iter().map(line).collect::<String>()
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Group {
    pub(super) fn needs(&self) -> Option<Capability> {
        match (self.role, self.launches) {
            (Role::Atomic, _) => Some(Capability::AtomicGroups),
            (_, Launches::Succeed) => None,
            _ => Some(Capability::Placeholders),
        }
    }
}

impl Act {
    pub(super) fn needs(self) -> Option<Capability> {
        match self {
            Self::LaunchTemplate => Some(Capability::GroupRemoval),
            Self::Launches(..) => Some(Capability::Placeholders),
            Self::NeverJoins(_) => Some(Capability::UnjoinedInstances),
            Self::Wait(Pause::Part(_)) => Some(Capability::RemovalCriteria),
            _ => None,
        }
    }

    fn step(self) -> String {
        match self {
            Self::Set(policy, value) => format!("the setting \"{policy}\" is \"{value}\""),
            Self::LaunchTemplate => format!("the launch template \"{TEMPLATE}\""),
            Self::Start => "the autoscaler starts".to_owned(),
            Self::Crash => "the autoscaler crashes and starts again".to_owned(),
            Self::Wait(Pause::Scan) => "the scan interval passes".to_owned(),
            Self::Wait(Pause::Part(percent)) => format!("{percent}% of the unneeded time passes"),
            Self::Wait(Pause::Unneeded) => "the unneeded time passes".to_owned(),
            Self::Wait(Pause::Cloud) => "the autoscaler has had time to see the cloud".to_owned(),
            Self::Wait(Pause::Provision) => "the provision time passes".to_owned(),
            Self::Deploy { app, pods, cores } => {
                format!("the workload \"{app}\" asks for {} of {cores} cpu", counted(pods, "pod"))
            }
            Self::Place { app, node, bare } => {
                let owner = if bare { "none" } else { "replica-set" };
                let row = vec![app.to_string(), "500m".into(), node.to_string(), owner.into()];
                table("the workloads:", &["name", "cpu", "on", "owner"], vec![row])
            }
            Self::Budget { app, keeps } => {
                format!(
                    "a disruption budget keeps {} of \"{app}\" available",
                    counted(keeps, "pod")
                )
            }
            Self::Delete(app) => format!("the workload \"{app}\" is deleted"),
            Self::Idle(node) => format!("node \"{node}\" becomes idle"),
            Self::Busy(node) => format!("node \"{node}\" becomes busy"),
            Self::Reclaim(node) => format!("the cloud reclaims node \"{node}\""),
            Self::Launches(group, how) => format!("launches in group \"{group}\" {how}"),
            Self::Deliver(group, 1) => format!("1 missing instance of group \"{group}\" launches"),
            Self::Deliver(group, count) => {
                format!("{count} missing instances of group \"{group}\" launch")
            }
            Self::NeverJoins(group) => {
                format!("the next instance of group \"{group}\" never joins")
            }
            Self::Resize(group, desired) => {
                format!("someone sets the desired capacity of group \"{group}\" to {desired}")
            }
            Self::DropWatches => "the API server drops its watches".to_owned(),
            Self::StallWatches => "the watches fall behind".to_owned(),
            Self::ResumeWatches => "the watches catch up".to_owned(),
            Self::Order { call, fault, every } => {
                let order = match fault {
                    Fault::Hold => "the gate will hold",
                    Fault::HoldReply => "the gate will hold the reply to",
                    Fault::LoseReply => "the gate will lose the reply to",
                    Fault::Refuse if call.is_kubernetes() => "the API server will refuse",
                    Fault::Refuse => "the cloud will refuse",
                    Fault::Throttle => "the cloud will throttle",
                };
                format!("{order} {} {call} call", if every { "every" } else { "one" })
            }
            Self::Arrive(call) => format!("the {call} call arrives, if it ever does"),
            Self::Release(call) => format!("the gate releases the {call} calls"),
        }
    }
}

impl Goal {
    pub(super) fn needs(self) -> Option<Capability> {
        match self {
            Self::OnTime(_) => Some(Capability::RemovalCriteria),
            Self::OwnGroupGoes => Some(Capability::GroupRemoval),
            Self::GivesUp(_) | Self::IdleNodesGo(_) => None,
        }
    }

    fn steps(self) -> Vec<(&'static str, String)> {
        let check = |text| vec![("Then", text)];
        match self {
            Self::OnTime(node) => {
                check(format!("node \"{node}\" is removed once the unneeded time has passed"))
            }
            Self::OwnGroupGoes => {
                let row = vec![OWN_GROUP.to_owned(), "owned".to_owned()];
                let appears = table("the groups:", &["name", "kind"], vec![row]);
                vec![("When", appears), ("Then", format!("group \"{OWN_GROUP}\" is deleted"))]
            }
            Self::GivesUp(group) => {
                check(format!("the capacity that group \"{group}\" cannot get is given up"))
            }
            Self::IdleNodesGo(group) => check(format!("the idle nodes of group \"{group}\" go")),
        }
    }
}
