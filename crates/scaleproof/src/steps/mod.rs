//! The vocabulary of feature files.
//!
//! A step is bound to its arguments when its file is loaded, so every mistake in a feature is
//! reported with its line before anything runs.

mod arguments;
mod autoscaler;
mod cloud;
mod documents;
mod expect_groups;
mod expect_growth;
mod expect_nodes;
mod expect_pods;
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

use self::arguments::{Argument, Arguments};
use crate::stage::Stage;
use crate::verdict::Outcome;

/// A step with its arguments, ready to run.
pub(crate) type Action =
    Arc<dyn for<'a> Fn(&'a mut Stage) -> LocalBoxFuture<'a, Outcome> + Send + Sync>;
type Binder = Box<dyn Fn(&mut Arguments) -> Result<Action, Misstep> + Send + Sync>;

pub(crate) static VOCABULARY: LazyLock<Vocabulary> = LazyLock::new(|| {
    let mut vocabulary = Vocabulary(Vec::new());
    for define in [
        autoscaler::define,
        cloud::define,
        workloads::define,
        nodes::define,
        gate::define,
        expect_pods::define,
        expect_growth::define,
        expect_removal::define,
        expect_nodes::define,
        expect_groups::define,
        expect_reports::define,
    ] {
        define(&mut vocabulary);
    }
    vocabulary
});

pub(crate) struct Vocabulary(Vec<Definition>);

pub(crate) struct Definition {
    /// A Cucumber expression.
    pub expression: &'static str,
    pub meaning: &'static str,
    pub role: Role,
    /// Whether it may wait out a subject's group cache or provision time.
    pub slow: bool,
    pattern: Regex,
    bind: Binder,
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
pub(crate) struct Misstep {
    /// The row of its table or the line of its doc string, from 0, if the fault is there.
    pub row: Option<usize>,
    pub message: String,
}

impl From<String> for Misstep {
    fn from(message: String) -> Self {
        Self { row: None, message }
    }
}

impl Vocabulary {
    fn add<A: Argument>(
        &mut self,
        role: Role,
        expression: &'static str,
        meaning: &'static str,
        run: impl AsyncFn(&mut Stage, A) -> Outcome + Copy + Send + Sync + 'static,
    ) -> &mut Definition {
        let parameters = HashMap::from([
            ("timer", "[a-z]+ (?:time|interval)|delay after [a-z]+|[a-z ]+ delay"),
            ("mishap", "never joins|joins .+"),
            ("call", "[a-z-]+"),
        ]);
        let pattern = Expression::regex_with_parameters(expression, &parameters)
            .expect("the vocabulary's expressions are valid");
        let bind = move |arguments: &mut Arguments| -> Result<Action, Misstep> {
            let bound = A::take(arguments)?;
            Ok(Arc::new(move |stage| {
                let bound = bound.clone();
                Box::pin(async move { run(stage, bound).await })
            }))
        };
        self.0.push_mut(Definition {
            expression,
            meaning,
            role,
            slow: false,
            pattern,
            bind: Box::new(bind),
        })
    }

    pub fn definitions(&self) -> &[Definition] {
        &self.0
    }

    pub fn knows(&self, text: &str) -> bool {
        self.0.iter().any(|definition| definition.pattern.is_match(text))
    }

    pub fn bind(
        &self,
        text: &str,
        table: Option<&[Vec<String>]>,
        document: Option<&str>,
    ) -> Result<(&Definition, Action), Misstep> {
        let found = self
            .0
            .iter()
            .find_map(|definition| Some((definition, definition.pattern.captures(text)?)));
        let (definition, captures) = found.ok_or_else(|| self.unknown(text))?;
        // A parameter may have a group for each way of writing it, of which one takes part.
        let words: Vec<_> = captures.iter().skip(1).flatten().map(|word| word.as_str()).collect();
        let mut arguments = Arguments { words: words.into_iter(), table, document };
        let action = (definition.bind)(&mut arguments)?;
        if arguments.table.is_some() {
            return Err("this step takes no table".to_owned().into());
        }
        if arguments.document.is_some() {
            return Err("this step takes no doc string".to_owned().into());
        }
        Ok((definition, action))
    }

    fn unknown(&self, text: &str) -> String {
        let likeness =
            |definition: &&Definition| strsim::sorensen_dice(text, definition.expression);
        let nearest = self.0.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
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
