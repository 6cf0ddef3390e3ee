//! Chooses which vertices of a large graph to show, and gathers the rest into a few groups.
//! Stages in a job and RDDs in a stage fold alike.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

/// A group of fewer would take as much room as its members.
const SMALLEST_GROUP: usize = 3;
/// Of more parents than this, only a few are shown, as examples.
const MOST_PARENTS: usize = 12;
const EXAMPLES: usize = 3;

/// Shows up to `most` more vertices, nearest the end first, and goes on only through those that `lead_on`.
pub fn show_from_end(parents: &[&[usize]], shown: &mut [bool], most: usize, lead_on: impl Fn(usize) -> bool) {
    let mut is_read = vec![false; parents.len()];
    parents.iter().copied().flatten().for_each(|&parent| is_read[parent] = true);
    let mut queue: VecDeque<_> = (0..parents.len()).rev().filter(|&vertex| !is_read[vertex]).collect();
    let mut visited = vec![false; parents.len()];
    let mut left = most;
    while let Some(vertex) = queue.pop_front().filter(|_| left > 0) {
        if std::mem::replace(&mut visited[vertex], true) {
            continue;
        }
        shown[vertex] = true;
        left -= 1;
        if lead_on(vertex) {
            let all = parents[vertex];
            queue.extend(if all.len() > MOST_PARENTS { &all[..EXAMPLES] } else { all });
        }
    }
}

/// Boxes, each of one shown vertex or of a group of hidden ones.
pub struct Folded {
    /// In order of their last members.
    pub boxes: Vec<Vec<usize>>,
    pub box_of: Vec<usize>,
}

/// Hidden vertices of one `kind` that lead to the same shown vertex make one group.
pub fn group(parents: &[&[usize]], shown: &[bool], kind: impl Fn(usize) -> bool) -> Folded {
    let mut leads_to = vec![None; parents.len()];
    for vertex in (0..parents.len()).rev() {
        let end = if shown[vertex] { Some(vertex) } else { leads_to[vertex] };
        for &parent in parents[vertex] {
            leads_to[parent] = leads_to[parent].or(end);
        }
    }
    let mut groups: FxHashMap<_, Vec<_>> = FxHashMap::default();
    let mut boxes = Vec::new();
    for (vertex, &is_shown) in shown.iter().enumerate() {
        if is_shown {
            boxes.push(vec![vertex]);
        } else {
            groups.entry((leads_to[vertex], kind(vertex))).or_default().push(vertex);
        }
    }
    for members in groups.into_values() {
        if members.len() < SMALLEST_GROUP {
            boxes.extend(members.into_iter().map(|vertex| vec![vertex]));
        } else {
            boxes.push(members);
        }
    }
    boxes.sort_by_key(|members| members.last().copied());
    let mut box_of = vec![0; parents.len()];
    for (index, members) in boxes.iter().enumerate() {
        members.iter().for_each(|&vertex| box_of[vertex] = index);
    }
    Folded { boxes, box_of }
}
