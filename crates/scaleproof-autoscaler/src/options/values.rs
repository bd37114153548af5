//! The values that flags take.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use scaleproof_fit::parse_duration;
use scaleproof_planner::{Expander, Limits};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Bounds {
    pub(crate) min: u32,
    pub(crate) max: u32,
}

impl Bounds {
    pub(super) fn times(self, unit: i64) -> Limits {
        Limits {
            min: unit.saturating_mul(self.min.into()),
            max: unit.saturating_mul(self.max.into()),
        }
    }
}

impl FromStr for Bounds {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let size = |text: &str| text.parse::<u64>().map(|size| size.try_into().unwrap_or(u32::MAX));
        match text.split_once(':').map(|(min, max)| (size(min), size(max))) {
            Some((Ok(min), Ok(max))) if min <= max => Ok(Self { min, max }),
            Some((Ok(_), Ok(_))) => Err("the minimum is above the maximum"),
            _ => Err("expected MIN:MAX in whole numbers"),
        }
    }
}

#[derive(Debug, Clone)]
pub(crate) struct NamedGroup {
    pub(crate) name: String,
    pub(crate) bounds: Bounds,
}

impl FromStr for NamedGroup {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.match_indices(':').nth(1).map(|(at, _)| (&text[..at], &text[at + 1..])) {
            Some((bounds, name)) if !name.is_empty() => {
                Ok(Self { name: name.to_owned(), bounds: bounds.parse()? })
            }
            _ => Err("expected MIN:MAX:NAME"),
        }
    }
}

/// Tags that a group must all have. A key without a value accepts any.
#[derive(Debug, Clone)]
pub(crate) struct TagQuery(pub(crate) Vec<(String, Option<String>)>);

impl FromStr for TagQuery {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let tags = text.strip_prefix("asg:tag=").ok_or("expected asg:tag=KEY[=VALUE],...")?;
        let tags = tags.split(',').map(|tag| match tag.split_once('=').unwrap_or((tag, "")) {
            ("", _) => Err("a tag has no key"),
            (key, value) => Ok((key.to_owned(), (!value.is_empty()).then(|| value.to_owned()))),
        });
        tags.collect::<Result<_, _>>().map(Self)
    }
}

impl TagQuery {
    pub(crate) fn matches(&self, tags: &BTreeMap<String, String>) -> bool {
        self.0.iter().all(|(key, wanted)| {
            tags.get(key).is_some_and(|value| wanted.as_ref().is_none_or(|wanted| wanted == value))
        })
    }
}

pub(super) fn switch(text: &str) -> Result<bool, &'static str> {
    match text {
        "1" | "t" | "T" | "true" | "True" | "TRUE" => Ok(true),
        "0" | "f" | "F" | "false" | "False" | "FALSE" => Ok(false),
        _ => Err("expected true or false"),
    }
}

pub(super) fn positive_duration(text: &str) -> Result<Duration, String> {
    match parse_duration(text) {
        Ok(Duration::ZERO) => Err("must be longer than zero".to_owned()),
        parsed => parsed.map_err(|error| error.to_string()),
    }
}

pub(super) fn share(text: &str) -> Result<f64, &'static str> {
    (text.parse().ok())
        .filter(|share: &f64| share.is_finite() && *share >= 0.0)
        .ok_or("expected a share such as 0.5")
}

pub(super) fn expander(text: &str) -> Result<Expander, &'static str> {
    Ok(match text {
        "least-waste" => Expander::LeastWaste,
        "most-pods" => Expander::MostPods,
        "least-nodes" => Expander::LeastNodes,
        "priority" => Expander::Priority,
        "random" => Expander::Random,
        _ => return Err("expected least-waste, most-pods, least-nodes, priority or random"),
    })
}
