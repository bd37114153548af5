//! A subject's profile: how to start it, what it can do, and how far its time can shrink.

mod known;
mod load;
mod relation;
mod template;

use std::collections::{BTreeMap, BTreeSet};
use std::num::NonZeroU32;

use regex::Regex;
use schemars::JsonSchema;
use serde::Deserialize;
use testcontainers::core::ImageReference;

pub(crate) use self::known::Known;
use self::known::KnownFailure;
pub(crate) use self::relation::Relation;
pub(crate) use self::template::{Template, Values, Variable, flag_name};
use crate::capability::Capability;
use crate::settings::{Span, Timer};

/// A minute becomes a second.
const DEFAULT_COMPRESSION: u32 = 60;

/// Everything that the harness knows about an autoscaler.
#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(extend("required" = ["name"]))]
pub struct Profile {
    /// Where an editor finds this schema. The harness ignores it.
    #[serde(rename = "$schema")]
    schema: Option<String>,
    /// What reports call the subject.
    pub(crate) name: String,
    /// A built-in name or a path. Maps merge, lists add up, and the rest replaces.
    extends: Option<String>,
    /// A program on PATH, or a path from the profile's folder.
    pub(crate) command: Option<String>,
    /// A container image, in place of a command.
    #[schemars(with = "Option<String>")]
    pub(crate) image: Option<Image>,
    /// Its arguments.
    pub(crate) args: Vec<Template>,
    /// Flags that are passed only if its --help lists them.
    pub(crate) optional_args: Vec<Template>,
    /// Names of further flags, without dashes, whose values from a deployment are left out.
    pub(crate) reserved_flags: BTreeSet<String>,
    /// Names of flags in `args` for which a deployment must have the same value.
    pub(crate) required_flags: BTreeSet<String>,
    /// Names of further flags, without dashes, that change what it should decide.
    pub(crate) policy_flags: BTreeSet<String>,
    /// Its environment.
    pub(crate) env: BTreeMap<String, Template>,
    /// Files for its home folder, by name.
    pub(crate) files: BTreeMap<FileName, Template>,
    /// The tags by which it knows each kind of group.
    pub(crate) group_tags: BTreeMap<GroupTrait, BTreeMap<String, Template>>,
    /// What it claims beyond the core.
    capabilities: Option<BTreeSet<Capability>>,
    /// The key of its taint for a node that is being removed.
    pub(crate) removal_mark: Option<String>,
    /// The key of its taint for an unneeded node.
    pub(crate) candidate_mark: Option<String>,
    /// A call that it makes once in every loop, such as `update configmaps`.
    pub(crate) heartbeat: Option<String>,
    /// Matches the log lines to quote with a failure.
    pub(crate) log_problems: Option<Pattern>,
    /// Matches the line with which it exits at start for a setting that its release lacks.
    pub(crate) log_unsupported: Option<Pattern>,
    /// Matches where it logs its release, which is the first group.
    pub(crate) log_version: Option<Pattern>,
    /// Exit codes after which it is restarted, and not failed.
    pub(crate) restart_after_exits: Vec<i32>,
    /// For a resource, the watches that must open before its list or watch is answered.
    pub(crate) read_order: BTreeMap<String, Vec<String>>,
    /// What timers are divided by on the wall clock; 60 by default.
    compression: Option<NonZeroU32>,
    /// The least value of each timer after compression.
    pub(crate) floors: BTreeMap<Timer, Span>,
    /// Delays that no setting shortens.
    pub(crate) lags: BTreeMap<Lag, Span>,
    /// Inequalities that must hold between timers, lags and `boot-time`.
    pub(crate) relations: Vec<Relation>,
    /// Its known defects. Any other failure is labelled new.
    known_failures: Vec<KnownFailure>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Image(pub ImageReference);

impl TryFrom<String> for Image {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse().map(Self).map_err(|_| format!("`{name}` is not an image"))
    }
}

/// An argument would undo the profile's wiring or timing.
#[derive(Debug, thiserror::Error)]
#[error(
    "the profile sets {0} for each scenario, and another value would make the verdicts wrong; leave it out"
)]
struct ReservedFlag(String);

/// A delay in the subject that no setting shortens.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumIter,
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
    /// Before it looks again at a node that it could not remove.
    Recheck,
    /// Within one drain.
    Drain,
    /// After a pod's grace period, before it gives up on the pod.
    StuckPod,
    /// Before it looks again at a node with a removal mark that it did not set in this life.
    StrayMark,
}

/// Something about a group that a subject learns from its tags.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema, strum::Display,
)]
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
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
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

/// A regular expression.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(with = "String")]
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

    /// The JSON Schema of a profile's file.
    pub fn schema() -> String {
        format!("{:#}", schemars::schema_for!(Self).as_value())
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
    fn add_arg(&mut self, arg: Template) -> Result<(), ReservedFlag> {
        for own in [&mut self.args, &mut self.optional_args] {
            let is_overridden = |own: &Template| {
                own.has_variables()
                    && !arg.has_variables()
                    && own.flag_name().is_some_and(|name| arg.flag_name() == Some(name))
            };
            if let Some(reserved) = own.iter().find(|own| is_overridden(own) && own.is_reserved()) {
                return Err(ReservedFlag(format!(
                    "--{}",
                    reserved.flag_name().unwrap_or_default()
                )));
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
        base.reserved_flags.extend(self.reserved_flags);
        base.required_flags.extend(self.required_flags);
        base.policy_flags.extend(self.policy_flags);
        base.known_failures.extend(self.known_failures);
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
            image: self.image.or(base.image.filter(|_| self.command.is_none())),
            command: self.command.or(base.command),
            capabilities: self.capabilities.or(base.capabilities),
            removal_mark: self.removal_mark.or(base.removal_mark),
            candidate_mark: self.candidate_mark.or(base.candidate_mark),
            heartbeat: self.heartbeat.or(base.heartbeat),
            log_problems: self.log_problems.or(base.log_problems),
            log_unsupported: self.log_unsupported.or(base.log_unsupported),
            log_version: self.log_version.or(base.log_version),
            compression: self.compression.or(base.compression),
            ..base
        })
    }
}
