//! The DAG of a job, a stage or a query: which stages and RDDs it has, which of them fold away, and
//! how it reads as a drawing, as text and as JSON. It knows nothing of HTTP or of layout.

mod drawing;
mod ending;
mod fold;
mod json;
mod lineage;
mod picture;
mod stages;
mod subject;
#[cfg(test)]
mod tests;
mod text;
mod view;
mod words;

pub use drawing::Links;
pub use ending::{Ending, Reader};
pub use stages::{Dag, Part, Vertex, stages_of_job};
pub use subject::{Subject, UnknownId, find_job, find_stage};
pub use view::View;
pub use words::{describe_rdd, job_title};
