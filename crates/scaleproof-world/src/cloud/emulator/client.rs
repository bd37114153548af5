//! Reaching an emulator, and nothing that could be AWS itself.

use std::fmt;
use std::net::Ipv4Addr;
use std::str::FromStr;

use aws_sdk_autoscaling::config::retry::RetryConfig;
use aws_sdk_autoscaling::config::{Credentials, Region, StalledStreamProtectionConfig};
use aws_smithy_http_client::Connector;
use aws_smithy_http_client::tls::Provider;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_runtime_api::client::http::{
    HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn,
};
use aws_smithy_runtime_api::client::orchestrator::HttpRequest;
use aws_smithy_types::body::SdkBody;
use http::StatusCode;
use http::header::{AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE};
use http_body_util::BodyExt;
use url::{Host, Url};

use crate::BackendError;
use crate::backend::in_time;
use crate::cloud::{InstanceType, REGION, ec2};
use crate::trace::{AwsCall, AwsService};

/// The domains of AWS's partitions. `aws` is a top-level domain.
const AWS_DOMAINS: [&str; 11] = [
    "aws",
    "amazon.com",
    "amazonaws.com",
    "amazonaws.com.cn",
    "amazonaws.eu",
    "amazonwebservices.com.cn",
    "amazonwebservices.eu",
    "ic.gov",
    "sgov.gov",
    "scloud",
    "adc-e.uk",
];

/// The address of an emulator. Parsing refuses AWS's own, with no look-up or connection.
#[derive(Clone, Debug)]
pub struct EmulatorUrl(Url);

impl FromStr for EmulatorUrl {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const FORM: &str = "expected an address such as http://127.0.0.1:4566";
        let url = Url::parse(text).map_err(|_| FORM)?;
        if !["http", "https"].contains(&url.scheme()) || url.authority().contains('@') {
            return Err(FORM.to_owned());
        }
        let is_aws = match url.host().ok_or(FORM)? {
            Host::Domain(name) => {
                let name = format!(".{}", name.trim_end_matches('.'));
                AWS_DOMAINS.iter().any(|domain| name.ends_with(&format!(".{domain}")))
            }
            // Instance metadata and container credentials.
            Host::Ipv4(address) => address.is_link_local(),
            Host::Ipv6(address) => {
                address.segments()[..2] == [0xfd00, 0xec2]
                    || address.to_ipv4().as_ref().is_some_and(Ipv4Addr::is_link_local)
            }
        };
        match is_aws {
            true => Err("that is one of AWS's own hosts; give an emulator's".to_owned()),
            false => Ok(Self(url)),
        }
    }
}

impl fmt::Display for EmulatorUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

impl EmulatorUrl {
    /// The body at a path of the emulator's own, such as its health page.
    pub async fn get(&self, path: &str) -> Result<String, BackendError> {
        let request = http::Request::get(format!("{self}{path}")).body(SdkBody::empty());
        Ok(exchange(&connector(), request).await?.1)
    }
}

fn connector() -> Connector {
    Connector::builder().tls_provider(Provider::Rustls(CryptoMode::Ring)).build()
}

fn silent(error: impl std::error::Error) -> BackendError {
    BackendError::caused("the emulator did not answer", &error)
}

async fn exchange(
    connector: &impl HttpConnector,
    request: http::Result<http::Request<SdkBody>>,
) -> Result<(StatusCode, String), BackendError> {
    let request = request.map_err(silent)?.try_into().map_err(silent)?;
    in_time("the emulator", async {
        let response = connector.call(request).await.map_err(silent)?;
        let (parts, body) = response.try_into_http1x().map_err(silent)?.into_parts();
        let body = body.collect().await.map_err(|error| silent(&*error))?.to_bytes();
        Ok((parts.status, String::from_utf8_lossy(&body).into_owned()))
    })
    .await
}

/// LocalStack takes the account from the access key id, and moto from a header.
#[derive(Debug)]
struct AsAccount(String, Connector);

impl HttpConnector for AsAccount {
    fn call(&self, mut request: HttpRequest) -> HttpConnectorFuture {
        request.headers_mut().insert("x-moto-account-id", self.0.clone());
        self.1.call(request)
    }
}

pub(super) struct Account {
    pub id: String,
    pub autoscaling: aws_sdk_autoscaling::Client,
    connector: SharedHttpConnector,
    url: EmulatorUrl,
}

/// Awaits a call of the SDK's.
pub(super) async fn sent<T, E: std::error::Error>(
    action: &str,
    call: impl Future<Output = Result<T, E>>,
) -> Result<T, BackendError> {
    let failed = |error| BackendError::caused(&format!("the emulator failed {action}"), &error);
    in_time("the emulator", async { call.await.map_err(failed) }).await
}

impl Account {
    pub fn new(url: &EmulatorUrl) -> Result<Self, BackendError> {
        let random = getrandom::u64().map_err(BackendError::new)?;
        let id = (100_000_000_000 + random % 900_000_000_000).to_string();
        let connector = SharedHttpConnector::new(AsAccount(id.clone(), connector()));
        let for_sdk = connector.clone();
        let config = aws_sdk_autoscaling::Config::builder()
            .behavior_version_latest()
            .region(Region::new(REGION))
            .endpoint_url(url.to_string())
            .credentials_provider(Credentials::new(&id, "unused", None, None, "scaleproof"))
            .http_client(http_client_fn(move |_, _| for_sdk.clone()))
            .retry_config(RetryConfig::disabled())
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled());
        let autoscaling = aws_sdk_autoscaling::Client::from_conf(config.build());
        Ok(Self { id, autoscaling, connector, url: url.clone() })
    }

    /// Sends a call as it stands. Emulators route by the signature's scope, and do not verify it.
    pub async fn send(&self, call: &AwsCall) -> Result<(StatusCode, String), BackendError> {
        let form = form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("Action", &*call.action), ("Version", call.service.version())])
            .extend_pairs(&call.parameters)
            .finish();
        let scope = format!("{}/20300101/{REGION}/{}/aws4_request", self.id, call.service);
        let request = http::Request::post(format!("{}/", self.url))
            .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
            .header(CONTENT_LENGTH, form.len())
            .header(
                AUTHORIZATION,
                format!("AWS4-HMAC-SHA256 Credential={scope}, SignedHeaders=host, Signature=0"),
            );
        exchange(&self.connector, request.body(form.into())).await
    }

    /// Sends a call that AWS would accept.
    pub async fn send_valid(&self, call: &AwsCall) -> Result<String, BackendError> {
        match self.send(call).await? {
            (StatusCode::OK, reply) => Ok(reply),
            (status, reply) => Err(BackendError::new(format!(
                "the emulator failed {}: {status} {reply:.300}",
                call.action
            ))),
        }
    }

    pub async fn ec2(&self, action: &str, fields: &[(&str, &str)]) -> Result<(), BackendError> {
        self.send_valid(&AwsCall::new(AwsService::Ec2, action, fields)).await.map(drop)
    }

    pub async fn create_configuration(
        &self,
        name: &str,
        instance_type: &InstanceType,
    ) -> Result<(), BackendError> {
        let call = (self.autoscaling.create_launch_configuration())
            .launch_configuration_name(name)
            .image_id(ec2::IMAGE_ID)
            .instance_type(instance_type.name);
        sent("CreateLaunchConfiguration", call.send()).await.map(drop)
    }

    pub async fn has_configuration(&self, name: &str) -> Result<bool, BackendError> {
        let call =
            self.autoscaling.describe_launch_configurations().launch_configuration_names(name);
        let reply = sent("DescribeLaunchConfigurations", call.send()).await?;
        Ok(!reply.launch_configurations().is_empty())
    }

    pub async fn delete_configuration(&self, name: &str) -> Result<(), BackendError> {
        let call = self.autoscaling.delete_launch_configuration().launch_configuration_name(name);
        sent("DeleteLaunchConfiguration", call.send()).await.map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Parsing is all that happens here: nothing is looked up or sent.
    #[test]
    fn the_hosts_of_aws_are_refused_however_they_are_spelt() {
        for url in [
            "https://autoscaling.us-east-1.amazonaws.com",
            "https://AUTOSCALING.us-east-1.AmazonAWS.com.:443/path",
            "https://autoscaling.us-east-1.amazon%61ws.com",
            "https://autoscaling.us-east-1.ａmazonaws。com",
            "https://autoscaling.cn-north-1.amazonaws.com.cn",
            "https://autoscaling.us-east-1.api.aws",
            "https://autoscaling.us-iso-east-1.c2s.ic.gov",
            "http://169.254.169.254",
            "http://0xa9fea9fe",
            "http://[::ffff:169.254.169.254]",
            "http://[fd00:ec2::254]",
        ] {
            assert!(url.parse::<EmulatorUrl>().unwrap_err().contains("AWS's own"), "{url}");
        }
    }

    #[test]
    fn other_hosts_are_taken_if_the_address_is_plain() {
        for (url, taken) in [
            ("http://127.0.0.1:4566/", true),
            ("http://aws.ci.example:5000", true),
            ("https://notamazonaws.com", true),
            ("localhost:4566", false),
            ("http://user:password@localhost", false),
        ] {
            assert_eq!(url.parse::<EmulatorUrl>().is_ok(), taken, "{url}");
        }
    }
}
