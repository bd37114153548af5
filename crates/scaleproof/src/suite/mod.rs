//! Scenarios: loading them, and choosing among them.

mod parse;
mod shard;

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::str::FromStr;

use cucumber::gherkin::tagexpr::TagOperation;
use cucumber::tag::Ext;
use include_dir::{Dir, include_dir};
use regex::Regex;
use sha2::{Digest, Sha256};

pub use self::shard::Shard;
use crate::capability::Capability;
use crate::source::{Source, SourceError};
use crate::steps::{Action, Definition, Steps, VOCABULARY, Vocabulary};

static BUILT_IN: Dir = include_dir!("$CARGO_MANIFEST_DIR/built-in/features");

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
    pub(crate) feature: String,
    pub(crate) file: String,
    pub(crate) line: usize,
    pub(crate) tags: Vec<String>,
    pub(crate) steps: Vec<Step>,
}

#[derive(Clone)]
pub(crate) struct Step {
    /// With its keyword.
    pub text: String,
    pub line: usize,
    /// Its table or doc string, as it would be written.
    pub attachment: Option<String>,
    pub definition: Definition,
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
        Self::default().with(paths, &VOCABULARY)
    }

    /// Adds feature files, and those below folders, which may use steps of your own.
    pub fn and(self, paths: &[impl AsRef<Path>], steps: &Steps) -> Result<Self, SourceError> {
        self.with(paths, &steps.0)
    }

    fn with(self, paths: &[impl AsRef<Path>], steps: &Vocabulary) -> Result<Self, SourceError> {
        let mut sources = Vec::new();
        for path in paths.iter().map(AsRef::as_ref) {
            let before = sources.len();
            read_features(path, 0, &mut sources)?;
            if sources.len() == before {
                return Err(SourceError::new(path, "this folder has no .feature file"));
            }
        }
        self.extend(&sources, steps)
    }

    /// Parses feature files that are in memory.
    pub fn parse(sources: &[Source]) -> Result<Self, SourceError> {
        Self::default().extend(sources, &VOCABULARY)
    }

    /// Like [`Suite::parse`], with steps of your own.
    pub fn parse_with(sources: &[Source], steps: &Steps) -> Result<Self, SourceError> {
        Self::default().extend(sources, &steps.0)
    }

    fn extend(self, sources: &[Source], steps: &Vocabulary) -> Result<Self, SourceError> {
        let mut scenarios = self.scenarios;
        let mut places: BTreeMap<_, _> =
            scenarios.iter().map(|scenario| (scenario.id.clone(), scenario.place())).collect();
        for source in sources {
            for scenario in parse::scenarios(source, steps)? {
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

    /// Changes whenever what the scenarios stage or demand does, and not with their layout.
    pub(crate) fn digest(&self) -> String {
        let mut digest = Sha256::new();
        for scenario in &self.scenarios {
            let steps = scenario.steps.iter();
            let steps = steps.flat_map(|step| [&step.text].into_iter().chain(&step.attachment));
            for part in [&scenario.id].into_iter().chain(&scenario.tags).chain(steps) {
                digest.update(part);
                digest.update([0]);
            }
        }
        hex::encode(&digest.finalize()[..6])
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

    /// Ranks scenarios by how long they take on the wall clock.
    pub(crate) fn length(&self) -> (usize, usize) {
        (self.steps.iter().filter(|step| step.definition.slow).count(), self.steps.len())
    }

    /// Whether every autoscaler owes it.
    pub fn is_core(&self) -> bool {
        self.tags.iter().any(|tag| tag == "core")
    }

    /// `core` if it is, and the capabilities that it needs.
    pub(crate) fn levels(&self) -> impl Iterator<Item = String> {
        let core = self.is_core().then(|| "core".to_owned());
        core.into_iter().chain(self.capabilities().map(|each| each.to_string()))
    }

    /// The capabilities that it needs.
    pub fn capabilities(&self) -> impl Iterator<Item = Capability> {
        self.tags.iter().filter_map(|tag| tag.parse().ok())
    }
}
