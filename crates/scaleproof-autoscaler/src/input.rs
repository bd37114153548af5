//! Files that users give, and errors that point into them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

pub(crate) struct Input {
    pub(crate) name: String,
    pub(crate) text: String,
}

#[derive(Debug, thiserror::Error)]
#[error("{file}{}: {message}", line.map(|line| format!(":{line}")).unwrap_or_default())]
pub(crate) struct InputError {
    file: String,
    line: Option<usize>,
    message: String,
}

impl Input {
    /// Reads a file, or standard input for `-`, in UTF-8 or whatever its byte-order mark says.
    pub(crate) fn read(path: &Path, mebibytes: u64) -> Result<Self, InputError> {
        let name = if path == "-" { "standard input".into() } else { path.display().to_string() };
        let input = Self { name, text: String::new() };
        let bytes = read_up_to(path, mebibytes << 20).map_err(|cause| input.error(None, cause))?;
        let bytes = bytes
            .ok_or_else(|| input.error(None, format!("it is over the limit of {mebibytes} MiB")))?;
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => Ok(Self { text: text.into_owned(), ..input }),
            (_, encoding, true) => {
                Err(input.error(None, format!("it is not {} text", encoding.name())))
            }
        }
    }

    pub(crate) fn error(&self, line: Option<usize>, message: impl ToString) -> InputError {
        InputError { file: self.name.clone(), line, message: message.to_string() }
    }
}

/// `None` if there is more.
fn read_up_to(path: &Path, most: u64) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    if path == "-" {
        io::stdin().take(most + 1).read_to_end(&mut bytes)?;
    } else {
        let file = File::open(path)?;
        if file.metadata()?.len() > most {
            return Ok(None);
        }
        file.take(most + 1).read_to_end(&mut bytes)?;
    }
    Ok((bytes.len() as u64 <= most).then_some(bytes))
}
