//! The verdicts of a run as a file, for a later run to be held against.

use std::collections::BTreeMap;
use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::{Scenario, Source, SourceError, Verdict};

const FORMAT_VERSION: u32 = 1;

/// A verdict for each scenario, by id.
#[derive(Debug, Serialize, Deserialize)]
pub struct Verdicts {
    #[serde(rename = "scaleproof-verdicts")]
    version: u32,
    verdicts: BTreeMap<String, Word>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
enum Word {
    Passed,
    Skipped,
    Failed,
    Inconclusive,
}

impl Default for Verdicts {
    fn default() -> Self {
        Self { version: FORMAT_VERSION, verdicts: BTreeMap::new() }
    }
}

impl Verdicts {
    /// Reads a YAML or JSON file.
    pub fn load(path: &Path) -> Result<Self, SourceError> {
        let source = Source::read(path)?;
        match source.yaml::<Self>()? {
            Self { version, .. } if version > FORMAT_VERSION => Err(source.error(
                None,
                format!("the file has format version {version}, and this release reads up to {FORMAT_VERSION}"),
            )),
            verdicts => Ok(verdicts),
        }
    }

    /// Writes a YAML file.
    pub fn save(&self, path: &Path) -> io::Result<()> {
        fs::write(path, serde_saphyr::to_string(self).map_err(io::Error::other)?)
    }

    /// Enters a scenario's verdict.
    pub fn add(&mut self, scenario: &Scenario, verdict: &Verdict) {
        let word = match verdict {
            Verdict::Passed => Word::Passed,
            Verdict::Skipped(_) => Word::Skipped,
            Verdict::Failed(_) => Word::Failed,
            Verdict::Inconclusive(_) => Word::Inconclusive,
        };
        self.verdicts.insert(scenario.id().to_owned(), word);
    }

    /// A line for each of these verdicts that is not the expected one. A scenario that the other
    /// file lacks is expected to pass or be skipped, and none is expected to be inconclusive.
    pub fn surprises(&self, expected: &Self) -> Vec<String> {
        let lines =
            self.verdicts.iter().filter_map(|(id, word)| match (expected.verdicts.get(id), word) {
                (_, Word::Inconclusive) | (None, Word::Failed) => Some(format!("{id}: {word}")),
                (Some(known), _) if known != word => {
                    Some(format!("{id}: {word}, expected {known}"))
                }
                _ => None,
            });
        lines.collect()
    }
}
