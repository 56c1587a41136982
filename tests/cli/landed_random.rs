//! Random histories whose truth is known. They are written as whole trees through `fast-import`, so
//! that git's own merging plays no part in what is true.

use std::collections::BTreeMap;

use proptest::prelude::*;

use crate::support::*;

/// Three files of ten slots. A slot is a line with fixed lines around it, and holds a word or, as 0, its original text.
const SLOTS: usize = 30;
type Slots = [u32; SLOTS];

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
    /// An earlier landing is reverted, with or without saying so.
    Revert(usize, bool),
    Rename(usize),
}

fn event() -> impl Strategy<Value = Event> {
    prop_oneof![
        3 => prop::collection::vec(0..SLOTS, 1..4).prop_map(Event::Other),
        2 => (0..5usize, prop::option::of(0..SLOTS)).prop_map(|(count, other)| Event::Squash(count, other)),
        2 => (0..5usize, any::<bool>()).prop_map(|(count, reworded)| Event::Botched(count, reworded)),
        2 => (0..5usize).prop_map(Event::Pick),
        2 => (0..9usize, any::<bool>()).prop_map(|(which, said)| Event::Revert(which, said)),
        1 => (0..3usize).prop_map(Event::Rename),
    ]
}

struct History {
    stream: String,
    /// The branch after each of its commits; the first is the fork.
    branch: Vec<Slots>,
    base: Slots,
    names: [u32; 3],
    /// (slot, word) that the base has been given, and not had reverted.
    received: Vec<(usize, u32)>,
    /// (subject, what it set, what was there before)
    landings: Vec<(String, Edit, Edit)>,
    /// The commits that a faithful squash has brought, if only edits and renames have followed it.
    surely_landed: usize,
    words: u32,
}

impl History {
    fn write(&mut self, branch: &str, subject: &str, slots: Slots, names: [u32; 3]) {
        self.words += 1;
        self.stream += &format!(
            "commit refs/heads/{branch}\ncommitter T <t@example.com> {} +0000\ndata <<.\n{subject}\n.\n",
            1_700_000_000 + self.words
        );
        if branch == "feature" && self.branch.len() == 1 {
            self.stream += "from refs/heads/main\n";
        }
        self.stream += "deleteall\n";
        for (file, name) in names.iter().enumerate() {
            let slot =
                |slot: usize| format!("}}\nabove {slot}\nslot {slot} is {}\nbelow {slot}\n\n", slots[slot]);
            self.stream += &format!(
                "M 100644 inline {file}-{name}\ndata <<.\n{}.\n",
                (file * 10..file * 10 + 10).map(slot).collect::<String>()
            );
        }
    }

    fn change(&self, from: usize, to: usize) -> Edit {
        (0..SLOTS)
            .filter(|slot| self.branch[from][*slot] != self.branch[to][*slot])
            .map(|slot| (slot, self.branch[to][slot]))
            .collect()
    }

    fn land(&mut self, subject: String, mut edit: Edit) {
        edit.retain(|slot, word| self.base[*slot] != *word);
        let before = edit.keys().map(|slot| (*slot, self.base[*slot])).collect();
        edit.iter().for_each(|(slot, word)| self.base[*slot] = *word);
        self.received.extend(edit.clone());
        self.write("main", &subject, self.base, self.names);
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
                    self.received.iter().all(|(slot, _)| self.branch.iter().all(|slots| slots[*slot] == 0));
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
                self.land(subject, self.change(commit % commits, commit % commits + 1));
            }
            Event::Revert(which, said) if !self.landings.is_empty() => {
                let (reverted, edit, before) = self.landings[which % self.landings.len()].clone();
                if edit.iter().all(|(slot, word)| self.base[*slot] == *word) {
                    // One landing's worth: an earlier one that was only edited away still counts.
                    for part in edit {
                        if let Some(index) = self.received.iter().rposition(|other| *other == part) {
                            self.received.remove(index);
                        }
                    }
                    self.surely_landed = 0;
                    self.land(if said { format!("Revert \"{reverted}\"") } else { subject }, before);
                }
            }
            Event::Revert(..) => {}
            Event::Rename(file) => {
                self.names[file] += 1;
                self.land(subject, Edit::new());
            }
        }
    }

    fn has_arrived(&self, from: usize, to: usize) -> bool {
        let change = self.change(from, to);
        !change.is_empty() && change.into_iter().all(|part| self.received.contains(&part))
    }

    /// Whether it lies in a run of commits whose whole change the base has received.
    fn may_have_landed(&self, commit: usize) -> bool {
        (0..commit).any(|from| (commit..self.branch.len()).any(|to| self.has_arrived(from, to)))
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn no_commit_is_falsely_landed_and_no_faithful_squash_is_missed(
        commits in prop::collection::vec(prop::collection::vec((prop_oneof![0..4usize, 0..SLOTS], prop::bool::weighted(0.2)), 1..4), 1..6),
        events in prop::collection::vec(event(), 1..8),
    ) {
        let mut history = History {
            stream: String::new(), branch: vec![[0; SLOTS]], base: [0; SLOTS], names: [0; 3],
            received: Vec::new(), landings: Vec::new(), surely_landed: 0, words: 0,
        };
        history.write("main", "start", history.base, history.names);
        for edits in commits {
            let mut slots = *history.branch.last().unwrap();
            edits.into_iter().for_each(|(slot, takes_back)| slots[slot] = if takes_back { 0 } else { history.words });
            history.write("feature", "work", slots, [0; 3]);
            history.branch.push(slots);
        }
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
