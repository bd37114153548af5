//! Which groups the flags select.

use std::collections::BTreeMap;

use scaleproof_planner::{Group, OWNER_TAG};

use crate::Options;
use crate::options::{Bounds, TagQuery};

#[derive(Default)]
pub(crate) struct Selection {
    pub(super) named: BTreeMap<String, Bounds>,
    pub(super) tag_queries: Vec<TagQuery>,
}

impl Selection {
    /// `None` if the flags select nothing.
    pub(crate) fn new(options: &Options) -> Option<Self> {
        let named: BTreeMap<_, _> =
            options.nodes.iter().map(|group| (group.name.clone(), group.bounds)).collect();
        let mut tag_queries = options.node_group_auto_discovery.clone();
        if let Some(cluster) = options.creating_for() {
            tag_queries.push(TagQuery(vec![(OWNER_TAG.to_owned(), Some(cluster.to_owned()))]));
        }
        (!named.is_empty() || !tag_queries.is_empty()).then_some(Self { named, tag_queries })
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.named.keys().map(String::as_str)
    }

    pub(crate) fn includes(&self, group: &Group) -> bool {
        self.named.contains_key(&*group.name)
            || self.tag_queries.iter().any(|query| query.matches(&group.tags))
    }
}
