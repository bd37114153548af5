//! Emptying a real cluster for its next scenario.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use http::{Method, StatusCode};
use serde_json::Value;

use super::ApiServer;
use super::client::refused;
use crate::BackendError;
use crate::backend::in_time;
use crate::cluster::{Key, kinds};

/// What an empty cluster has none of, whoever made it. Owners come before what they own.
const SWEPT: [&str; 10] = [
    "deployments",
    "daemonsets",
    "statefulsets",
    "jobs",
    "replicasets",
    "pods",
    "persistentvolumeclaims",
    "persistentvolumes",
    "storageclasses",
    "nodes",
];
const DELETIONS_AT_ONCE: usize = 32;
const PAUSE: Duration = Duration::from_millis(50);

impl ApiServer {
    /// Deletes every node and workload, and all else that was created through this connection.
    pub async fn reset(&self) -> Result<(), BackendError> {
        in_time("the cluster to empty", async {
            let mut created = std::mem::take(&mut *self.created.lock());
            loop {
                let mut found = 0;
                for kind in SWEPT.iter().flat_map(|plural| kinds::with_plural(plural)) {
                    let path = kind.path(&Key::global(""));
                    let (status, list) = self.call(Method::GET, &path, &Value::Null).await?;
                    if !status.is_success() {
                        return Err(refused(&format!("list {path}"), status, &list));
                    }
                    let items = list["items"].as_array().into_iter().flatten();
                    let paths: Vec<_> = items.map(|item| kind.path(&Key::of(item))).collect();
                    found += self.remove_all(paths).await?.len();
                }
                created = self.remove_all(created).await?;
                if found == 0 && created.is_empty() {
                    return Ok(());
                }
                tokio::time::sleep(PAUSE).await;
            }
        })
        .await
    }

    /// Returns the paths at which there still was something.
    async fn remove_all(&self, paths: Vec<String>) -> Result<Vec<String>, BackendError> {
        let removals = stream::iter(paths).map(|path| async move {
            let (status, _) = self.remove(&path).await?;
            // What cannot be deleted was never stored, like the answer to an access review.
            let absent = [StatusCode::NOT_FOUND, StatusCode::METHOD_NOT_ALLOWED].contains(&status);
            Ok((!absent).then_some(path))
        });
        let found: Vec<_> = removals.buffer_unordered(DELETIONS_AT_ONCE).try_collect().await?;
        Ok(found.into_iter().flatten().collect())
    }
}
