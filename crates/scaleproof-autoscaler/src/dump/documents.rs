//! Finding the JSON and YAML documents in a file.

use serde::de::DeserializeSeed;
use serde_saphyr::MessageFormatter;

use super::Dump;
use super::entries::Entries;
use crate::input::{Input, InputError};

const MARKER: &str = "---";
/// Far above the nesting of any Kubernetes object, custom resources and their schemas included.
const MOST_DEPTH: usize = 128;

/// A line within a document, and what is wrong there.
type Fault = (Option<usize>, String);

pub(super) fn read(input: &Input, dump: &mut Dump) -> Result<(), InputError> {
    let text = &input.text;
    let begins_document = |at: &usize| {
        (*at == 0 || text[..*at].ends_with('\n'))
            && text[at + MARKER.len()..].chars().next().is_none_or(char::is_whitespace)
    };
    let starts = text.match_indices(MARKER).map(|(at, _)| at).filter(begins_document);
    let mut start = 0;
    for end in starts.chain([text.len()]) {
        let document = &text[start..end];
        let content = document.strip_prefix(MARKER).unwrap_or(document);
        let read = if is_json(content) { json(content, dump) } else { yaml(document, dump) };
        read.map_err(|(line, message)| {
            input.error(line.map(|line| line + text[..start].matches('\n').count()), message)
        })?;
        start = end;
    }
    Ok(())
}

/// JSON is YAML too, but has a far faster parser. YAML in braces does not quote its first key.
fn is_json(text: &str) -> bool {
    let mut signs = text.chars().filter(|c| !c.is_whitespace());
    matches!(
        (signs.next(), signs.next()),
        (Some('{' | '['), None | Some('"' | '{' | '[' | ']' | '}'))
    )
}

/// Appending to a file leaves several values in a row.
fn json(text: &str, dump: &mut Dump) -> Result<(), Fault> {
    let mut parser = serde_json::Deserializer::from_str(text);
    while parser.end().is_err() {
        Entries::of_file(dump).deserialize(&mut parser).map_err(|error| {
            let message = match error.is_eof() {
                true => "the JSON ends in the middle; the file was cut short".to_owned(),
                false => error.to_string(),
            };
            let message = message.rsplit_once(" at line ").map_or(&*message, |(text, _)| text);
            (Some(error.line()).filter(|line| *line > 0), message.to_owned())
        })?;
    }
    Ok(())
}

fn yaml(text: &str, dump: &mut Dump) -> Result<(), Fault> {
    let is_blank = |line: &str| {
        let line = line.strip_prefix(MARKER).unwrap_or(line).trim_start();
        line.is_empty() || line.starts_with(['#', '%'])
    };
    if text.lines().all(is_blank) {
        return Ok(());
    }
    // The file's size is bound enough, as long as aliases cannot multiply it.
    let most = text.len().saturating_mul(2).max(1 << 20);
    let options = serde_saphyr::options! {
        with_snippet: false,
        strict_booleans: true,
        // kubectl leaves a short commit id such as 1234e567 unquoted.
        non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
        budget: serde_saphyr::budget! {
            max_nodes: most, max_events: most, max_total_scalar_bytes: most, max_depth: MOST_DEPTH,
        },
    };
    let read = serde_saphyr::with_deserializer_from_str_with_options(text, options, |parser| {
        Entries::of_file(dump).deserialize(parser)
    });
    read.map_err(|error| {
        let line = error.location().and_then(|location| usize::try_from(location.line()).ok());
        let message = serde_saphyr::UserMessageFormatter.format_message(&error).into_owned();
        match error {
            serde_saphyr::Error::DuplicateMappingKey { .. } => {
                (line, format!("{message}; put a line `---` between two outputs in one file"))
            }
            _ => (line, message),
        }
    })
}
