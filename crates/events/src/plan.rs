//! A SQL plan. The log nests it; here it is a flat list, so that no depth overflows the stack when it
//! is walked, compared or dropped.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Serialize, Serializer};

use crate::Text;

pub const MAX_PLAN_DEPTH: usize = 20_000;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan<'a> {
    /// The root first, and each operator before its children.
    pub operators: Vec<Operator<'a>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Operator<'a> {
    pub name: Text<'a>,
    pub description: Text<'a>,
    /// Positions in [`Plan::operators`].
    pub children: Vec<usize>,
    pub metrics: Vec<OperatorMetric<'a>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
pub struct OperatorMetric<'a> {
    pub name: Text<'a>,
    pub accumulator_id: i64,
    #[serde(default)]
    pub metric_type: Text<'a>,
}

/// serde's traits recurse, so the stack grows on demand.
fn with_room<T>(step: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, step)
}

impl<'de: 'a, 'a> Deserialize<'de> for Plan<'a> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut operators = Vec::new();
        ReadOperator { operators: &mut operators, depth: 1 }.deserialize(input)?;
        Ok(Plan { operators })
    }
}

#[derive(Deserialize)]
#[serde(field_identifier, rename_all = "camelCase")]
enum Key {
    NodeName,
    SimpleString,
    Children,
    Metrics,
    #[serde(other)]
    Other,
}

/// Appends one operator and all below it, and gives its position.
struct ReadOperator<'p, 'de> {
    operators: &'p mut Vec<Operator<'de>>,
    depth: usize,
}

impl<'de> DeserializeSeed<'de> for ReadOperator<'_, 'de> {
    type Value = usize;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<usize, D::Error> {
        if self.depth > MAX_PLAN_DEPTH {
            return Err(Error::custom(format_args!(
                "a plan is over the limit of {MAX_PLAN_DEPTH} operators deep"
            )));
        }
        with_room(|| input.deserialize_map(self))
    }
}

impl<'de> Visitor<'de> for ReadOperator<'_, 'de> {
    type Value = usize;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a plan's operator")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<usize, A::Error> {
        let Self { operators, depth } = self;
        let at = operators.len();
        operators.push(Operator::default());
        while let Some(key) = map.next_key()? {
            match key {
                Key::NodeName => operators[at].name = map.next_value()?,
                Key::SimpleString => operators[at].description = map.next_value()?,
                Key::Metrics => operators[at].metrics = map.next_value()?,
                Key::Children => {
                    let children = ReadChildren(ReadOperator { operators, depth: depth + 1 });
                    operators[at].children = map.next_value_seed(children)?;
                }
                Key::Other => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(at)
    }
}

struct ReadChildren<'p, 'de>(ReadOperator<'p, 'de>);

impl<'de> DeserializeSeed<'de> for ReadChildren<'_, 'de> {
    type Value = Vec<usize>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Vec<usize>, D::Error> {
        input.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for ReadChildren<'_, 'de> {
    type Value = Vec<usize>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list of operators")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Vec<usize>, A::Error> {
        let ReadOperator { operators, depth } = self.0;
        let mut children = Vec::new();
        while let Some(child) = items.next_element_seed(ReadOperator { operators, depth })? {
            children.push(child);
        }
        Ok(children)
    }
}

impl Serialize for Plan<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        WriteOperator(self, 0).serialize(out)
    }
}

struct WriteOperator<'p>(&'p Plan<'p>, usize);

impl Serialize for WriteOperator<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let Self(plan, at) = *self;
        let nothing = Operator::default();
        let operator = plan.operators.get(at).unwrap_or(&nothing);
        let children: Vec<_> = operator.children.iter().map(|&child| WriteOperator(plan, child)).collect();
        let mut fields = out.serialize_struct("Operator", 5)?;
        fields.serialize_field("nodeName", &operator.name)?;
        fields.serialize_field("simpleString", &operator.description)?;
        with_room(|| fields.serialize_field("children", &children))?;
        fields.serialize_field("metadata", &crate::Properties::default())?;
        fields.serialize_field("metrics", &operator.metrics)?;
        fields.end()
    }
}
