//! The real clients against a connector that answers from memory.

use std::sync::Arc;

use aws_config::{Region, SdkConfig};
use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use clap::Parser;
use parking_lot::Mutex;

use super::*;

#[derive(Debug, Clone)]
struct Canned {
    status: u16,
    body: &'static str,
    requests: Arc<Mutex<Vec<HttpRequest>>>,
}

impl HttpConnector for Canned {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        self.requests.lock().push(request);
        HttpConnectorFuture::ready(Ok(HttpResponse::new(
            self.status.try_into().unwrap(),
            self.body.into(),
        )))
    }
}

fn answering(status: u16, body: &'static str) -> (Cloud, Arc<Mutex<Vec<HttpRequest>>>) {
    let canned = Canned { status, body, requests: Arc::default() };
    let requests = canned.requests.clone();
    let config = SdkConfig::builder()
        .region(Region::new("us-east-1"))
        .endpoint_url("http://cloud.invalid")
        .credentials_provider(SharedCredentialsProvider::new(Credentials::new(
            "KEY", "secret", None, None, "test",
        )))
        .http_client(http_client_fn(move |_, _| SharedHttpConnector::new(canned.clone())))
        .build();
    let options = Options::parse_from(["autoscaler", "--nodes=0:1:a"]);
    (Cloud::new(&config, &options).unwrap(), requests)
}

#[tokio::test]
async fn ec2_calls_are_signed_and_go_to_the_configured_endpoint() {
    let (cloud, requests) = answering(200, "<Reply><instanceTypeSet/></Reply>");
    let source = MachineSource::InstanceType("m5.large".to_owned());
    assert_eq!(cloud.machine(&source).await, Ok(None));
    let request = requests.lock().remove(0);
    assert_eq!(request.uri(), "http://cloud.invalid/");
    assert!(
        request.headers().get("authorization").unwrap().contains("/us-east-1/ec2/aws4_request")
    );
    assert!(request.body().bytes().unwrap().ends_with(b"&InstanceType.1=m5.large"));
}

#[tokio::test]
async fn a_terminate_is_sent_once_whatever_the_reply() {
    let (cloud, requests) = answering(500, "");
    assert!(matches!(cloud.terminate("i-1", true).await, Err(CloudError::Uncertain(_))));
    assert_eq!(requests.lock().len(), 1);
}

#[tokio::test]
async fn terminating_a_vanished_instance_succeeds() {
    let body = "<ErrorResponse><Error><Code>ValidationError</Code><Message>Instance Id not found</Message></Error></ErrorResponse>";
    assert_eq!(answering(400, body).0.terminate("i-1", true).await, Ok(()));
}
