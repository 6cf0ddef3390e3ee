//! gzip, and the entries of a zip.

use flate2::{Crc, Decompress, FlushDecompress, Status};

use super::{Decoder, Step, seek};

pub const GZIP_MAGIC: &[u8] = b"\x1f\x8b\x08";
const WINDOW_BITS: u8 = 15;

/// How many bytes were taken, and whether the stream has ended.
fn inflate(state: &mut Decompress, input: &[u8], out: &mut Vec<u8>) -> (usize, Result<bool, String>) {
    let before = state.total_in();
    let status = state.decompress_vec(input, out, FlushDecompress::None);
    let has_ended = status.map(|status| status == Status::StreamEnd).map_err(|error| error.to_string());
    ((state.total_in() - before) as usize, has_ended)
}

pub struct Gzip {
    /// Absent between members, of which a file may have several.
    member: Option<Decompress>,
    is_seeking: bool,
}

impl Gzip {
    pub fn new(is_seeking: bool) -> Gzip {
        Gzip { member: None, is_seeking }
    }
}

impl Decoder for Gzip {
    fn decode(&mut self, input: &[u8], out: &mut Vec<u8>) -> Step {
        if self.member.is_none() {
            let padding = input.iter().take_while(|byte| **byte == 0).count();
            let (skipped, found) =
                if self.is_seeking { seek(input, GZIP_MAGIC) } else { (padding, !input.is_empty()) };
            if skipped > 0 || !found {
                return Step::took(skipped);
            }
        }
        let member = self.member.get_or_insert_with(|| Decompress::new_gzip(WINDOW_BITS));
        let (taken, has_ended) = inflate(member, input, out);
        if has_ended != Ok(false) {
            *self = Gzip::new(has_ended.is_err());
        }
        match has_ended {
            Ok(_) => Step::took(taken),
            Err(damage) => Step::damaged(taken.max(1).min(input.len()), format!("gzip: {damage}")),
        }
    }

    fn is_open(&self, _: &[u8]) -> bool {
        self.member.is_some()
    }
}

/// Where an entry's bytes lie in its zip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Member {
    pub offset: u64,
    pub stored_size: u64,
    pub size: u64,
    pub is_deflated: bool,
    pub checksum: u32,
}

/// Takes a zip from its first byte, and gives one entry.
pub struct Unzip {
    /// What is still to come of it.
    member: Member,
    state: Option<Decompress>,
    checksum: Crc,
    is_finished: bool,
}

impl Unzip {
    pub fn new(member: Member) -> Unzip {
        let state = member.is_deflated.then(|| Decompress::new(false));
        Unzip { member, state, checksum: Crc::new(), is_finished: false }
    }
}

impl Decoder for Unzip {
    fn decode(&mut self, input: &[u8], out: &mut Vec<u8>) -> Step {
        let up_to = |limit: u64| limit.min(input.len() as u64) as usize;
        if self.member.offset > 0 {
            let skipped = up_to(self.member.offset);
            self.member.offset -= skipped as u64;
            return Step::took(skipped);
        }
        let input = &input[..up_to(self.member.stored_size)];
        let start = out.len();
        let (taken, has_ended) = match &mut self.state {
            Some(state) => inflate(state, input, out),
            None => {
                out.extend_from_slice(input);
                (input.len(), Ok(input.len() as u64 == self.member.stored_size))
            }
        };
        self.member.stored_size -= taken as u64;
        self.checksum.update(&out[start..]);
        let left = self.member.size.checked_sub((out.len() - start) as u64);
        self.member.size = left.unwrap_or(0);
        let damage = match has_ended {
            Err(damage) => Some(damage),
            Ok(_) if left.is_none() => Some("the entry is larger than it says".to_owned()),
            Ok(true) if self.checksum.sum() != self.member.checksum => Some("wrong checksum".to_owned()),
            Ok(true) => None,
            Ok(false) => return Step::took(taken),
        };
        self.is_finished = true;
        Step { taken, damage: damage.map(|damage| format!("zip: {damage}")) }
    }

    fn is_open(&self, _: &[u8]) -> bool {
        !self.is_finished
    }

    fn is_finished(&self) -> bool {
        self.is_finished
    }
}
