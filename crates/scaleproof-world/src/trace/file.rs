//! A trace as it is stored: JSON Lines, a header and then one entry a line.

use std::io::{self, Write};

use serde::{Deserialize, Serialize};

use super::Entry;

/// The version of the format that [`write`] produces.
pub const FORMAT_VERSION: u32 = 1;

/// The first line of a stored trace.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The format's version.
    #[serde(rename = "scaleproof-trace")]
    pub version: u32,
    /// The scenario's name.
    pub scenario: String,
    /// The subject's name.
    pub subject: String,
    /// The run's seed.
    pub seed: u64,
}

/// Why a stored trace cannot be read.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// The text is not a trace.
    #[error("not a scaleproof trace: {0}")]
    Malformed(#[from] serde_json::Error),
    /// It has no header.
    #[error("the trace is empty")]
    Empty,
    /// A later release wrote it.
    #[error("the trace has format version {0}, and this release reads up to {FORMAT_VERSION}")]
    TooNew(u32),
}

/// Writes a trace.
pub fn write(mut out: impl Write, header: &Header, entries: &[Entry]) -> io::Result<()> {
    serde_json::to_writer(&mut out, header)?;
    for entry in entries {
        out.write_all(b"\n")?;
        serde_json::to_writer(&mut out, entry)?;
    }
    out.write_all(b"\n")?;
    out.flush()
}

/// Reads what [`write`] wrote.
pub fn read(text: &str) -> Result<(Header, Vec<Entry>), ReadError> {
    let mut headers = serde_json::Deserializer::from_str(text).into_iter::<Header>();
    let header = headers.next().ok_or(ReadError::Empty)??;
    if header.version > FORMAT_VERSION {
        return Err(ReadError::TooNew(header.version));
    }
    let entries = serde_json::Deserializer::from_str(&text[headers.byte_offset()..]).into_iter();
    Ok((header, entries.collect::<Result<_, _>>()?))
}
