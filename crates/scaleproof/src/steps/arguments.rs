//! From the words of a step to typed values.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Deref;

use scaleproof_fit::{parse_milli, parse_quantity};
use scaleproof_world::cloud::{InstanceType, Launches, Taint};

use super::Misstep;
use crate::call_kind::CallKind;
use crate::settings::{Assignment, Span, Timer};
use crate::source::{unknown, variant};

/// The most of anything that a step may ask for: twice Kubernetes' limit on nodes.
const LARGEST_COUNT: usize = 10_000;
const LONGEST_NAME: usize = 48;

/// The parts of a step that its definition has not taken yet.
pub struct Arguments<'a> {
    pub(super) words: std::vec::IntoIter<&'a str>,
    pub(super) table: Option<&'a [Vec<String>]>,
    pub(super) document: Option<&'a str>,
}

/// What a step's parameters become: `String`, `usize`, `i32`, `()` for none, or a tuple of up to four.
pub trait Argument: Clone + Send + Sync + 'static {
    #[doc(hidden)]
    fn take(arguments: &mut Arguments) -> Result<Self, Misstep>;
}

/// A value that one word of a step, or one cell of a table, gives.
pub(super) trait Word: Clone + Send + Sync + 'static {
    fn parse(word: &str) -> Result<Self, String>;
}

impl<T: Word> Argument for T {
    fn take(arguments: &mut Arguments) -> Result<Self, Misstep> {
        Ok(T::parse(arguments.words.next().unwrap_or(""))?)
    }
}

impl Argument for () {
    fn take(_: &mut Arguments) -> Result<Self, Misstep> {
        Ok(())
    }
}

impl<A: Argument, B: Argument> Argument for (A, B) {
    fn take(arguments: &mut Arguments) -> Result<Self, Misstep> {
        Ok((A::take(arguments)?, B::take(arguments)?))
    }
}

impl<A: Argument, B: Argument, C: Argument> Argument for (A, B, C) {
    fn take(arguments: &mut Arguments) -> Result<Self, Misstep> {
        Ok((A::take(arguments)?, B::take(arguments)?, C::take(arguments)?))
    }
}

impl<A: Argument, B: Argument, C: Argument, D: Argument> Argument for (A, B, C, D) {
    fn take(arguments: &mut Arguments) -> Result<Self, Misstep> {
        let (a, b, c) = Argument::take(arguments)?;
        Ok((a, b, c, D::take(arguments)?))
    }
}

impl Argument for Assignment {
    fn take(arguments: &mut Arguments) -> Result<Self, Misstep> {
        let (setting, value) = <(String, String)>::take(arguments)?;
        Ok(Self::new(setting.parse()?, &value)?)
    }
}

impl Word for String {
    fn parse(word: &str) -> Result<Self, String> {
        Ok(word.to_owned())
    }
}

impl Word for usize {
    fn parse(word: &str) -> Result<Self, String> {
        let count = word.parse().ok().filter(|count| *count <= LARGEST_COUNT);
        count.ok_or_else(|| format!("`{word}` is not a whole number from 0 to {LARGEST_COUNT}"))
    }
}

impl Word for Span {
    fn parse(word: &str) -> Result<Self, String> {
        word.parse()
    }
}

impl Word for Timer {
    fn parse(word: &str) -> Result<Self, String> {
        variant("timer", &word.replace(' ', "-"))
    }
}

impl Word for CallKind {
    fn parse(word: &str) -> Result<Self, String> {
        variant("kind of call", word)
    }
}

impl Word for Launches {
    fn parse(word: &str) -> Result<Self, String> {
        variant("fate of launches", word)
    }
}

impl Word for &'static InstanceType {
    fn parse(word: &str) -> Result<Self, String> {
        InstanceType::named(word).ok_or_else(|| {
            unknown("instance type", word, InstanceType::ALL.iter().map(|each| each.name))
        })
    }
}

impl<T: Word> Word for Vec<T> {
    fn parse(word: &str) -> Result<Self, String> {
        word.split(',').map(str::trim).filter(|item| !item.is_empty()).map(T::parse).collect()
    }
}

impl Word for Taint {
    fn parse(word: &str) -> Result<Self, String> {
        word.parse()
    }
}

impl Word for i32 {
    fn parse(word: &str) -> Result<Self, String> {
        word.parse().map_err(|_| format!("`{word}` is not a whole number"))
    }
}

/// Written `key=value, other=value`.
impl Word for BTreeMap<String, String> {
    fn parse(word: &str) -> Result<Self, String> {
        let pair = |text: String| match text.split_once('=') {
            Some((key, value)) if !key.is_empty() => Ok((key.trim().into(), value.trim().into())),
            _ => Err(format!("`{text}` is not of the form key=value")),
        };
        Vec::<String>::parse(word)?.into_iter().map(pair).collect()
    }
}

/// The name of a group, node or workload. It ends up in object names and on command lines.
#[derive(Clone, Debug)]
pub(super) struct Name(String);

impl Word for Name {
    fn parse(word: &str) -> Result<Self, String> {
        let allowed =
            word.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-');
        if !allowed
            || word.is_empty()
            || word.trim_matches('-') != word
            || word.len() > LONGEST_NAME
        {
            return Err(format!(
                "`{word}` is not a name: use up to {LONGEST_NAME} of a-z, 0-9 and inner dashes"
            ));
        }
        Ok(Self(word.to_owned()))
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A cpu request, in thousandths of a core.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cpu(pub i64);

/// A memory request, in bytes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Memory(pub i64);

impl Word for Cpu {
    fn parse(word: &str) -> Result<Self, String> {
        request(word, parse_milli(word)).map(Self)
    }
}

impl Word for Memory {
    fn parse(word: &str) -> Result<Self, String> {
        request(word, parse_quantity(word)).map(Self)
    }
}

fn request(word: &str, parsed: Result<i64, impl ToString>) -> Result<i64, String> {
    match parsed {
        Ok(amount) if amount < 0 => Err(format!("a request cannot be negative, as `{word}` is")),
        parsed => parsed.map_err(|error| error.to_string()),
    }
}
