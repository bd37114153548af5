//! A real server will not backdate an object, so replies get the age that the scenario asked for.

use serde_json::Value;

use crate::cluster::manifests::{CREATED_AT, backdate};

/// The text of an object, a list or a watch event, with its staged objects backdated.
pub(super) fn rewrite(text: String) -> String {
    if !text.contains(CREATED_AT) {
        return text;
    }
    let Ok(mut reply) = serde_json::from_str::<Value>(&text) else { return text };
    backdate(&mut reply);
    reply.get_mut("object").into_iter().for_each(backdate);
    let items = reply.get_mut("items").and_then(Value::as_array_mut);
    items.into_iter().flatten().for_each(backdate);
    reply.to_string()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn objects_lists_and_events_are_backdated() {
        let aged = |created: &str| json!({"metadata": {"creationTimestamp": created, "annotations": {CREATED_AT: "then"}}});
        let forms = |object: Value| {
            let plain = json!({"metadata": {"creationTimestamp": "now"}});
            [json!({"items": [object, plain]}), json!({"type": "ADDED", "object": object}), object]
        };
        for (sent, expected) in forms(aged("now")).into_iter().zip(forms(aged("then"))) {
            assert_eq!(rewrite(sent.to_string()), expected.to_string());
        }
    }
}
