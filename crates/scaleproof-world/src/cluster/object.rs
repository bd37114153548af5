//! A stored object, as a tree or as text. Each form is made from the other when it is first needed.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

/// Clones share it.
#[derive(Clone, Debug)]
pub(crate) struct Object(Arc<Forms>);

#[derive(Debug, Default)]
struct Forms {
    tree: OnceLock<Value>,
    text: OnceLock<Box<str>>,
}

impl Object {
    /// Text takes a tenth of the memory of a tree.
    pub fn from_text(json: String) -> Self {
        Self(Arc::new(Forms { text: json.into_boxed_str().into(), ..Forms::default() }))
    }

    pub fn text(&self) -> &str {
        self.0.text.get_or_init(|| json_text(self).into())
    }

    /// The tree, without keeping it if there was none.
    pub fn glance(&self) -> Cow<'_, Value> {
        self.0.tree.get().map_or_else(|| Cow::Owned(self.parsed()), Cow::Borrowed)
    }

    fn parsed(&self) -> Value {
        self.0.text.get().and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }
}

/// Several times faster than `to_string`, which goes through a formatter.
pub(crate) fn json_text(tree: &Value) -> String {
    serde_json::to_string(tree).unwrap_or_default()
}

impl From<Value> for Object {
    fn from(tree: Value) -> Self {
        Self(Arc::new(Forms { tree: tree.into(), ..Forms::default() }))
    }
}

impl Deref for Object {
    type Target = Value;

    fn deref(&self) -> &Value {
        self.0.tree.get_or_init(|| self.parsed())
    }
}
