//! Builds the retention trace.

use events::Event;
use model::Trace;

#[derive(Clone, Default)]
pub struct Tracer {}

impl Tracer {
    pub fn observe(&mut self, _event: &Event<'_>, _line_bytes: usize) {}

    pub fn finish(self) -> Trace {
        Trace {}
    }
}
