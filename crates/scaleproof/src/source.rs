//! Files that users write, and errors that point into them.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::de::DeserializeOwned;

/// Far above any real feature file or profile.
const MOST_BYTES: usize = 256 << 10;
const MOST_LINES: usize = 5_000;
/// How like a known word an unknown one must be for a suggestion, from 0 to 1.
const NEAR_ENOUGH: f64 = 0.6;

/// The text of a feature file or profile, and the name by which errors call it.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
}

/// What is wrong with a file, and where.
#[derive(Debug, thiserror::Error)]
pub struct SourceError {
    file: String,
    line: Option<usize>,
    message: String,
}

impl Source {
    /// Takes text that is in memory.
    pub fn new(name: impl Into<String>, text: &str) -> Result<Self, SourceError> {
        Self::unmarked(name.into(), text).within_limits()
    }

    /// Reads a UTF-8 file.
    pub fn read(path: &Path) -> Result<Self, SourceError> {
        Self::read_up_to(path, MOST_BYTES, too_large)?.within_limits()
    }

    /// Reads a UTF-8 file that a program wrote, which may be far longer than one that people write.
    pub(crate) fn read_large(path: &Path, mebibytes: usize) -> Result<Self, SourceError> {
        Self::read_up_to(path, mebibytes << 20, || {
            format!("the file is over the limit of {mebibytes} MiB")
        })
    }

    fn read_up_to(
        path: &Path,
        most: usize,
        too_large: impl Fn() -> String,
    ) -> Result<Self, SourceError> {
        let error = |message: String| SourceError::new(path, message);
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(most as u64 + 1).read_to_end(&mut bytes))
            .map_err(|cause: io::Error| error(cause.to_string()))?;
        if bytes.len() > most {
            return Err(error(too_large()));
        }
        let text = String::from_utf8(bytes)
            .map_err(|cause| error(format!("save the file as UTF-8 ({cause})")))?;
        Ok(Self::unmarked(path.display().to_string(), &text))
    }

    fn unmarked(name: String, text: &str) -> Self {
        Self { name, text: text.trim_start_matches('\u{feff}').to_owned() }
    }

    fn within_limits(self) -> Result<Self, SourceError> {
        match self.text.len() > MOST_BYTES || self.text.lines().count() > MOST_LINES {
            true => Err(self.error(None, too_large())),
            false => Ok(self),
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn yaml<T: DeserializeOwned>(&self) -> Result<T, SourceError> {
        let options = serde_saphyr::options! { with_snippet: false };
        serde_saphyr::from_str_with_options(&self.text, options)
            .map_err(|error| self.yaml_error(&error))
    }

    pub(crate) fn yaml_documents<T: DeserializeOwned>(&self) -> Result<Vec<T>, SourceError> {
        // As for kubectl, the last of two equal keys counts. The file's size is bound enough.
        let most = self.text.len() + MOST_BYTES;
        let options = serde_saphyr::options! {
            with_snippet: false,
            strict_booleans: true,
            non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
            duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins,
            budget: serde_saphyr::budget! { max_nodes: most, max_events: 2 * most, max_documents: most },
        };
        serde_saphyr::from_multiple_with_options(&self.text, options)
            .map_err(|error| self.yaml_error(&error))
    }

    fn yaml_error(&self, error: &serde_saphyr::Error) -> SourceError {
        use serde_saphyr::Error::{SerdeUnknownField, SerdeUnknownVariant};
        let line = error.location().and_then(|location| usize::try_from(location.line()).ok());
        let message = match error {
            SerdeUnknownField { field, expected, .. } => unknown("field", field, expected),
            SerdeUnknownVariant { variant, expected, .. } => unknown("variant", variant, expected),
            _ => error.render_with_formatter(&serde_saphyr::UserMessageFormatter),
        };
        self.error(line, message)
    }

    /// Refuses a stored file that a later release wrote.
    pub(crate) fn check_version(&self, version: u32, newest: u32) -> Result<(), SourceError> {
        if version > newest {
            return Err(self.error(
                None,
                format!(
                    "the file has format version {version}, and this release reads up to {newest}"
                ),
            ));
        }
        Ok(())
    }

    pub(crate) fn error(
        &self,
        line: impl Into<Option<usize>>,
        message: impl ToString,
    ) -> SourceError {
        SourceError { file: self.name.clone(), line: line.into(), message: message.to_string() }
    }
}

fn too_large() -> String {
    format!("the file is over the limit of {} KiB or {MOST_LINES} lines", MOST_BYTES >> 10)
}

impl SourceError {
    pub(crate) fn new(path: &Path, message: impl ToString) -> Self {
        Self { file: path.display().to_string(), line: None, message: message.to_string() }
    }
}

impl fmt::Display for SourceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}: {}", self.file, self.message),
            None => write!(f, "{}: {}", self.file, self.message),
        }
    }
}

/// The message for a word that is none of the `known` ones.
pub(crate) fn unknown(
    what: &str,
    word: &str,
    known: impl IntoIterator<Item = impl ToString>,
) -> String {
    let known: Vec<_> = known.into_iter().map(|each| each.to_string()).collect();
    let likeness =
        |each: &String| strsim::normalized_damerau_levenshtein(each, &word.to_lowercase());
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest.filter(|nearest| likeness(nearest) >= NEAR_ENOUGH) {
        Some(nearest) => format!("unknown {what} `{word}`; did you mean `{nearest}`?"),
        None => format!("unknown {what} `{word}`; expected one of: {}", known.join(", ")),
    }
}

/// Parses the name of one of an enum's variants.
pub(crate) fn variant<T: strum::IntoEnumIterator + fmt::Display>(
    what: &str,
    word: &str,
) -> Result<T, String> {
    T::iter().find(|each| each.to_string() == word).ok_or_else(|| unknown(what, word, T::iter()))
}

/// Text from a file or a subject, with nothing in it that a terminal would obey or XML refuse.
pub(crate) fn plain(text: &str) -> String {
    let is_unfit = |c: char| (c.is_control() && c != '\n') || matches!(c, '\u{fffe}' | '\u{ffff}');
    console::strip_ansi_codes(text).replace(is_unfit, " ")
}
