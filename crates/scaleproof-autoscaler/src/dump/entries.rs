//! Telling what each part of a dump is, as it streams by.
//!
//! The fields that say what an object is usually come first. Whatever comes before them is set
//! aside, and handed on with the rest. So a large list is never held in memory as a whole.

use std::fmt;

use jiff::Timestamp;
use k8s_openapi::api::core::v1::{Node, Pod};
use serde::de::value::MapAccessDeserializer;
use serde::de::{
    DeserializeSeed, Deserializer, Error, IgnoredAny, IntoDeserializer, MapAccess, SeqAccess,
    Visitor,
};
use serde_json::{Map, Value};

use super::Dump;
use crate::observe::{EachKind, Kept, Objects};

const EXPECTED: &str = "the output of `kubectl get` or of `aws`, as JSON or YAML";

/// An `apiVersion` and a `kind`.
type Type = (String, String);

/// Reads an object, a list, a reply of AWS, or an array of those.
pub(super) struct Entries<'a> {
    dump: &'a mut Dump,
    place: Place<'a>,
}

enum Place<'a> {
    File,
    /// In a list such as a `PodList`, whose items need not repeat their type.
    TypedList(&'a Type),
    /// In a list that has not said what it is yet. Items without a type are kept until it does.
    List(&'a mut Vec<Value>),
}

impl<'a> Entries<'a> {
    pub(super) fn of_file(dump: &'a mut Dump) -> Self {
        Self { dump, place: Place::File }
    }

    fn again(&mut self) -> Entries<'_> {
        let place = match &mut self.place {
            Place::File => Place::File,
            Place::TypedList(of) => Place::TypedList(of),
            Place::List(untyped) => Place::List(untyped),
        };
        Entries { dump: self.dump, place }
    }

    fn object<'de, A: MapAccess<'de>>(
        self,
        of: &Type,
        early: Map<String, Value>,
        rest: A,
    ) -> Result<(), A::Error> {
        self.dump.entries += 1;
        let fields = Some(Resumed::new(early, rest));
        let mut shelver = Shelver { dump: self.dump, of, fields, result: Ok(()) };
        Objects::each_kind(&mut shelver);
        if let Some(mut unknown) = shelver.fields {
            while unknown.next_entry::<IgnoredAny, IgnoredAny>()?.is_some() {}
        }
        shelver.result
    }

    /// The end of a list, or of anything else that never said what it is.
    fn finish<E: Error>(
        self,
        fields: Map<String, Value>,
        items: Option<Vec<Value>>,
    ) -> Result<(), E> {
        let next_page = fields.get("metadata").and_then(|metadata| metadata["continue"].as_str());
        if next_page.is_some_and(|token| !token.is_empty()) {
            return Err(E::custom("this is one page of a longer list; save it with `kubectl get`"));
        }
        match (type_of(&fields), self.place) {
            (Some(list), _) => {
                self.dump.entries += 1;
                let Some(of) = item_type(&list) else {
                    return match items.is_none_or(|untyped| untyped.is_empty()) {
                        true => Ok(()),
                        false => Err(E::custom("an item of this list has no apiVersion and kind")),
                    };
                };
                self.dump.kinds.insert(of.1.clone());
                let entries = Entries { dump: self.dump, place: Place::TypedList(&of) };
                entries.deserialize(Value::from(items.unwrap_or_default())).map_err(E::custom)
            }
            (None, _) if items.is_some() => {
                Err(E::custom("the list ends without its `kind`; the file was cut short"))
            }
            (None, Place::List(untyped)) => {
                untyped.push(fields.into());
                Ok(())
            }
            (None, _) => Err(E::custom(format_args!("expected {EXPECTED}"))),
        }
    }
}

impl<'de> DeserializeSeed<'de> for Entries<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Entries<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(EXPECTED)
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    /// A table, or an error message. It is not repeated, since it can be of any length.
    fn visit_str<E: Error>(self, _: &str) -> Result<(), E> {
        Err(E::custom(format_args!("expected {EXPECTED}; use `-o json` or `--output json`")))
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self.again())?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let (mut early, mut items, mut reply) = (Map::new(), None, None);
        if let Place::TypedList(of) = self.place {
            return self.object(of, early, map);
        }
        while let Some(key) = map.next_key::<String>()? {
            if key == "items" {
                let (of, untyped) =
                    (type_of(&early).and_then(|list| item_type(&list)), items.insert(Vec::new()));
                let place = of.as_ref().map_or(Place::List(untyped), Place::TypedList);
                map.next_value_seed(Entries { dump: self.dump, place })?;
            } else if self.dump.cloud.read_part(&key, &mut map)? {
                reply = Some(key);
            } else if key == "AutoScalingGroupName" {
                // A group by itself, as `--query` leaves it.
                early.insert(key, map.next_value()?);
                self.dump.entries += 1;
                return self
                    .dump
                    .cloud
                    .read_group(MapAccessDeserializer::new(Resumed::new(early, map)));
            } else {
                early.insert(key, map.next_value()?);
                if let Some(of) = type_of(&early).filter(|(_, kind)| !kind.ends_with("List")) {
                    return self.object(&of, early, map);
                }
            }
        }
        let Some(reply) = reply else { return self.finish(early, items) };
        self.dump.entries += 1;
        self.dump.cloud.end_reply(&reply, early.get("NextToken").is_some_and(Value::is_string));
        Ok(())
    }
}

fn type_of(fields: &Map<String, Value>) -> Option<Type> {
    let text = |name| fields.get(name)?.as_str().map(str::to_owned);
    Some((text("apiVersion")?, text("kind")?))
}

fn item_type((version, kind): &Type) -> Option<Type> {
    let kind = kind.strip_suffix("List").filter(|kind| !kind.is_empty())?;
    Some((version.clone(), kind.to_owned()))
}

/// Reads an object as the kind that it is, if that kind matters.
struct Shelver<'a, 'de, A: MapAccess<'de>> {
    dump: &'a mut Dump,
    of: &'a Type,
    fields: Option<Resumed<A>>,
    result: Result<(), A::Error>,
}

impl<'de, A: MapAccess<'de>> EachKind for Shelver<'_, 'de, A> {
    fn visit<K: Kept>(&mut self) {
        // Other projects have kinds called Node and Job too.
        let is_this = |_: &mut _| self.of.1 == K::kind(&()) && self.of.0 == K::api_version(&());
        let Some(fields) = self.fields.take_if(is_this) else { return };
        self.result = K::read_slim(fields).and_then(|object| {
            if object.meta().name.is_none() {
                return Err(Error::custom(format_args!(
                    "a {} has no name; the file may have been cut short",
                    self.of.1
                )));
            }
            let created = object.meta().creation_timestamp.as_ref().map(|time| time.0);
            self.dump.latest =
                self.dump.latest.max(created).max(last_report(&object).map_err(Error::custom)?);
            if !self.dump.has(&self.of.1) {
                self.dump.kinds.insert(self.of.1.clone());
            }
            self.dump.objects.put(&object);
            Ok(())
        });
    }
}

/// When a node last reported. Without its status a node would be taken for unready and of no size,
/// and a pod for one that no scheduler has seen.
fn last_report(object: &dyn std::any::Any) -> Result<Option<Timestamp>, String> {
    let cause = "has no status; the file was cut short, or tidied by a tool";
    if let Some(pod @ Pod { status: None, .. }) = object.downcast_ref() {
        return Err(format!(
            "the pod {} {cause}",
            pod.metadata.name.as_deref().unwrap_or_default()
        ));
    }
    let Some(node) = object.downcast_ref::<Node>() else { return Ok(None) };
    let name = node.metadata.name.as_deref().unwrap_or_default();
    let status = node.status.as_ref().ok_or_else(|| format!("the node {name} {cause}"))?;
    let conditions = status.conditions.iter().flatten();
    Ok(conditions.filter_map(|condition| Some(condition.last_heartbeat_time.as_ref()?.0)).max())
}

/// The fields that were set aside, and then those still to come.
struct Resumed<A> {
    early: serde_json::map::IntoIter,
    value: Option<Value>,
    rest: A,
}

impl<A> Resumed<A> {
    fn new(early: Map<String, Value>, rest: A) -> Self {
        Self { early: early.into_iter(), value: None, rest }
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Resumed<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        let Some((key, value)) = self.early.next() else { return self.rest.next_key_seed(seed) };
        self.value = Some(value);
        seed.deserialize(key.into_deserializer()).map(Some)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        match self.value.take() {
            Some(value) => seed.deserialize(value).map_err(Error::custom),
            None => self.rest.next_value_seed(seed),
        }
    }
}
