//! Events about tasks.

use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Serialize};

use crate::{BlockManagerId, ExecutorMetrics, TaskMetrics, Text};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct TaskStart<'a> {
    #[serde(rename = "Stage ID")]
    pub stage_id: u32,
    #[serde(rename = "Stage Attempt ID", default, with = "attempt")]
    pub stage_attempt: u32,
    #[serde(rename = "Task Info")]
    pub task: TaskInfo<'a>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct TaskEnd<'a> {
    #[serde(rename = "Stage ID")]
    pub stage_id: u32,
    #[serde(rename = "Stage Attempt ID", default, with = "attempt")]
    pub stage_attempt: u32,
    /// `ShuffleMapTask` or `ResultTask`.
    #[serde(rename = "Task Type", default)]
    pub task_type: Text<'a>,
    #[serde(rename = "Task End Reason")]
    pub reason: Box<EndReason<'a>>,
    #[serde(rename = "Task Info")]
    pub task: TaskInfo<'a>,
    #[serde(rename = "Task Executor Metrics", default)]
    pub executor_metrics: ExecutorMetrics,
    #[serde(rename = "Task Metrics", default, skip_serializing_if = "Option::is_none")]
    pub metrics: Option<TaskMetrics>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct TaskInfo<'a> {
    #[serde(rename = "Task ID")]
    pub id: i64,
    #[serde(rename = "Index")]
    pub index: i32,
    #[serde(rename = "Attempt", default, skip_serializing_if = "Option::is_none")]
    pub attempt: Option<i32>,
    #[serde(rename = "Partition ID", default, skip_serializing_if = "Option::is_none")]
    pub partition: Option<i32>,
    #[serde(rename = "Launch Time")]
    pub launched: i64,
    #[serde(rename = "Executor ID")]
    pub executor_id: Text<'a>,
    #[serde(rename = "Host")]
    pub host: Text<'a>,
    #[serde(rename = "Locality")]
    pub locality: Text<'a>,
    #[serde(rename = "Speculative", default)]
    pub speculative: bool,
    /// 0 unless the driver had to fetch the result.
    #[serde(rename = "Getting Result Time", default)]
    pub getting_result: i64,
    /// 0 while it runs.
    #[serde(rename = "Finish Time", default)]
    pub finished: i64,
    #[serde(rename = "Failed", default)]
    pub failed: bool,
    #[serde(rename = "Killed", default)]
    pub killed: bool,
    #[serde(rename = "Accumulables", default, deserialize_with = "without_task_metrics")]
    pub accumulables: Vec<Accumulable<'a>>,
}

/// Why a task ended. Which of the other fields are set depends on `reason`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct EndReason<'a> {
    /// `Success`, `Resubmitted`, `FetchFailed`, `ExceptionFailure`, `TaskKilled` and so on.
    #[serde(rename = "Reason")]
    pub reason: Text<'a>,
    #[serde(rename = "Block Manager Address", default, skip_serializing_if = "Option::is_none")]
    pub block_manager: Option<BlockManagerId<'a>>,
    #[serde(rename = "Shuffle ID", default, skip_serializing_if = "Option::is_none")]
    pub shuffle_id: Option<i64>,
    #[serde(rename = "Map ID", default, skip_serializing_if = "Option::is_none")]
    pub map_id: Option<i64>,
    #[serde(rename = "Map Index", default, skip_serializing_if = "Option::is_none")]
    pub map_index: Option<i64>,
    #[serde(rename = "Reduce ID", default, skip_serializing_if = "Option::is_none")]
    pub reduce_id: Option<i64>,
    #[serde(rename = "Message", default, skip_serializing_if = "Option::is_none")]
    pub message: Option<Text<'a>>,
    #[serde(rename = "Class Name", default, skip_serializing_if = "Option::is_none")]
    pub class_name: Option<Text<'a>>,
    #[serde(rename = "Description", default, skip_serializing_if = "Option::is_none")]
    pub description: Option<Text<'a>>,
    #[serde(rename = "Stack Trace", default, skip_serializing_if = "Option::is_none")]
    pub stack_trace: Option<Vec<StackFrame<'a>>>,
    #[serde(rename = "Full Stack Trace", default, skip_serializing_if = "Option::is_none")]
    pub full_stack_trace: Option<Text<'a>>,
    #[serde(rename = "Kill Reason", default, skip_serializing_if = "Option::is_none")]
    pub kill_reason: Option<Text<'a>>,
    #[serde(rename = "Job ID", default, skip_serializing_if = "Option::is_none")]
    pub job_id: Option<i64>,
    #[serde(rename = "Partition ID", default, skip_serializing_if = "Option::is_none")]
    pub partition: Option<i64>,
    #[serde(rename = "Attempt Number", default, skip_serializing_if = "Option::is_none")]
    pub attempt: Option<i64>,
    #[serde(rename = "Executor ID", default, skip_serializing_if = "Option::is_none")]
    pub executor_id: Option<Text<'a>>,
    #[serde(rename = "Exit Caused By App", default, skip_serializing_if = "Option::is_none")]
    pub exit_caused_by_app: Option<bool>,
    #[serde(rename = "Loss Reason", default, skip_serializing_if = "Option::is_none")]
    pub loss_reason: Option<Text<'a>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct StackFrame<'a> {
    #[serde(rename = "Declaring Class")]
    pub class: Text<'a>,
    #[serde(rename = "Method Name")]
    pub method: Text<'a>,
    #[serde(rename = "File Name", default)]
    pub file: Option<Text<'a>>,
    #[serde(rename = "Line Number")]
    pub line: i64,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
pub struct Accumulable<'a> {
    #[serde(rename = "ID")]
    pub id: i64,
    #[serde(rename = "Name", default, skip_serializing_if = "Option::is_none")]
    pub name: Option<Text<'a>>,
    #[serde(rename = "Update", default, skip_serializing_if = "Option::is_none")]
    pub update: Option<Amount<'a>>,
    #[serde(rename = "Value", default, skip_serializing_if = "Option::is_none")]
    pub value: Option<Amount<'a>>,
    #[serde(rename = "Internal", default)]
    pub internal: bool,
    #[serde(rename = "Count Failed Values", default)]
    pub count_failed_values: bool,
    #[serde(rename = "Metadata", default, skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Text<'a>>,
}

/// An accumulator's value: a number for Spark's own metrics, and text for all others.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Amount<'a> {
    Number(i64),
    Text(Text<'a>),
}

impl Amount<'_> {
    pub fn number(&self) -> Option<i64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Text(text) => text.parse().ok(),
        }
    }
}

impl fmt::Display for Amount<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(out),
            Self::Text(text) => text.fmt(out),
        }
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Amount<'a> {
    #[inline(always)]
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(AmountVisitor)
    }
}

/// Takes any JSON value as Spark does: a scalar as its text, and an array or object as no text.
struct AmountVisitor;

impl<'de> Visitor<'de> for AmountVisitor {
    type Value = Amount<'de>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an accumulator's value")
    }

    #[inline(always)]
    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(i64::try_from(number).map_or_else(|_| Amount::Text(number.to_string().into()), Amount::Number))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Amount::Number(number))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Self::Value, E> {
        Ok(Amount::Text(format!("{number:?}").into()))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Self::Value, E> {
        Ok(Amount::Text(value.to_string().into()))
    }

    #[inline(always)]
    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(Amount::Text(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Amount::Text(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        IgnoredAny.visit_seq(items).map(|_| Amount::Text(Text::default()))
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Self::Value, A::Error> {
        IgnoredAny.visit_map(entries).map(|_| Amount::Text(Text::default()))
    }
}

/// Reads accumulables, less those that only repeat the task's metrics. They are a third of most logs.
pub(crate) fn without_task_metrics<'de, D>(input: D) -> Result<Vec<Accumulable<'de>>, D::Error>
where
    D: Deserializer<'de>,
{
    struct Filter;

    impl<'de> Visitor<'de> for Filter {
        type Value = Vec<Accumulable<'de>>;

        fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
            out.write_str("a list of accumulables")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
            let mut kept = Vec::new();
            while let Some(item) = items.next_element::<Accumulable<'de>>()? {
                let repeats = item.name.as_ref().is_some_and(|name| name.starts_with("internal.metrics."));
                if !(item.internal && repeats) {
                    if kept.is_empty() {
                        kept.reserve(16);
                    }
                    kept.push(item);
                }
            }
            Ok(kept)
        }
    }

    input.deserialize_seq(Filter)
}

/// Spark writes attempt -1 for a task that starts after its stage has ended. Here that is `u32::MAX`.
mod attempt {
    use serde::{Deserialize, Deserializer, Serializer};

    #[inline(always)]
    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<u32, D::Error> {
        i32::deserialize(input).map(i32::cast_unsigned)
    }

    pub fn serialize<S: Serializer>(attempt: &u32, out: S) -> Result<S::Ok, S::Error> {
        out.serialize_i32(attempt.cast_signed())
    }
}
