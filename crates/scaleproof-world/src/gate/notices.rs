//! What a subject tells people: its events, and the text of its ConfigMaps.

use serde_json::Value;

use crate::World;
use crate::cluster::{Key, Request};
use crate::trace::{Event, Seq};

impl World {
    /// What the subject last wrote under a key of a ConfigMap.
    pub fn published(&self, namespace: &str, name: &str, key: &str) -> Option<String> {
        let place = Key::new(namespace, name);
        self.read(|state| state.published.get(&place)?[key].as_str().map(str::to_owned))
    }

    /// Reads the reply to a call that succeeded. It is the same on every backend.
    pub(super) fn take_notice(&self, request: &Request, reply: &str, call: Seq) {
        if !request.verb.writes() || !["events", "configmaps"].contains(&&*request.call().resource)
        {
            return;
        }
        let Ok(mut object) = serde_json::from_str::<Value>(reply) else { return };
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        self.change(None, |state| match object["kind"].as_str() {
            Some("ConfigMap") => {
                drop(state.published.insert(Key::of(&object), object["data"].take()))
            }
            Some("Event") => {
                let about = object.get("regarding").unwrap_or(&object["involvedObject"]);
                let [kind, name, reason] =
                    [&about["kind"], &about["name"], &object["reason"]].map(text);
                state.record(Some(call), Event::Notice { kind, name, reason });
            }
            _ => {}
        });
    }
}
