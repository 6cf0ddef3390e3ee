//! Undoes what editors, shells and JSON tools do to a log's text.

use super::{Decoder, Step};

/// Drops the first bytes.
pub struct Skip(pub usize);

impl Decoder for Skip {
    fn decode(&mut self, input: &[u8], out: &mut Vec<u8>) -> Step {
        let skipped = self.0.min(input.len());
        self.0 -= skipped;
        out.extend_from_slice(&input[skipped..]);
        Step::took(input.len())
    }
}

/// What Windows PowerShell's `>` writes.
pub struct Utf16 {
    pub big_endian: bool,
}

impl Decoder for Utf16 {
    fn decode(&mut self, input: &[u8], out: &mut Vec<u8>) -> Step {
        let unit = if self.big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        let mut units: Vec<u16> = input.as_chunks().0.iter().copied().map(unit).collect();
        // The other half of a surrogate pair is still to come.
        units.pop_if(|last| (0xd800..0xdc00).contains(last));
        out.extend_from_slice(String::from_utf16_lossy(&units).as_bytes());
        Step::took(2 * units.len())
    }
}

/// Where a byte stands among JSON's objects and strings.
#[derive(Default)]
struct Nesting {
    depth: u64,
    in_string: bool,
    is_escaped: bool,
}

impl Nesting {
    /// Says whether this byte closes an outermost object.
    fn advance(&mut self, byte: u8) -> bool {
        match byte {
            _ if self.is_escaped => self.is_escaped = false,
            b'\\' if self.in_string => self.is_escaped = true,
            b'"' => self.in_string = !self.in_string,
            b'{' if !self.in_string => self.depth += 1,
            b'}' if !self.in_string && self.depth > 0 => {
                self.depth -= 1;
                return self.depth == 0;
            }
            _ => {}
        }
        false
    }
}

/// Whether a line is one object with all its braces closed, and so not the beginning of a longer one.
pub fn is_complete_object(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    let mut nesting = Nesting::default();
    line.starts_with(b"{") && line.iter().position(|byte| nesting.advance(*byte)) == Some(line.len() - 1)
}

/// Puts each outermost object on a line of its own.
#[derive(Default)]
pub struct Unindent {
    nesting: Nesting,
}

impl Decoder for Unindent {
    fn decode(&mut self, input: &[u8], out: &mut Vec<u8>) -> Step {
        for &byte in input {
            let is_between_events = self.nesting.depth == 0 && matches!(byte, b'[' | b',' | b']');
            if self.nesting.in_string && byte == b'\n' {
                // No string holds one, so this event is broken.
                self.nesting = Nesting::default();
                out.push(byte);
            } else if self.nesting.in_string || !(byte.is_ascii_whitespace() || is_between_events) {
                out.push(byte);
                if self.nesting.advance(byte) {
                    out.push(b'\n');
                }
            }
        }
        Step::took(input.len())
    }
}
