//! JSON or YAML that keeps the order of its keys, which is evidence of a rename.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::formats::ReadError;
use crate::text::sentence;

const MOST_NODES: usize = 2_000_000;

#[derive(Debug)]
pub(super) enum Value {
    Missing,
    /// Any scalar but null, as text.
    Scalar(String),
    List(Vec<Value>),
    /// Each with its place.
    Map(BTreeMap<String, (usize, Value)>),
}

impl Value {
    pub fn parse(text: &str, is_json: bool) -> Result<Self, ReadError> {
        let error =
            |line: u64, cause: String| ReadError { line: line.try_into().unwrap_or(1), cause: sentence(&cause) };
        if is_json {
            return serde_json::from_str(text).map_err(|it| error(it.line() as u64, it.to_string()));
        }
        let options = serde_saphyr::options! {
            budget: serde_saphyr::budget! { max_nodes: MOST_NODES, max_events: MOST_NODES * 2 },
            duplicate_keys: serde_saphyr::DuplicateKeyPolicy::FirstWins,
            strict_booleans: true,
            with_snippet: false,
        };
        serde_saphyr::from_str_with_options(text, options)
            .map_err(|it| error(it.location().map_or(1, |place| place.line()), it.to_string()))
    }

    pub fn get(&self, key: &str) -> &Self {
        match self {
            Self::Map(entries) => entries.get(key).map_or(&Self::Missing, |(_, value)| value),
            _ => &Self::Missing,
        }
    }

    pub fn has(&self, key: &str) -> bool {
        !matches!(self.get(key), Self::Missing)
    }

    pub fn text(&self) -> Option<&str> {
        if let Self::Scalar(text) = self { Some(text) } else { None }
    }

    pub fn is_true(&self) -> bool {
        self.text() == Some("true")
    }

    pub fn items(&self) -> &[Self] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// The scalars of a list, or the scalar itself.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self).chain(self.items()).filter_map(Self::text)
    }

    /// In the order of the text.
    pub fn entries(&self) -> Vec<(&str, &Self)> {
        let Self::Map(entries) = self else { return Vec::new() };
        let mut entries: Vec<_> = entries.iter().collect();
        entries.sort_by_key(|(_, (place, _))| place);
        entries.into_iter().map(|(key, (_, value))| (key.as_str(), value)).collect()
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

struct AnyValue;

macro_rules! scalars {
    ($($method:ident: $type:ty),*) => {$(
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok(Value::Scalar(value.to_string()))
        }
    )*};
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any value")
    }

    scalars!(visit_bool: bool, visit_i64: i64, visit_u64: u64, visit_i128: i128, visit_u128: u128, visit_f64: f64, visit_str: &str);

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Missing)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Missing)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| list.next_element().transpose()).collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut entries = BTreeMap::new();
        while let Some((key, value)) = map.next_entry::<Value, Value>()? {
            if let Value::Scalar(key) = key {
                entries.insert(key, (entries.len(), value));
            }
        }
        Ok(Value::Map(entries))
    }
}
