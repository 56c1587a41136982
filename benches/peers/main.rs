//! `cargo bench` times whole processes in turns beside the peers that are on PATH, and prints the
//! ratios of the medians. `cargo bench -- list load` runs only those groups.
//!
//! docs/performance.md describes the groups and the `KOMRAD_BENCH_` variables.

mod clearing;
mod creating;
mod listing;
mod load;
mod one;
mod scale;
mod stage;
mod timing;
mod workloads;

const GROUPS: [(&str, fn()); 12] = [
    ("get", one::get),
    ("list", listing::repeated),
    ("first", listing::first),
    ("fresh", listing::fresh),
    ("sessions", listing::sessions),
    ("plan", clearing::plan),
    ("clean", clearing::clean),
    ("new", creating::new),
    ("branches", scale::branches),
    ("scale", scale::run),
    ("conflicts", scale::one_lock_file),
    ("load", load::run),
];

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    if arguments.first().is_some_and(|first| first == timing::STOPWATCH) {
        return timing::stopwatch(&arguments[1..]);
    }
    let wanted: Vec<String> = arguments.into_iter().filter(|word| !word.starts_with('-')).collect();
    let group = |word: &String| match GROUPS.iter().find(|(name, _)| name == word) {
        Some((_, group)) => *group,
        None => panic!("there is no group {word}, only {:?}", GROUPS.map(|(name, _)| name)),
    };
    let groups: Vec<fn()> = if wanted.is_empty() {
        GROUPS.map(|(_, group)| group).into()
    } else {
        wanted.iter().map(group).collect()
    };
    groups.iter().for_each(|group| group());
}
