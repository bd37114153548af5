//! Making up a world, with no fault at the gate yet.

use fastrand::Rng;
use scaleproof_world::cloud::Launches;

use super::case::{
    Act, App, Case, GROUP_CREATION, Goal, Group, LARGE_CORES, Node, Pause, Role, SMALL_CORES,
};
use crate::capability::Capability;
use crate::profile::{Profile, Variable};
use crate::settings::{Policy, Setting};

const LONGEST_SCRIPT: usize = 6;
/// Room for all the pods of the longest script and its faults, at one to a node.
const REFUGE_MAX: usize = 60;

const SETTINGS: [(Policy, &[&str]); 5] = [
    (Policy::UnneededCap, &["1", "2", "3"]),
    (Policy::Cordon, &["true", "false"]),
    (Policy::RemovalParallelism, &["1", "2"]),
    (Policy::DrainParallelism, &["2"]),
    (Policy::Balance, &["true"]),
];

/// A kind of happening. A world has only a few, so that those meet each other often.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Theme {
    Pods,
    Use,
    Drains,
    Capacity,
    Outsiders,
    Crashes,
    Watches,
}

pub(super) struct Generator<'a> {
    pub rng: Rng,
    pub profile: &'a Profile,
}

impl Generator<'_> {
    pub fn world(&mut self) -> Case {
        use Theme::*;
        let all = [Pods, Pods, Use, Use, Drains, Capacity, Capacity, Outsiders, Crashes, Watches];
        let themes: Vec<_> = (0..self.rng.usize(1..=3)).map(|_| self.one_of(&all)).collect();
        let is_short = themes.contains(&Capacity) || self.one_in(5);
        let groups = self.groups(is_short);
        let mut case = Case { groups, acts: vec![Act::Start], goals: Vec::new() };
        for (policy, values) in SETTINGS {
            let is_passed = self.profile.passes(Variable::Setting(Setting::Policy(policy)));
            // The cap treats atomic groups differently, so the two should meet often.
            let has_atomic = case.groups.iter().any(|group| group.role == Role::Atomic);
            let odds = if policy == Policy::UnneededCap && has_atomic { 2 } else { 8 };
            if is_passed && self.one_in(odds) {
                case.acts.insert(0, Act::Set(policy, self.one_of(values)));
            }
        }
        if self.one_in(5) {
            self.insert(&mut case, 0, &GROUP_CREATION);
        }
        for number in 0..self.rng.usize(0..=LONGEST_SCRIPT) {
            let theme = self.one_of(&themes);
            let mut acts = self.happening(&case, theme);
            let is_early = number == 0 && self.one_in(3);
            if !is_early {
                acts.extend(self.pause(theme).map(Act::Wait));
            }
            let at = case.acts.len() - usize::from(is_early);
            self.insert(&mut case, at, &acts);
        }
        // After trouble in one group, the others must still work.
        let is_stuck = case.groups.iter().any(|group| group.nodes < group.min);
        if is_stuck || (case.groups.iter().any(|its| case.is_troubled(its)) && self.one_in(3)) {
            let deploy = Act::Deploy { app: new_app(&case), pods: 1, cores: LARGE_CORES * 3 / 4 };
            let at = case.acts.len();
            self.insert(
                &mut case,
                at,
                &[Act::Wait(Pause::Cloud), Act::Wait(Pause::Provision), deploy],
            );
        }
        case.goals = self.goals(&case);
        case
    }

    /// A world in which nodes only fill and empty, since only there is it known when one may go.
    pub fn calm_world(&mut self) -> Case {
        let mut case =
            Case { groups: self.groups(false), acts: vec![Act::Start], goals: Vec::new() };
        case.groups.iter_mut().for_each(|group| group.min = 0);
        for _ in 0..self.rng.usize(2..=LONGEST_SCRIPT) {
            let pause = self.one_of(&[Pause::Scan, Pause::Part(20)]);
            let acts = [self.happening(&case, Theme::Use), vec![Act::Wait(pause)]].concat();
            let at = case.acts.len();
            self.insert(&mut case, at, &acts);
        }
        case.goals = self.goals(&case);
        case
    }

    /// Adds the acts if the case stays fair, and within what the subject declares.
    pub fn insert(&self, case: &mut Case, at: usize, acts: &[Act]) -> bool {
        let mut longer = case.clone();
        longer.acts.splice(at..at, acts.iter().copied());
        let fits = acts.iter().all(|act| self.declares(act.needs())) && longer.is_fair();
        if fits {
            *case = longer;
        }
        fits
    }

    fn groups(&mut self, with_trouble: bool) -> Vec<Group> {
        let launches = Launches::Succeed;
        let mut groups = Vec::new();
        for name in ["alpha", "beta"].into_iter().take(self.rng.usize(1..=2)) {
            let nodes = self.rng.usize(1..=4);
            let min = if self.one_in(2) { 0 } else { self.rng.usize(1..=nodes) };
            let (max, busy) = (nodes + self.rng.usize(0..=4), self.rng.usize(0..=nodes));
            groups.push(Group {
                name,
                role: Role::Ordinary,
                min,
                max,
                nodes,
                busy,
                missing: 0,
                launches,
            });
        }
        let plain = groups[0];
        if with_trouble && self.declares(Some(Capability::Placeholders)) && !self.one_in(8) {
            let missing = self.one_of(&[0, 1, 1, 2, 2, 3]);
            // A group that wants more is usually full.
            let busy = if self.one_in(3) { plain.busy } else { plain.nodes };
            let min = if self.one_in(3) { plain.nodes + missing } else { plain.min };
            let launches =
                self.one_of(&[Launches::Fail, Launches::Fail, Launches::Fail, Launches::Stall]);
            groups[0] = Group { min, max: plain.max + missing, busy, missing, launches, ..plain };
        }
        let empty = Group { min: 0, nodes: 0, busy: 0, ..plain };
        if self.declares(Some(Capability::AtomicGroups)) && self.one_in(4) {
            let max = self.rng.usize(2..=4);
            let nodes = if self.one_in(4) { 0 } else { max };
            groups.push(Group { name: "batch", role: Role::Atomic, max, nodes, ..empty });
        }
        groups.push(Group { name: "large", role: Role::Refuge, max: REFUGE_MAX, ..empty });
        groups
    }

    /// The acts of one happening. They may turn out not to be fair.
    pub fn happening(&mut self, case: &Case, theme: Theme) -> Vec<Act> {
        let node = self.node(case);
        let (group, app) = (node.group, new_app(case));
        let apps: Vec<_> = case.acts.iter().filter_map(|act| act.app()).collect();
        let old_app = self.rng.choice(apps);
        vec![match (theme, self.rng.usize(0..4), old_app) {
            (Theme::Pods, 0, Some(app)) => Act::Delete(app),
            (Theme::Pods, ..) => {
                let cores =
                    self.one_of(&[1, SMALL_CORES - 1, SMALL_CORES - 1, LARGE_CORES * 3 / 4]);
                Act::Deploy { app, pods: self.rng.usize(1..=4), cores }
            }
            (Theme::Use, ..) if case.is_busy(node) => Act::Idle(node),
            (Theme::Use, ..) => Act::Busy(node),
            (Theme::Drains, 0, Some(app)) => Act::Budget { app, keeps: self.rng.usize(1..=2) },
            (Theme::Drains, ..) => Act::Place { app, node, bare: self.one_in(6) },
            (Theme::Capacity, 0, _) => Act::NeverJoins(group),
            (Theme::Capacity, 1, _) => {
                let ways = [Launches::Succeed, Launches::Fail, Launches::Stall];
                Act::Launches(group, self.one_of(&ways))
            }
            (Theme::Capacity, 2, _) => Act::Deliver(group, self.rng.usize(1..=2)),
            (Theme::Capacity, ..) => return self.happening(case, Theme::Pods),
            (Theme::Outsiders, 0 | 1, _) => Act::Reclaim(node),
            (Theme::Outsiders, ..) => Act::Resize(group, self.rng.usize(0..=6)),
            (Theme::Crashes, ..) => Act::Crash,
            (Theme::Watches, 0, _) => Act::DropWatches,
            (Theme::Watches, ..) => {
                let unseen = self.one_of(&[Theme::Pods, Theme::Use, Theme::Drains]);
                let unseen = self.happening(case, unseen);
                let late = [Act::Wait(Pause::Scan), Act::ResumeWatches];
                return [&[Act::StallWatches], &unseen[..], &late].concat();
            }
        }]
    }

    /// Mostly the node that was named last, since a history is what trips a subject.
    fn node(&mut self, case: &Case) -> Node {
        let last = case.acts.iter().rev().find_map(|act| act.node());
        let nodes = case.groups.iter().flat_map(|its| (1..=its.nodes).map(|at| its.node(at)));
        let any = self.one_of(&nodes.collect::<Vec<_>>());
        last.filter(|_| !self.one_in(3)).unwrap_or(any)
    }

    fn pause(&mut self, theme: Theme) -> Option<Pause> {
        use Pause::*;
        let pause = match theme {
            Theme::Use | Theme::Drains => self.one_of(&[Scan, Part(20), Part(20), Part(50)]),
            Theme::Capacity => self.one_of(&[Scan, Cloud, Provision]),
            _ => self.one_of(&[Scan, Scan, Part(20), Part(50), Unneeded]),
        };
        (!self.one_in(6)).then_some(pause)
    }

    fn goals(&mut self, case: &Case) -> Vec<Goal> {
        let last_idle = case.acts.iter().rev().find_map(|act| match act {
            Act::Idle(node) => Some(Goal::OnTime(*node)),
            _ => None,
        });
        let names = || case.groups.iter().map(|group| group.name);
        let goals = last_idle.into_iter().chain([Goal::OwnGroupGoes]);
        let goals = goals.chain(names().map(Goal::GivesUp)).chain(names().map(Goal::IdleNodesGo));
        goals.filter(|goal| self.declares(goal.needs()) && case.owes(*goal)).collect()
    }

    fn declares(&self, needs: Option<Capability>) -> bool {
        needs.is_none_or(|capability| self.profile.declares(capability))
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.rng.usize(0..chances) == 0
    }

    pub fn one_of<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(0..choices.len())]
    }
}

fn new_app(case: &Case) -> App {
    App(case.acts.iter().filter_map(|act| act.app()).map(|App(n)| n).max().unwrap_or(0) + 1)
}
