//! The real clients against a connector that answers from memory.

use aws_credential_types::Credentials;
use aws_credential_types::provider::SharedCredentialsProvider;
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use clap::Parser;
use parking_lot::Mutex;
use tokio::time::Instant;

use super::*;

#[derive(Debug, Clone)]
struct Canned {
    status: u16,
    body: &'static str,
    requests: Requests,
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

type Requests = Arc<Mutex<Vec<HttpRequest>>>;

fn answering(status: u16, body: &'static str) -> (Cloud, Requests) {
    answering_with(&[], status, body)
}

fn answering_with(flags: &[&str], status: u16, body: &'static str) -> (Cloud, Requests) {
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
    let options = Options::parse_from(["autoscaler", "--nodes=0:1:a"].iter().chain(flags));
    (Cloud::new(&config, &options, Fence::Open).unwrap(), requests)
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

#[tokio::test]
async fn the_cloud_config_redirects_each_service() {
    let section = |service| {
        format!(
            "[ServiceOverride \"{service}\"]\nService={service}\nRegion=us-east-1\nURL=http://{service}.invalid\nSigningRegion=far\n"
        )
    };
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, section("autoscaling") + &section("ec2")).unwrap();
    let (cloud, requests) =
        answering_with(&["--cloud-config", file.path().to_str().unwrap()], 400, "");
    cloud.group("a").await.unwrap_err();
    cloud.machine(&MachineSource::InstanceType("m5.large".to_owned())).await.unwrap_err();
    let requests = requests.lock();
    assert_eq!(requests.len(), 2);
    for (request, service) in requests.iter().zip(["autoscaling", "ec2"]) {
        assert_eq!(request.uri(), format!("http://{service}.invalid/"));
        assert!(
            request.headers().get("authorization").unwrap().contains(&format!("/far/{service}/"))
        );
    }
}

#[tokio::test(start_paused = true)]
async fn calls_beyond_a_first_burst_keep_to_the_rate() {
    let (cloud, requests) = answering_with(&["--aws-calls-per-scan=20"], 400, "");
    let began = Instant::now();
    futures::future::join_all((0..60).map(|_| cloud.terminate("i-1", true))).await;
    assert_eq!((requests.lock().len(), began.elapsed().as_secs()), (60, 20));
}

#[tokio::test(start_paused = true)]
async fn throttled_reads_are_tried_three_times_and_ever_more_slowly() {
    fastrand::seed(1);
    let body = "<ErrorResponse><Error><Code>Throttling</Code></Error></ErrorResponse>";
    let ((cloud, requests), mut waits) = (answering(400, body), Vec::new());
    for _ in 0..10 {
        let began = Instant::now();
        assert_eq!(cloud.group("a").await.unwrap_err(), CloudError::Throttled);
        waits.push(began.elapsed().as_secs());
    }
    assert_eq!(requests.lock().len(), 30);
    assert!(waits[0] < 3 && waits[2..].iter().all(|wait| (3..=60).contains(wait)), "{waits:?}");
}

#[tokio::test]
async fn a_page_that_leads_back_to_itself_is_an_error() {
    let body = "<DescribeAutoScalingGroupsResponse><DescribeAutoScalingGroupsResult><NextToken>t</NextToken>\
        </DescribeAutoScalingGroupsResult></DescribeAutoScalingGroupsResponse>";
    let (cloud, requests) = answering(200, body);
    assert!(matches!(cloud.group("a").await, Err(CloudError::Uncertain(_))));
    assert!(
        requests.lock()[1].body().bytes().unwrap().windows(11).any(|part| part == b"NextToken=t")
    );
}
