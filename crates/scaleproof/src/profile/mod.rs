//! A subject's profile: how to start it, what it can do, and how far its time can shrink.

mod load;
mod relation;
mod template;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use regex::Regex;
use serde::Deserialize;

pub(crate) use self::relation::Relation;
pub(crate) use self::template::{Template, Values, Variable};
use crate::capability::Capability;
use crate::settings::{Span, Timer};

/// A minute becomes a second.
const DEFAULT_COMPRESSION: u32 = 60;

/// Everything that the harness knows about an autoscaler. `docs/profiles.md` describes each key.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Profile {
    pub(crate) name: String,
    extends: Option<String>,
    pub(crate) command: Option<String>,
    pub(crate) args: Vec<Template>,
    pub(crate) optional_args: Vec<Template>,
    pub(crate) env: BTreeMap<String, Template>,
    pub(crate) files: BTreeMap<FileName, Template>,
    pub(crate) group_tags: BTreeMap<GroupTrait, BTreeMap<String, Template>>,
    capabilities: Option<BTreeSet<Capability>>,
    pub(crate) removal_mark: Option<String>,
    pub(crate) candidate_mark: Option<String>,
    pub(crate) heartbeat: Option<String>,
    pub(crate) log_problems: Option<Pattern>,
    pub(crate) restart_after_exits: Vec<i32>,
    pub(crate) read_order: BTreeMap<String, Vec<String>>,
    compression: Option<NonZeroU32>,
    pub(crate) floors: BTreeMap<Timer, Span>,
    pub(crate) lags: BTreeMap<Lag, Span>,
    pub(crate) relations: Vec<Relation>,
}

/// An argument would undo the profile's wiring or timing.
#[derive(Debug, thiserror::Error)]
#[error(
    "the profile sets {0} for each scenario, and another value would make the verdicts wrong; leave it out"
)]
pub struct ReservedFlag(String);

/// A delay in the subject that no setting shortens.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, strum::Display, strum::EnumIter,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum Lag {
    /// From its start to its first loops.
    StartUp,
    /// Before it answers any change.
    Reaction,
    /// Before it sees a change in the cloud.
    GroupCache,
    /// Within one drain.
    Drain,
    /// After a pod's grace period, before it gives up on the pod.
    StuckPod,
}

/// Something about a group that a subject learns from its tags.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub(crate) enum GroupTrait {
    Managed,
    Atomic,
    Owned,
    UnneededTime,
    UnreadyTime,
}

/// The name of a file in the subject's home folder.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct FileName(pub String);

impl TryFrom<String> for FileName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if name.trim_matches('.').is_empty() || name.contains(['/', '\0']) {
            return Err(format!("`{name}` is not a plain file name"));
        }
        Ok(Self(name))
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Pattern(pub Regex);

impl TryFrom<String> for Pattern {
    type Error = regex::Error;

    fn try_from(pattern: String) -> Result<Self, regex::Error> {
        Regex::new(&pattern).map(Self)
    }
}

impl Profile {
    /// The subject's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether the profile declares a capability.
    pub fn declares(&self, capability: Capability) -> bool {
        self.capabilities.as_ref().is_some_and(|declared| declared.contains(&capability))
    }

    pub(crate) fn compression(&self) -> u32 {
        self.compression.map_or(DEFAULT_COMPRESSION, NonZeroU32::get)
    }

    /// Whether the subject is told this variable, in an argument, the environment or a file.
    pub(crate) fn passes(&self, variable: Variable) -> bool {
        self.args
            .iter()
            .chain(self.env.values())
            .chain(self.files.values())
            .any(|template| template.mentions(variable))
    }

    /// Adds an argument. A fixed value replaces the policy that the profile passes by the same
    /// flag. The error is a flag that carries wiring or a timer.
    pub(crate) fn add_arg(&mut self, arg: Template) -> Result<(), ReservedFlag> {
        for own in [&mut self.args, &mut self.optional_args] {
            let is_overridden = |own: &Template| {
                own.has_variables() && !arg.has_variables() && own.sets_same_flag(&arg)
            };
            if let Some(reserved) = own.iter().find(|own| is_overridden(own) && own.is_reserved()) {
                return Err(ReservedFlag(reserved.flag().unwrap_or_default().to_owned()));
            }
            own.retain(|own| !is_overridden(own));
        }
        self.args.push(arg);
        Ok(())
    }

    /// This profile laid over the one that it extends: maps merge, lists add up, and the rest replaces.
    fn over(self, mut base: Self) -> Result<Self, ReservedFlag> {
        self.args.into_iter().try_for_each(|arg| base.add_arg(arg))?;
        base.optional_args.extend(self.optional_args);
        base.env.extend(self.env);
        base.files.extend(self.files);
        base.group_tags.extend(self.group_tags);
        base.restart_after_exits.extend(self.restart_after_exits);
        base.read_order.extend(self.read_order);
        base.floors.extend(self.floors);
        base.lags.extend(self.lags);
        base.relations.extend(self.relations);
        Ok(Self {
            name: self.name,
            command: self.command.or(base.command),
            capabilities: self.capabilities.or(base.capabilities),
            removal_mark: self.removal_mark.or(base.removal_mark),
            candidate_mark: self.candidate_mark.or(base.candidate_mark),
            heartbeat: self.heartbeat.or(base.heartbeat),
            log_problems: self.log_problems.or(base.log_problems),
            compression: self.compression.or(base.compression),
            ..base
        })
    }
}
