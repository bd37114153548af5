//! A kubeconfig that names one server and nothing else.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use scaleproof_world::gate::Credentials;
use serde_json::json;

/// The text of a kubeconfig for a server on loopback that has these credentials.
pub fn text(url: &str, credentials: &Credentials) -> String {
    let authority = BASE64_STANDARD.encode(credentials.authority_pem());
    let cluster = json!({"server": url, "certificate-authority-data": authority});
    let config = json!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "scaleproof",
        "clusters": [{"name": "scaleproof", "cluster": cluster}],
        "users": [{"name": "scaleproof", "user": {"token": credentials.secret()}}],
        "contexts": [{"name": "scaleproof", "context": {"cluster": "scaleproof", "user": "scaleproof"}}],
    });
    config.to_string()
}
