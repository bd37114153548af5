//! Scenarios: loading them, and choosing among them.

mod parse;

use std::fs;
use std::path::Path;
use std::str::FromStr;

use cucumber::gherkin::tagexpr::TagOperation;
use cucumber::tag::Ext;
use include_dir::{Dir, include_dir};
use regex::Regex;

use crate::capability::Capability;
use crate::source::{Source, SourceError};
use crate::steps::{Action, Definition};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/../../features");

/// Also ends a circle of links.
const DEEPEST_FOLDER: usize = 16;
/// Far above any real expression, and far below what would overflow its parser's stack.
const LONGEST_TAG_EXPRESSION: usize = 1000;

/// Scenarios, in the order of their files.
#[derive(Clone, Default)]
pub struct Suite {
    scenarios: Vec<Scenario>,
}

/// One scenario, or one row of an outline, ready to run.
#[derive(Clone)]
pub struct Scenario {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) tags: Vec<String>,
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone)]
pub(crate) struct Step {
    pub text: String,
    pub definition: &'static Definition,
    pub action: Action,
}

/// A Cucumber tag expression, such as `@core and not @DOWN-03`.
#[derive(Clone, Debug)]
pub struct Tags(TagOperation);

impl FromStr for Tags {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.len() > LONGEST_TAG_EXPRESSION {
            return Err(format!(
                "a tag expression may have up to {LONGEST_TAG_EXPRESSION} characters"
            ));
        }
        text.parse()
            .map(Self)
            .map_err(|_| "expected a tag expression, such as `@core and not @DOWN-03`".to_owned())
    }
}

impl Suite {
    /// The conformance suite.
    pub fn built_in() -> Result<Self, SourceError> {
        let mut files: Vec<_> = BUILT_IN.dirs().flat_map(Dir::files).collect();
        files.sort_by_key(|file| file.path());
        let sources = files.into_iter().map(|file| {
            Source::new(
                Path::new("features").join(file.path()).display().to_string(),
                file.contents_utf8().unwrap_or_default(),
            )
        });
        Self::parse(&sources.collect::<Result<Vec<_>, _>>()?)
    }

    /// Loads feature files, and those below folders.
    pub fn load(paths: &[impl AsRef<Path>]) -> Result<Self, SourceError> {
        let mut sources = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let before = sources.len();
            read_features(path, 0, &mut sources)?;
            if sources.len() == before {
                return Err(SourceError::new(path, "this folder has no .feature file"));
            }
        }
        Self::parse(&sources)
    }

    /// Parses feature files that are in memory.
    pub fn parse(sources: &[Source]) -> Result<Self, SourceError> {
        let mut scenarios: Vec<Scenario> = Vec::new();
        let mut places = std::collections::BTreeMap::new();
        for source in sources {
            for scenario in parse::scenarios(source)? {
                if let Some(other) = places.insert(scenario.id.clone(), scenario.place()) {
                    return Err(source.error(
                        scenario.line,
                        format!("the id {} is taken by the scenario at {other}; give one of them another id tag, such as @MINE-01", scenario.id),
                    ));
                }
                scenarios.push(scenario);
            }
        }
        Ok(Self { scenarios })
    }

    /// Keeps the scenarios whose tags match, and whose [title](Scenario::title) does.
    pub fn select(mut self, tags: Option<&Tags>, title: Option<&Regex>) -> Self {
        self.scenarios.retain(|scenario| {
            tags.is_none_or(|tags| tags.0.eval(&scenario.tags))
                && title.is_none_or(|title| title.is_match(&scenario.title()))
        });
        self
    }

    /// The scenarios.
    pub fn scenarios(&self) -> &[Scenario] {
        &self.scenarios
    }
}

fn read_features(path: &Path, depth: usize, sources: &mut Vec<Source>) -> Result<(), SourceError> {
    if !path.is_dir() {
        if depth == 0 || path.extension().is_some_and(|extension| extension == "feature") {
            sources.push(Source::read(path)?);
        }
        return Ok(());
    }
    if depth == DEEPEST_FOLDER {
        return Err(SourceError::new(path, format!("folders go more than {DEEPEST_FOLDER} deep")));
    }
    let entries = fs::read_dir(path)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>());
    let mut entries = entries.map_err(|error| SourceError::new(path, error))?;
    entries.sort();
    entries.iter().try_for_each(|entry| read_features(entry, depth + 1, sources))
}

impl Scenario {
    /// Its id tag, with `.N` for row N of an outline; without such a tag, its file's name and its line.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Its id and its name.
    pub fn title(&self) -> String {
        format!("{} {}", self.id, self.name)
    }

    /// The name of its file's folder.
    pub fn area(&self) -> &str {
        self.file.rsplit('/').nth(1).unwrap_or(".")
    }

    /// Whether it is a row of an outline, other than the first.
    pub fn repeats_an_outline(&self) -> bool {
        self.id.rsplit_once('.').is_some_and(|(_, row)| row != "1")
    }

    /// Its file and line.
    pub fn place(&self) -> String {
        format!("{}:{}", self.file, self.line)
    }

    /// Whether every autoscaler owes it.
    pub fn is_core(&self) -> bool {
        self.tags.iter().any(|tag| tag == "core")
    }

    /// The capabilities that it needs.
    pub fn capabilities(&self) -> impl Iterator<Item = Capability> {
        self.tags.iter().filter_map(|tag| tag.parse().ok())
    }
}
