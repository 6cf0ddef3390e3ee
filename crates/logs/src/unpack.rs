//! Takes a part's stored bytes through its archives and codecs, which it tells by content as it goes.

use std::collections::VecDeque;

use crate::codec::{self, Codec, Decoder, Format, Layer, Member, Unzip};
use crate::source::{Cursor, Source};
use crate::{Error, limits};

/// The most that a decoder is given at once.
const INPUT_BYTES: usize = 128 << 10;

/// Why no more bytes follow at once.
#[derive(Debug, PartialEq, Eq)]
pub enum Stop {
    /// The file has no more, as it was listed.
    End,
    /// Something is lost here, and more may follow.
    Damage(String),
    /// Nothing more is read. The text completes a sentence that begins with the file's name.
    Refused(String),
}

pub struct Unpacker {
    pub file: Cursor,
    /// Outermost first.
    stages: Vec<Stage>,
    /// The archive entries that are still to be entered.
    members: VecDeque<Member>,
    /// The codecs and encodings met inside the last archive.
    pub layers: Vec<Layer>,
    /// What comes out, once that is known: text, or a zip with no entry to enter.
    pub format: Option<Format>,
    /// First bytes that were too few to tell a format by.
    undecided: Vec<u8>,
    /// How much of the file the first stage has taken.
    stored_bytes: u64,
    has_zstd: bool,
    is_refused: bool,
}

struct Stage {
    decoder: Box<dyn Decoder>,
    input: Vec<u8>,
    taken: usize,
    given: u64,
    /// What follows the input, if no more does.
    stop: Option<Stop>,
    /// Damage was just named, so more of it is the same damage.
    is_in_damage: bool,
}

impl Unpacker {
    pub fn new(source: &Source) -> Unpacker {
        Unpacker {
            file: Cursor::new(source),
            stages: Vec::new(),
            members: source.members.iter().copied().collect(),
            layers: Vec::new(),
            format: None,
            undecided: Vec::new(),
            stored_bytes: 0,
            has_zstd: false,
            is_refused: false,
        }
    }

    /// Starts at the first block after `offset`, in a file that is text under one codec at most.
    pub fn midway(source: &Source, codec: Option<Codec>, offset: u64) -> Unpacker {
        let mut unpacker = Unpacker { format: Some(Format::Text), ..Unpacker::new(source) };
        unpacker.file.position = offset;
        if let Some(codec) = codec {
            unpacker.has_zstd = codec == Codec::Zstd;
            unpacker.push(codec.decoder(true), Vec::new(), None);
        }
        unpacker
    }

    /// Appends about `wanted` bytes to `out`, or fewer and the reason.
    pub fn fill(&mut self, out: &mut Vec<u8>, wanted: usize) -> Result<Option<Stop>, Error> {
        if self.is_refused {
            return Ok(Some(Stop::End));
        }
        let stop = match self.format {
            Some(_) => self.pull(self.stages.len(), out, wanted)?,
            None => self.find_format(out, wanted)?,
        };
        self.is_refused = matches!(stop, Some(Stop::Refused(_)));
        Ok(stop)
    }

    /// Gives up on the file. Says why the first time.
    pub fn refuse(&mut self, problem: &str) -> Stop {
        if std::mem::replace(&mut self.is_refused, true) {
            Stop::End
        } else {
            Stop::Refused(problem.to_owned())
        }
    }

    /// Whether the bytes end inside a block or a frame.
    pub fn is_open(&self) -> bool {
        let is_open = |stage: &Stage| stage.decoder.is_open(&stage.input[stage.taken..]);
        !self.is_refused && (!self.undecided.is_empty() || self.stages.iter().any(is_open))
    }

    /// Whether the output is the file's own bytes.
    pub fn is_direct(&self) -> bool {
        self.stages.is_empty()
    }

    /// Reads first bytes, and adds a stage for each format that they show, until they show text.
    fn find_format(&mut self, out: &mut Vec<u8>, wanted: usize) -> Result<Option<Stop>, Error> {
        loop {
            let mut start = std::mem::take(&mut self.undecided);
            let is_before_entry = self.is_direct() && !self.members.is_empty();
            let stop = self.pull(self.stages.len(), &mut start, if is_before_entry { 16 } else { wanted });
            let (Some(format), Ok(_)) = (codec::sniff(&start), &stop) else {
                self.undecided = start;
                match stop? {
                    None => continue,
                    stop => return Ok(stop),
                }
            };
            let stop = stop?;
            match format {
                Format::Foreign(name) => {
                    return Ok(Some(Stop::Refused(format!("is packed in {name}: unpack it"))));
                }
                Format::Layer(_) | Format::Zip if self.stages.len() >= limits::LAYERS => {
                    let limit = limits::LAYERS;
                    return Ok(Some(Stop::Refused(format!(
                        "is packed more than {limit} layers deep: unpack it"
                    ))));
                }
                Format::Layer(layer) => {
                    self.has_zstd |= layer == Layer::Codec(Codec::Zstd);
                    self.layers.push(layer);
                    self.push(layer.decoder(), start, stop);
                }
                Format::Zip if let Some(member) = self.members.pop_front() => self.enter(member, start, stop),
                Format::Zip | Format::Text => {
                    self.format = Some(format);
                    out.extend_from_slice(&start);
                    return Ok(stop);
                }
            }
        }
    }

    fn enter(&mut self, member: Member, start: Vec<u8>, stop: Option<Stop>) {
        self.layers.clear();
        if self.is_direct() {
            self.file.position = member.offset;
            self.file.end = self.file.end.min(member.offset.saturating_add(member.stored_size));
            self.push(Box::new(Unzip::new(Member { offset: 0, ..member })), Vec::new(), None);
        } else {
            self.push(Box::new(Unzip::new(member)), start, stop);
        }
    }

    fn push(&mut self, decoder: Box<dyn Decoder>, input: Vec<u8>, stop: Option<Stop>) {
        self.stages.push(Stage { decoder, input, taken: 0, given: 0, stop, is_in_damage: false });
    }

    /// Appends the output of the first `depth` stages. The recursion is as deep as the layers, which are few.
    fn pull(&mut self, depth: usize, out: &mut Vec<u8>, wanted: usize) -> Result<Option<Stop>, Error> {
        let Some(index) = depth.checked_sub(1) else {
            return Ok((self.file.read(wanted, out)? == 0).then_some(Stop::End));
        };
        let goal = out.len() + wanted;
        out.reserve_exact(wanted);
        while out.len() < goal {
            let stage = &mut self.stages[index];
            if stage.decoder.is_finished() {
                return Ok(Some(Stop::End));
            }
            let start = out.len();
            let step = stage.decoder.decode(&stage.input[stage.taken..], out);
            let given = out.len() - start;
            stage.taken += step.taken;
            stage.given += given as u64;
            self.stored_bytes += if index == 0 { step.taken as u64 } else { 0 };
            stage.is_in_damage &= given == 0;
            if stage.given > limits::expanded_bytes(self.stored_bytes, self.has_zstd) {
                let problem = "expands far more than any event log does: unpack it yourself if it is one";
                return Ok(Some(Stop::Refused(problem.to_owned())));
            }
            if let Some(damage) = step.damage {
                if !std::mem::replace(&mut stage.is_in_damage, true) {
                    return Ok(Some(Stop::Damage(damage)));
                }
            } else if step.taken == 0 && given == 0 {
                match stage.stop.take() {
                    // The file may have grown since.
                    Some(Stop::End) | None => {}
                    stop => return Ok(stop),
                }
                if !self.refill(index, wanted.min(INPUT_BYTES))? {
                    return Ok(self.stages[index].stop.take());
                }
            }
        }
        Ok(None)
    }

    /// Says whether the stage has more input than it had.
    fn refill(&mut self, index: usize, wanted: usize) -> Result<bool, Error> {
        let stage = &mut self.stages[index];
        let mut input = std::mem::take(&mut stage.input);
        input.drain(..std::mem::take(&mut stage.taken));
        let before = input.len();
        let stop = self.pull(index, &mut input, wanted);
        let stage = &mut self.stages[index];
        stage.input = input;
        stage.stop = stop?;
        Ok(stage.input.len() > before)
    }
}
