//! Zstandard. Spark closes a frame at each flush, and leaves the last one open if it dies.

use parking_lot::Mutex;
use zstd::zstd_safe::{self, DCtx, InBuffer, OutBuffer, ResetDirective};

use super::{Decoder, Step, seek};

pub const MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
const BLOCK_HEADER_BYTES: usize = 3;

/// Making a context's window costs more than decoding a small log, so a few are kept.
static IDLE: Mutex<Vec<DCtx<'static>>> = Mutex::new(Vec::new());
const MOST_IDLE: usize = 4;
const LARGEST_IDLE_BYTES: usize = 4 << 20;

pub struct Zstd {
    /// Absent between frames, so that a log that waits to grow holds no window.
    context: Option<DCtx<'static>>,
    /// How much input the library asked for; 0 between frames.
    wanted: usize,
    may_hold_output: bool,
    is_seeking: bool,
}

impl Zstd {
    pub fn new(is_seeking: bool) -> Zstd {
        Zstd { context: None, wanted: 0, may_hold_output: false, is_seeking }
    }

    fn release_context(&mut self) {
        let Some(mut context) = self.context.take() else { return };
        let mut idle = IDLE.lock();
        if idle.len() < MOST_IDLE
            && context.sizeof() <= LARGEST_IDLE_BYTES
            && context.reset(ResetDirective::SessionOnly).is_ok()
        {
            idle.push(context);
        }
    }
}

impl Decoder for Zstd {
    fn decode(&mut self, input: &[u8], out: &mut Vec<u8>) -> Step {
        if self.is_seeking {
            let (skipped, found) = seek(input, MAGIC);
            if skipped > 0 || !found {
                return Step::took(skipped);
            }
        }
        if input.is_empty() && !self.may_hold_output {
            if self.wanted == 0 {
                self.release_context();
            }
            return Step::took(0);
        }
        // A call that fails reports none of its output, so each gets no more than one block to fail on.
        let was_flushing = self.may_hold_output;
        let allowed = self.wanted.saturating_sub(BLOCK_HEADER_BYTES).max(BLOCK_HEADER_BYTES);
        let mut source = InBuffer::around(&input[..if was_flushing { 0 } else { allowed.min(input.len()) }]);
        let context = self.context.get_or_insert_with(|| IDLE.lock().pop().unwrap_or_else(DCtx::create));
        let start = out.len();
        match context.decompress_stream(&mut OutBuffer::around_pos(out, start), &mut source) {
            Ok(wanted) => {
                self.wanted = wanted;
                self.may_hold_output = wanted > 0 && out.len() == out.capacity();
                self.is_seeking = false;
                if was_flushing && out.len() == start {
                    self.decode(input, out)
                } else {
                    Step::took(source.pos())
                }
            }
            Err(code) => {
                out.truncate(start);
                *self = Zstd::new(true);
                Step::damaged(0, format!("zstd: {}", zstd_safe::get_error_name(code)))
            }
        }
    }

    fn is_open(&self, _: &[u8]) -> bool {
        self.wanted > 0
    }
}

impl Drop for Zstd {
    fn drop(&mut self) {
        self.release_context();
    }
}
