//! Random histories whose truth is known. They are written as whole trees through `fast-import`, so
//! that git's own merging plays no part in what is true.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;

use crate::support::*;

/// Three files of ten slots. A slot is two lines with others around them. It holds a word or, as 0, its
/// original text.
const SLOTS: usize = 30;
type Slots = [u32; SLOTS];

/// In place of a word: the original lines, in the other order.
const SWAPPED: u32 = u32::MAX;

/// How the base has arranged the slots. None of it brings or takes any of the branch's work.
#[derive(Clone, Copy, Default)]
struct Layout {
    names: [u32; 3],
    deleted: [bool; 3],
    style: usize,
    /// A word in the line below each slot.
    neighbours: Slots,
}

impl Layout {
    fn slot(&self, slot: usize, word: u32) -> String {
        let call = |name: &str, word: u32| match self.style % 3 {
            0 => format!("  {name}({slot},'{word}')\n"),
            1 => format!("\t{name}({slot}, '{word}')\r\n"),
            _ => format!("{name}(\n    {slot},\n    \"{word}\",\n);\n"),
        };
        let lines = match word {
            SWAPPED => call("then", 0) + &call("slot", 0),
            _ => call("slot", word) + &call("then", 0),
        };
        format!("}}\n{}{lines}{}\n", call("above", 0), call("below", self.neighbours[slot]))
    }
}

/// Slots and their new words. The word 0 takes a slot back to how it began.
type Edit = BTreeMap<usize, u32>;

#[derive(Clone, Debug)]
enum Event {
    /// The base writes words of its own.
    Other(Vec<usize>),
    /// The branch's first N commits are squashed, perhaps along with another edit.
    Squash(usize, Option<usize>),
    /// The same, with one slot left out or reworded.
    Botched(usize, bool),
    Pick(usize),
    /// An earlier landing is reverted, counted from the last.
    Revert(usize, Manner),
    Rename(usize),
    /// Commits that change nothing.
    Idle,
    Reformat,
    /// The line below each slot is edited, so that no merge of a slot is clean.
    EditNeighbours,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Manner {
    Announced,
    Silent,
    /// Its files are deleted, and come back without it.
    DeletedAndAdded,
}

fn manner() -> impl Strategy<Value = Manner> {
    prop::sample::select(&[Manner::Announced, Manner::Silent, Manner::DeletedAndAdded][..])
}

fn disturbance() -> impl Strategy<Value = Event> {
    prop_oneof![Just(Event::Idle), Just(Event::Reformat), Just(Event::EditNeighbours)]
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        3 => prop::collection::vec(0..SLOTS, 1..4).prop_map(Event::Other),
        2 => (0..5usize, prop::option::of(0..SLOTS)).prop_map(|(count, other)| Event::Squash(count, other)),
        2 => (0..5usize, any::<bool>()).prop_map(|(count, reworded)| Event::Botched(count, reworded)),
        2 => (0..5usize).prop_map(Event::Pick),
        2 => (0..9usize, manner()).prop_map(|(which, manner)| Event::Revert(which, manner)),
        1 => (0..3usize).prop_map(Event::Rename),
        2 => disturbance(),
    ]
}

/// Any events; or what chance would seldom give: a landing, a disturbance, then a silent revert or a pick.
fn events() -> impl Strategy<Value = Vec<Event>> {
    let last = prop_oneof![
        Just(Event::Revert(0, Manner::Silent)),
        Just(Event::Revert(0, Manner::DeletedAndAdded)),
        (0..5usize).prop_map(Event::Pick),
    ];
    let aimed = ((0..5usize).prop_map(|count| Event::Squash(count, None)), disturbance(), last);
    prop_oneof![
        1 => prop::collection::vec(event(), 1..8),
        2 => aimed.prop_map(|(first, second, third)| vec![first, second, third])
    ]
}

/// What one of the branch's commits does.
#[derive(Clone, Debug)]
enum Work {
    Write(Vec<usize>),
    Swap(usize),
    /// Sets these slots back to how they began.
    Clear(Vec<usize>),
    RevertPrevious,
}

fn work() -> impl Strategy<Value = Work> {
    let slots = || prop::collection::vec(prop_oneof![0..4usize, 0..SLOTS], 1..4);
    prop_oneof![
        4 => slots().prop_map(Work::Write),
        2 => (0..4usize).prop_map(Work::Swap),
        1 => slots().prop_map(Work::Clear),
        2 => Just(Work::RevertPrevious),
    ]
}

#[derive(Default)]
struct History {
    stream: String,
    /// The branch after each of its commits; the first is the fork.
    branch: Vec<Slots>,
    base: Slots,
    layout: Layout,
    /// (slot, word) that the base has been given, and not had reverted.
    received: Vec<(usize, u32)>,
    /// (subject, what it set, what was there before)
    landings: Vec<(String, Edit, Edit)>,
    /// (from, to, slot) where other work has set the slot since those commits' change arrived.
    edited_since: BTreeSet<(usize, usize, usize)>,
    /// The commits that a faithful squash has brought, if only edits and renames have followed it.
    surely_landed: usize,
    words: u32,
}

impl History {
    fn write(&mut self, branch: &str, subject: &str, slots: Slots, layout: Layout) {
        self.words += 1;
        self.stream += &format!(
            "commit refs/heads/{branch}\ncommitter T <t@example.com> {} +0000\ndata <<.\n{subject}\n.\n",
            1_700_000_000 + self.words
        );
        if branch == "feature" && self.branch.len() == 1 {
            self.stream += "from refs/heads/main\n";
        }
        self.stream += "deleteall\n";
        for file in (0..3).filter(|file| !layout.deleted[*file]) {
            let text: String =
                (file * 10..file * 10 + 10).map(|slot| layout.slot(slot, slots[slot])).collect();
            self.stream += &format!("M 100644 inline {file}-{}\ndata <<.\n{text}.\n", layout.names[file]);
        }
    }

    fn commit(&mut self, work: Work) {
        let mut slots = self.branch[self.branch.len() - 1];
        match work {
            Work::Write(written) => written.into_iter().for_each(|slot| slots[slot] = self.words),
            Work::Swap(slot) => slots[slot] = SWAPPED,
            Work::Clear(cleared) => cleared.into_iter().for_each(|slot| slots[slot] = 0),
            Work::RevertPrevious => slots = self.branch[self.branch.len().saturating_sub(2)],
        }
        self.write("feature", &format!("work {}", self.branch.len()), slots, Layout::default());
        self.branch.push(slots);
    }

    fn rearrange(&mut self) {
        self.write("main", "rearrange", self.base, self.layout);
    }

    fn change(&self, from: usize, to: usize) -> Edit {
        (0..SLOTS)
            .filter(|slot| self.branch[from][*slot] != self.branch[to][*slot])
            .map(|slot| (slot, self.branch[to][slot]))
            .collect()
    }

    fn land(&mut self, subject: String, mut edit: Edit) {
        edit.retain(|slot, word| self.base[*slot] != *word);
        self.edited_since.retain(|(.., slot)| !edit.contains_key(slot));
        let is_pick = subject.starts_with("work");
        for (from, to) in (0..self.branch.len()).flat_map(|to| (0..to).map(move |from| (from, to))) {
            if !is_pick && self.has_arrived(from, to) {
                self.edited_since.extend(edit.keys().map(|slot| (from, to, *slot)));
            }
        }
        let before = edit.keys().map(|slot| (*slot, self.base[*slot])).collect();
        edit.iter().for_each(|(slot, word)| self.base[*slot] = *word);
        self.received.extend(edit.clone());
        self.write("main", &subject, self.base, self.layout);
        self.landings.push((subject, edit, before));
    }

    fn play(&mut self, event: Event) {
        let (commits, subject, fresh) =
            (self.branch.len() - 1, format!("landing {}", self.words), self.words + 1000);
        match event {
            Event::Other(slots) => self.land(subject, slots.into_iter().map(|slot| (slot, fresh)).collect()),
            Event::Squash(count, other) => {
                let change = self.change(0, count % commits + 1);
                let untouched =
                    self.received.iter().all(|(slot, _)| self.branch.iter().all(|slots| slots[*slot] == 0))
                        && self.layout.style == 0
                        && self.layout.neighbours == [0; SLOTS];
                self.surely_landed = if untouched && !change.is_empty() { count % commits + 1 } else { 0 };
                self.land(subject, other.map(|slot| (slot, fresh)).into_iter().chain(change).collect());
            }
            Event::Botched(count, reworded) => {
                let mut change = self.change(0, count % commits + 1);
                let first = change.pop_first().filter(|_| reworded);
                change.extend(first.map(|(slot, _)| (slot, fresh)));
                self.surely_landed = 0;
                self.land(subject, change);
            }
            Event::Pick(commit) => {
                self.surely_landed = 0;
                let subject = format!("work {} (#{})", commit % commits + 1, self.words);
                self.land(subject, self.change(commit % commits, commit % commits + 1));
            }
            Event::Revert(which, manner) if !self.landings.is_empty() => {
                let (reverted, edit, before) =
                    self.landings[self.landings.len() - 1 - which % self.landings.len()].clone();
                if edit.iter().all(|(slot, word)| self.base[*slot] == *word) {
                    if manner == Manner::DeletedAndAdded {
                        edit.keys().for_each(|slot| self.layout.deleted[slot / 10] = true);
                        self.rearrange();
                        self.layout.deleted = [false; 3];
                    }
                    // One landing's worth: an earlier one that was only edited away still counts.
                    for part in edit {
                        if let Some(index) = self.received.iter().rposition(|other| *other == part) {
                            self.received.remove(index);
                        }
                    }
                    self.surely_landed = 0;
                    self.land(
                        if manner == Manner::Announced { format!("Revert \"{reverted}\"") } else { subject },
                        before,
                    );
                }
            }
            Event::Revert(..) => {}
            Event::Rename(file) => {
                self.layout.names[file] += 1;
                self.rearrange();
            }
            Event::Idle => (0..8).for_each(|_| self.rearrange()),
            Event::Reformat => {
                self.layout.style += 1 + self.words as usize % 2;
                self.rearrange();
            }
            Event::EditNeighbours => {
                self.layout.neighbours = [fresh; SLOTS];
                self.rearrange();
            }
        }
    }

    fn has_arrived(&self, from: usize, to: usize) -> bool {
        let change = self.change(from, to);
        !change.is_empty() && change.into_iter().all(|part| self.received.contains(&part))
    }

    /// Whether the base has a word that these commits wrote and then took back.
    fn keeps_something_withdrawn(&self, from: usize, to: usize) -> bool {
        (0..SLOTS).any(|slot| {
            let word = self.base[slot];
            ![0, self.branch[from][slot], self.branch[to][slot]].contains(&word)
                && !self.edited_since.contains(&(from, to, slot))
                && self.branch[from..to].iter().any(|slots| slots[slot] == word)
        })
    }

    /// Whether it lies in a run of commits whose whole change the base has received, and no more.
    fn may_have_landed(&self, commit: usize) -> bool {
        let is_landed = |from, to| self.has_arrived(from, to) && !self.keeps_something_withdrawn(from, to);
        (0..commit).any(|from| (commit..self.branch.len()).any(|to| is_landed(from, to)))
    }
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn no_commit_is_falsely_landed_and_no_faithful_squash_is_missed(
        commits in prop::collection::vec(work(), 1..6),
        events in events(),
    ) {
        let mut history = History { branch: vec![[0; SLOTS]], ..History::default() };
        history.write("main", "start", history.base, history.layout);
        commits.into_iter().for_each(|work| history.commit(work));
        let w = World::empty();
        w.sh("git init -q -b feature repo");
        for event in events {
            history.play(event);
            w.write("stream", &history.stream);
            w.sh("git -C repo fast-import --quiet --force < stream");
            let answer = w.get("repo");
            let mut landed: Vec<bool> = serde_json::from_value(each(&answer["commits"], "landed")).unwrap();
            landed.reverse();
            for (index, landed) in landed.into_iter().enumerate() {
                prop_assert!(!landed || history.may_have_landed(index + 1), "commit {} is falsely landed", index + 1);
                prop_assert!(landed || index >= history.surely_landed, "commit {} was missed", index + 1);
            }
        }
    }
}
