//! Files that users write, and errors that point into them.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

/// Far above any real feature file or profile.
const MOST_BYTES: usize = 256 << 10;
const MOST_LINES: usize = 5_000;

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
        let source =
            Self { name: name.into(), text: text.trim_start_matches('\u{feff}').to_owned() };
        if text.len() > MOST_BYTES || text.lines().count() > MOST_LINES {
            return Err(source.error(None, too_large()));
        }
        Ok(source)
    }

    /// Reads a UTF-8 file.
    pub fn read(path: &Path) -> Result<Self, SourceError> {
        let error = |message: String| SourceError::new(path, message);
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(|cause: io::Error| error(cause.to_string()))?;
        if bytes.len() > MOST_BYTES {
            return Err(error(too_large()));
        }
        let text = String::from_utf8(bytes)
            .map_err(|cause| error(format!("save the file as UTF-8 ({cause})")))?;
        Self::new(path.display().to_string(), &text)
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn yaml<T: serde::de::DeserializeOwned>(&self) -> Result<T, SourceError> {
        let options = serde_saphyr::options! { with_snippet: false };
        serde_saphyr::from_str_with_options(&self.text, options).map_err(|error| {
            let line = error.location().and_then(|location| usize::try_from(location.line()).ok());
            self.error(line, error.render_with_formatter(&serde_saphyr::UserMessageFormatter))
        })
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
    format!("unknown {what} `{word}`; expected one of: {}", known.join(", "))
}

/// Parses the name of one of an enum's variants.
pub(crate) fn variant<T: strum::IntoEnumIterator + fmt::Display>(
    what: &str,
    word: &str,
) -> Result<T, String> {
    T::iter().find(|each| each.to_string() == word).ok_or_else(|| unknown(what, word, T::iter()))
}
