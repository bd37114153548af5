//! AWS's query protocol: form fields in, XML out.

use std::fmt::Write;
use std::str::FromStr;

use http::StatusCode;
use quick_xml::escape::escape;
use serde_json::{Map, Value, json};

use crate::trace::{AwsCall, AwsService};

const REQUEST_ID: &str = "00000000-0000-4000-8000-000000000000";

/// An error reply from AWS.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{code}: {message}")]
pub struct AwsError {
    pub(crate) status: StatusCode,
    pub(crate) code: &'static str,
    pub(crate) message: String,
}

pub(crate) type AwsResult<T> = Result<T, AwsError>;

impl AwsError {
    pub(crate) fn new(code: &'static str, message: impl ToString) -> Self {
        Self { status: StatusCode::BAD_REQUEST, code, message: message.to_string() }
    }

    pub(crate) fn validation(message: impl ToString) -> Self {
        Self::new("ValidationError", message)
    }

    pub(crate) fn invalid_token() -> Self {
        Self::new("InvalidNextToken", "The token is not valid")
    }

    /// Something that AWS does and this cloud does not.
    pub(crate) fn unsupported(what: impl ToString) -> Self {
        Self { status: StatusCode::NOT_IMPLEMENTED, ..Self::new("NotImplemented", what) }
    }

    /// The caller's policy does not allow the action. SDKs do not retry it.
    pub fn access_denied() -> Self {
        Self {
            status: StatusCode::FORBIDDEN,
            ..Self::new("AccessDenied", "The caller is not authorized to perform this action")
        }
    }

    /// The account's call rate is used up. SDKs retry it.
    pub fn throttled() -> Self {
        Self::new("Throttling", "Rate exceeded")
    }

    /// Another activity blocks the action for now. SDKs do not retry it.
    pub fn activity_in_progress() -> Self {
        Self::new(
            "ScalingActivityInProgress",
            "A scaling activity is in progress and blocks this action",
        )
    }

    pub(crate) fn to_body(&self, service: AwsService) -> String {
        let (code, message) = (self.code, &self.message);
        match service {
            AwsService::AutoScaling => {
                let error = json!({"Type": "Sender", "Code": code, "Message": message});
                document(
                    service,
                    "ErrorResponse",
                    &[json!({"Error": error, "RequestId": REQUEST_ID})],
                )
            }
            AwsService::Eks => json!({"__type": code, "message": message}).to_string(),
            AwsService::Ec2 => {
                let error = json!({"Code": code, "Message": message});
                document(
                    service,
                    "Response",
                    &[json!({"Errors": {"Error": error}, "RequestID": REQUEST_ID})],
                )
            }
        }
    }
}

/// Wraps an action's result as its service does.
pub(crate) fn reply_body(call: &AwsCall, result: Value) -> String {
    let root = format!("{}Response", call.action);
    match call.service {
        AwsService::AutoScaling => {
            // Some SDKs take the first element for the result, whatever its name.
            let result = Map::from_iter([(format!("{}Result", call.action), result)]);
            let metadata = json!({"ResponseMetadata": {"RequestId": REQUEST_ID}});
            document(call.service, &root, &[result.into(), metadata])
        }
        AwsService::Eks => result.to_string(),
        AwsService::Ec2 => {
            document(call.service, &root, &[json!({"requestId": REQUEST_ID}), result])
        }
    }
}

fn document(service: AwsService, root: &str, parts: &[Value]) -> String {
    let (namespace, item) = match service {
        AwsService::AutoScaling => ("http://autoscaling.amazonaws.com/doc/2011-01-01/", "member"),
        _ => ("http://ec2.amazonaws.com/doc/2016-11-15/", "item"),
    };
    let mut xml = format!("<{root} xmlns=\"{namespace}\">");
    parts.iter().for_each(|part| write_content(&mut xml, part, item));
    xml + "</" + root + ">"
}

/// Objects become elements, arrays become repeated `item`s, and nulls are left out.
fn write_content(xml: &mut String, content: &Value, item: &str) {
    let mut element = |name: &str, value: &Value| {
        if !value.is_null() {
            xml.extend(["<", name, ">"]);
            write_content(xml, value, item);
            xml.extend(["</", name, ">"]);
        }
    };
    match content {
        Value::Object(fields) => fields.iter().for_each(|(name, value)| element(name, value)),
        Value::Array(values) => values.iter().for_each(|value| element(item, value)),
        Value::String(text) => xml.push_str(&escape(text.as_str())),
        other => drop(write!(xml, "{other}")),
    }
}

impl AwsCall {
    pub(crate) fn required(&self, name: &str) -> AwsResult<&str> {
        self.get(name).filter(|value| !value.is_empty()).ok_or_else(|| missing(name))
    }

    pub(crate) fn parsed<T: FromStr>(&self, name: &str) -> AwsResult<Option<T>> {
        let parse = |text: &str| {
            text.parse().map_err(|_| {
                AwsError::validation(format!("Value '{text}' at '{name}' is not valid"))
            })
        };
        self.get(name).map(parse).transpose()
    }

    pub(crate) fn required_parsed<T: FromStr>(&self, name: &str) -> AwsResult<T> {
        self.parsed(name)?.ok_or_else(|| missing(name))
    }

    /// The values of `prefix.1`, `prefix.2`, ...
    pub(crate) fn list(&self, prefix: &str) -> Vec<&str> {
        (1..).map_while(|index| self.get(&format!("{prefix}.{index}"))).collect()
    }

    /// For a list of structures, each one's prefix and the value of its field `key`.
    pub(crate) fn structures(&self, prefix: &str, key: &str) -> Vec<(String, &str)> {
        (1..)
            .map_while(|index| {
                Some((format!("{prefix}.{index}"), self.get(&format!("{prefix}.{index}.{key}"))?))
            })
            .collect()
    }

    /// Refuses any field outside `known`, since ignoring it could change what the call means.
    pub(crate) fn accept_only(&self, known: &[&str]) -> AwsResult<()> {
        let unknown = self
            .parameters
            .keys()
            .find(|name| !known.contains(&name.split('.').next().unwrap_or(name)));
        unknown.map_or(Ok(()), |name| {
            Err(AwsError::unsupported(format!("{} with {name}", self.action)))
        })
    }

    pub(crate) fn page_size(&self, default: usize) -> AwsResult<usize> {
        let size = Some(self.parsed("MaxRecords")?.unwrap_or(default));
        size.filter(|size| (1..=100).contains(size))
            .ok_or_else(|| AwsError::validation("MaxRecords must be between 1 and 100"))
    }

    /// The page of `items` that the call asks for, and the token of the next one.
    pub(crate) fn page<T>(
        &self,
        items: impl Iterator<Item = T>,
        default_size: usize,
    ) -> AwsResult<(Vec<T>, Option<String>)> {
        let size = self.page_size(default_size)?;
        let start: usize =
            self.parsed("NextToken").map_err(|_| AwsError::invalid_token())?.unwrap_or(0);
        let mut rest = items.skip(start);
        let page = rest.by_ref().take(size).collect();
        Ok((page, rest.next().map(|_| (start + size).to_string())))
    }
}

fn missing(name: &str) -> AwsError {
    AwsError::validation(format!("The parameter {name} is required"))
}
