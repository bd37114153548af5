//! The three kinds of patch that clients send.

use serde_json::{Map, Value};

use super::error::{ApiError, ApiResult};

pub(crate) fn apply(content_type: &str, object: &mut Value, patch: Value) -> ApiResult<()> {
    match content_type {
        "application/merge-patch+json" => json_patch::merge(object, &patch),
        "application/strategic-merge-patch+json" => strategic_merge(object, patch)?,
        "application/json-patch+json" => {
            let operations: json_patch::Patch =
                serde_json::from_value(patch).map_err(ApiError::bad_request)?;
            json_patch::patch(object, &operations).map_err(ApiError::invalid)?;
        }
        other => return Err(ApiError::unsupported(format!("patches of type {other}"))),
    }
    Ok(())
}

/// The field that identifies an item, in the lists that merge. Others, like taints, are replaced whole.
fn merge_key(list: &str) -> Option<&'static str> {
    match list {
        "conditions" | "addresses" => Some("type"),
        "containers" | "initContainers" | "env" | "volumes" => Some("name"),
        "ownerReferences" => Some("uid"),
        _ => None,
    }
}

fn strategic_merge(target: &mut Value, patch: Value) -> ApiResult<()> {
    let Value::Object(mut patch) = patch else {
        *target = patch;
        return Ok(());
    };
    let replace = match patch.remove("$patch") {
        None => false,
        Some(directive) if directive == "replace" => true,
        Some(directive) => {
            return Err(ApiError::unsupported(format!("$patch: {directive} on a map")));
        }
    };
    let mut fields = match target.take() {
        Value::Object(fields) if !replace => fields,
        _ => Map::new(),
    };
    for (name, value) in patch {
        match (merge_key(&name), value) {
            // Nothing that an autoscaler reads depends on the order of a merged list.
            _ if name.starts_with("$setElementOrder/") => {}
            _ if name.starts_with('$') => {
                return Err(ApiError::unsupported(format!("the patch directive {name}")));
            }
            (_, Value::Null) => drop(fields.remove(&name)),
            (Some(key), Value::Array(items)) => {
                merge_list(fields.entry(name).or_insert(Value::Null), key, items)?;
            }
            (_, value) => strategic_merge(fields.entry(name).or_insert(Value::Null), value)?,
        }
    }
    *target = Value::Object(fields);
    Ok(())
}

fn merge_list(target: &mut Value, key: &str, patch: Vec<Value>) -> ApiResult<()> {
    let mut items = match target.take() {
        Value::Array(items) => items,
        _ => Vec::new(),
    };
    for item in patch {
        let Some(id) = item.get(key).cloned() else {
            return Err(ApiError::bad_request(format!("a list item lacks its merge key {key}")));
        };
        if item["$patch"] == "delete" {
            items.retain(|existing| existing[key] != id);
        } else if let Some(existing) = items.iter_mut().find(|existing| existing[key] == id) {
            strategic_merge(existing, item)?;
        } else {
            items.push(item);
        }
    }
    *target = Value::Array(items);
    Ok(())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const STRATEGIC: &str = "application/strategic-merge-patch+json";

    #[test]
    fn a_strategic_patch_merges_conditions_and_replaces_taints() {
        let mut node = json!({
            "metadata": {"labels": {"a": "1", "b": "2"}},
            "spec": {"taints": [{"key": "old"}]},
            "status": {"conditions": [
                {"type": "Ready", "status": "True", "reason": "Up"},
                {"type": "DiskPressure", "status": "False"},
            ]},
        });
        let patch = json!({
            "metadata": {"labels": {"a": null}},
            "spec": {"taints": [{"key": "new"}]},
            "status": {
                "$setElementOrder/conditions": [{"type": "Ready"}],
                "conditions": [
                    {"type": "Ready", "status": "False"},
                    {"type": "DiskPressure", "$patch": "delete"},
                    {"type": "Added", "status": "True"},
                ],
            },
        });
        apply(STRATEGIC, &mut node, patch).unwrap();
        let expected = json!({
            "metadata": {"labels": {"b": "2"}},
            "spec": {"taints": [{"key": "new"}]},
            "status": {"conditions": [
                {"type": "Ready", "status": "False", "reason": "Up"},
                {"type": "Added", "status": "True"},
            ]},
        });
        assert_eq!(node, expected);
    }

    #[test]
    fn what_is_not_implemented_is_refused() {
        let retain = json!({"spec": {"$retainKeys": ["a"]}});
        assert_eq!(apply(STRATEGIC, &mut json!({}), retain).unwrap_err().status, 501);
        let applied = apply("application/apply-patch+yaml", &mut json!({}), json!({}));
        assert_eq!(applied.unwrap_err().status, 501);
    }
}
