//! The vocabulary of feature files.
//!
//! A step is bound to its arguments when its file is loaded, so every mistake in a feature is
//! reported with its line before anything runs.

mod arguments;
mod autoscaler;
mod cloud;
mod custom;
mod documents;
mod expect_groups;
mod expect_growth;
mod expect_nodes;
mod expect_pods;
mod expect_progress;
mod expect_removal;
mod expect_reports;
mod gate;
mod group_table;
mod nodes;
mod patience;
mod tables;
mod workloads;

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use cucumber_expressions::Expression;
use futures::future::LocalBoxFuture;
use regex::Regex;

pub use self::arguments::Argument;
use self::arguments::Arguments;
pub use self::custom::{Scene, Steps};
pub(crate) use self::documents::unindented;
#[cfg(target_os = "linux")]
pub(crate) use self::expect_reports::{status_field, status_text};
use crate::stage::Stage;
use crate::verdict::Outcome;

/// A step with its arguments, ready to run.
pub(crate) type Action =
    Arc<dyn for<'a> Fn(&'a mut Stage) -> LocalBoxFuture<'a, Outcome> + Send + Sync>;
type Binder = Box<dyn Fn(&mut Arguments) -> Result<Action, Misstep> + Send + Sync>;

pub(crate) static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(Vocabulary::built_in);

type Topic = (&'static str, fn(&mut Vocabulary));

const TOPICS: [Topic; 12] = [
    ("The autoscaler", autoscaler::define),
    ("Groups and the cloud", cloud::define),
    ("Workloads", workloads::define),
    ("Nodes", nodes::define),
    ("The gate", gate::define),
    ("Checks on pods", expect_pods::define),
    ("Checks on growth", expect_growth::define),
    ("Checks on removal", expect_removal::define),
    ("Checks on nodes", expect_nodes::define),
    ("Checks on groups", expect_groups::define),
    ("Checks on progress", expect_progress::define),
    ("Checks on status and events", expect_reports::define),
];

pub(crate) struct Vocabulary {
    entries: Vec<Entry>,
    /// The topic of the steps that are added next.
    topic: &'static str,
}

struct Entry {
    definition: Definition,
    pattern: Regex,
    bind: Binder,
}

#[derive(Clone, Copy)]
pub(crate) struct Definition {
    /// A Cucumber expression.
    pub expression: &'static str,
    pub meaning: &'static str,
    pub topic: &'static str,
    pub role: Role,
    /// Whether it may wait out a subject's group cache or provision time.
    pub slow: bool,
}

/// Where in a scenario a step makes sense.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// Before the autoscaler starts, because it shapes its command line.
    Configure,
    /// Anywhere.
    Change,
    Start,
    /// After the autoscaler starts.
    Wait,
    /// After the autoscaler starts, and it can fail.
    Check,
}

/// What is wrong with a step as written.
#[derive(Debug)]
pub struct Misstep {
    /// The row of its table or the line of its doc string, from 0, if the fault is there.
    pub(crate) row: Option<usize>,
    pub(crate) message: String,
}

impl From<String> for Misstep {
    fn from(message: String) -> Self {
        Self { row: None, message }
    }
}

impl Vocabulary {
    fn built_in() -> Self {
        let mut vocabulary = Self { entries: Vec::new(), topic: "" };
        for (topic, define) in TOPICS {
            vocabulary.topic = topic;
            define(&mut vocabulary);
        }
        Self { topic: "Your own", ..vocabulary }
    }

    fn add<A: Argument>(
        &mut self,
        role: Role,
        expression: &'static str,
        meaning: &'static str,
        run: impl AsyncFn(&mut Stage, A) -> Outcome + Clone + Send + Sync + 'static,
    ) -> &mut Definition {
        let parameters = HashMap::from([
            ("timer", "[a-z]+ (?:time|interval)|delay after [a-z]+|[a-z ]+ delay"),
            ("mishap", "never joins|joins .+"),
            ("call", "[a-z-]+"),
        ]);
        let pattern = Expression::regex_with_parameters(expression, &parameters)
            .unwrap_or_else(|error| panic!("`{expression}` is not a Cucumber expression: {error}"));
        let bind = move |arguments: &mut Arguments| -> Result<Action, Misstep> {
            let (bound, run) = (A::take(arguments)?, run.clone());
            Ok(Arc::new(move |stage| {
                let (bound, run) = (bound.clone(), run.clone());
                Box::pin(async move { run(stage, bound).await })
            }))
        };
        let definition = Definition { expression, meaning, topic: self.topic, role, slow: false };
        &mut self.entries.push_mut(Entry { definition, pattern, bind: Box::new(bind) }).definition
    }

    pub fn definitions(&self) -> impl Iterator<Item = Definition> {
        self.entries.iter().map(|entry| entry.definition)
    }

    pub fn knows(&self, text: &str) -> bool {
        self.entries.iter().any(|entry| entry.pattern.is_match(text))
    }

    pub fn bind(
        &self,
        text: &str,
        table: Option<&[Vec<String>]>,
        document: Option<&str>,
    ) -> Result<(Definition, Action), Misstep> {
        let mut found = self.entries.iter().filter(|entry| entry.pattern.is_match(text));
        let entry = found.next().ok_or_else(|| self.unknown(text))?;
        if let Some(other) = found.next() {
            let [one, other] = [entry, other].map(|each| each.definition.expression);
            return Err(format!("this step could be `{one}` or `{other}`").into());
        }
        let captures = entry.pattern.captures(text).ok_or_else(|| self.unknown(text))?;
        // A parameter may have a group for each way of writing it, of which one takes part.
        let words: Vec<_> = captures.iter().skip(1).flatten().map(|word| word.as_str()).collect();
        let mut arguments = Arguments { words: words.into_iter(), table, document };
        let action = (entry.bind)(&mut arguments)?;
        if arguments.table.is_some() {
            return Err("this step takes no table".to_owned().into());
        }
        if arguments.document.is_some() {
            return Err("this step takes no doc string".to_owned().into());
        }
        Ok((entry.definition, action))
    }

    fn unknown(&self, text: &str) -> String {
        let likeness = |definition: &Definition| strsim::sorensen_dice(text, definition.expression);
        let nearest = self.definitions().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let nearest = nearest.map_or("", |definition| definition.expression);
        format!(
            "unknown step `{text}`\n  the nearest is `{nearest}`; `scaleproof steps` lists them all"
        )
    }
}

impl Definition {
    fn slow(&mut self) {
        self.slow = true;
    }
}
