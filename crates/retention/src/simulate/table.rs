//! One kind of row in the status store of Spark 2.3 and later: a list of writes, and the cleanup that
//! they trigger under a limit.

use crate::version::tenth;

#[derive(Debug, Clone, Copy)]
pub struct Write {
    pub row: u32,
    pub step: u32,
    /// Rows are evicted in the order of this time. One without it is still running, and is not evicted.
    pub evictable_since: Option<i64>,
    pub triggers_cleanup: bool,
    pub skipped: bool,
    pub has_tasks: bool,
}

pub enum Change {
    /// The table is over its limit after this write, and is about to be cleaned.
    Over {
        write: u32,
        rows: u32,
    },
    Evicted {
        row: u32,
    },
    /// The write and its cleanup are over.
    Settled {
        write: u32,
        rows: u32,
    },
}

/// For each row, the write that the table holds of it.
pub type Held = [Option<u32>];

pub struct Table {
    pub writes: Vec<Write>,
    /// Writes from here on come when the log has ended and cleanup is switched off.
    flush_start: usize,
    rows: usize,
    /// Each write's place in the order of eviction, or `PINNED`.
    ranks: Vec<u32>,
    rows_by_rank: Vec<u32>,
}

const PINNED: u32 = u32::MAX;

impl Table {
    /// `key` orders rows of equal time.
    pub fn new<K: Ord>(writes: Vec<Write>, flush_start: usize, rows: usize, key: impl Fn(u32) -> K) -> Self {
        let evictable = writes.iter().zip(0_u32..).filter(|(write, _)| write.evictable_since.is_some());
        let mut order: Vec<_> =
            evictable.map(|(write, at)| (write.evictable_since, key(write.row), at)).collect();
        order.sort();
        let mut ranks = vec![PINNED; writes.len()];
        for ((.., at), rank) in order.iter().zip(0..) {
            ranks[*at as usize] = rank;
        }
        let rows_by_rank = order.iter().map(|(.., at)| writes[*at as usize].row).collect();
        Self { writes, flush_start, rows, ranks, rows_by_rank }
    }

    pub fn run(&self, limit: u32, mut watch: impl FnMut(Change, &Held)) -> Vec<Option<u32>> {
        let mut held = vec![None; self.rows];
        let mut evictable = RankSet::new(self.rows_by_rank.len());
        let mut rows = 0;
        for (write, at) in self.writes.iter().zip(0_u32..) {
            match held[write.row as usize].replace(at) {
                Some(earlier) => evictable.remove(self.ranks[earlier as usize]),
                None => rows += 1,
            }
            evictable.insert(self.ranks[at as usize]);
            if write.triggers_cleanup && rows > limit {
                watch(Change::Over { write: at, rows }, &held);
                for _ in 0..(rows - limit).max(limit / 10) {
                    let Some(rank) = evictable.pop_first() else { break };
                    let row = self.rows_by_rank[rank as usize];
                    held[row as usize] = None;
                    rows -= 1;
                    watch(Change::Evicted { row }, &held);
                }
            }
            watch(Change::Settled { write: at, rows }, &held);
        }
        held
    }

    /// Tells, for any limit, whether it evicts one of the `wanted` rows.
    pub fn evicts(&self, wanted: &dyn Fn(u32) -> bool) -> impl Fn(u32) -> bool + use<'_> {
        let wanted: Vec<bool> = (0..self.rows as u32).map(wanted).collect();
        let may_evict = self.may_evict(&wanted);
        move |limit| {
            let mut evicted = false;
            if may_evict(limit) {
                self.run(limit, |change, _| {
                    evicted |= matches!(change, Change::Evicted { row } if wanted[row as usize])
                });
            }
            evicted
        }
    }

    /// A quick test that passes every limit under which a wanted row is evicted, and few others. It
    /// spares a search most of its simulations.
    ///
    /// A cleanup that evicts a row leaves nine tenths of the limit behind, all later in the order of
    /// eviction. So that many later rows must have been written by the time of the last cleanup.
    fn may_evict(&self, wanted: &[bool]) -> impl Fn(u32) -> bool + use<> {
        let writes = || self.writes[..self.flush_start].iter().zip(self.ranks.iter().copied());
        let first_rank = writes().filter(|(write, _)| wanted[write.row as usize]).map(|(_, rank)| rank).min();
        let first_rank = first_rank.filter(|&rank| rank != PINNED);
        let is_later = |rank: u32| u32::from(Some(rank) > first_rank);

        let mut ranks = vec![None; self.rows];
        let (mut rows, mut later, mut pinned, mut most_pinned, mut rewrites) = (0, 0, 0, 0, 0);
        let mut always_triggers = true;
        // By the number of rows written so far.
        let mut most_later = vec![0];
        for (write, rank) in writes() {
            let earlier = ranks[write.row as usize].replace(rank);
            rows += u32::from(earlier.is_none());
            later = later + is_later(rank) - earlier.map_or(0, is_later);
            pinned = pinned + u32::from(rank == PINNED) - u32::from(earlier == Some(PINNED));
            most_pinned = most_pinned.max(pinned);
            rewrites += u32::from(earlier.is_some_and(|rank| rank != PINNED));
            always_triggers &= write.triggers_cleanup || earlier == Some(PINNED);
            let most = later.max(most_later[most_later.len() - 1]);
            most_later.truncate(rows as usize);
            most_later.push(most);
        }

        move |limit| {
            if first_rank.is_none() || rows <= limit {
                return false;
            }
            let batch = tenth(limit);
            let left = limit + 1 - batch;
            // While every cleanup removes a whole batch, they come at even intervals. A rewrite adds a
            // row if the earlier one was evicted, which blurs the time of the last.
            let since_last = (rows - limit - 1) % batch;
            let even = always_triggers && most_pinned <= left && since_last + rewrites < batch;
            most_later[(rows - if even { since_last } else { 0 }) as usize] >= left
        }
    }
}

/// A bit for each rank, and above them a bit for each word that is not empty.
struct RankSet {
    words: Vec<u64>,
    summary: Vec<u64>,
    first_summary: usize,
}

impl RankSet {
    fn new(ranks: usize) -> Self {
        Self {
            words: vec![0; ranks.div_ceil(64)],
            summary: vec![0; ranks.div_ceil(64 * 64)],
            first_summary: 0,
        }
    }

    fn insert(&mut self, rank: u32) {
        if rank != PINNED {
            let word = rank as usize / 64;
            self.words[word] |= 1 << (rank % 64);
            self.summary[word / 64] |= 1 << (word % 64);
            self.first_summary = self.first_summary.min(word / 64);
        }
    }

    fn remove(&mut self, rank: u32) {
        if rank != PINNED {
            let word = rank as usize / 64;
            self.words[word] &= !(1 << (rank % 64));
            self.summary[word / 64] &= !(u64::from(self.words[word] == 0) << (word % 64));
        }
    }

    fn pop_first(&mut self) -> Option<u32> {
        self.first_summary += self.summary[self.first_summary..].iter().position(|&bits| bits != 0)?;
        let word = self.first_summary * 64 + self.summary[self.first_summary].trailing_zeros() as usize;
        let rank = word as u32 * 64 + self.words[word].trailing_zeros();
        self.remove(rank);
        Some(rank)
    }
}
