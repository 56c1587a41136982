//! Lets the branches that are examined side by side share their gits.
//!
//! Starting a git costs more than most of what it is asked. So one round of questions of a type runs at a
//! time, and all that come up meanwhile, from any thread, make up the next round.

use std::any::{Any, TypeId};
use std::collections::{HashMap, HashSet};
use std::hash::Hash;
use std::sync::{Arc, Mutex, OnceLock};

use crate::error::Result;
use crate::os::parallel::lock;

/// A `Queue` for each type of question and answer.
#[derive(Default)]
pub struct Rounds(Mutex<HashMap<TypeId, Arc<dyn Any + Send + Sync>>>);

struct Queue<Q, A> {
    next: Mutex<Round<Q, A>>,
    running: Mutex<()>,
}

/// The questions, and where their answers will be: `None` if the round fails.
type Round<Q, A> = (Vec<Q>, Arc<OnceLock<Option<HashMap<Q, A>>>>);

impl Rounds {
    /// As `answer(questions)`. All callers with the same types must pass the same function.
    pub fn ask<Q, A>(&self, questions: &[Q], answer: impl Fn(&[Q]) -> Result<Vec<A>>) -> Result<Vec<A>>
    where
        Q: Clone + Eq + Hash + Send + Sync + 'static,
        A: Clone + Send + Sync + 'static,
    {
        let new = || Arc::new(Queue::<Q, A> { next: Mutex::default(), running: Mutex::default() }) as _;
        let queue = lock(&self.0).entry(TypeId::of::<Queue<Q, A>>()).or_insert_with(new).clone();
        let Some(queue) = queue.downcast_ref::<Queue<Q, A>>() else { return answer(questions) };
        let answers = {
            let mut next = lock(&queue.next);
            next.0.extend_from_slice(questions);
            next.1.clone()
        };
        let run = || {
            let _running = lock(&queue.running);
            let (mut all, _) = std::mem::take(&mut *lock(&queue.next));
            let mut seen = HashSet::new();
            all.retain(|question| seen.insert(question.clone()));
            answer(&all).ok().map(|answers| all.into_iter().zip(answers).collect())
        };
        match answers.get_or_init(run) {
            Some(answers) => Ok(questions.iter().map(|question| answers[question].clone()).collect()),
            // The failure may be another branch's, such as a blob that a partial clone lacks.
            None => answer(questions),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Code;
    use crate::os::parallel;

    #[test]
    fn each_caller_gets_its_own_answers_and_its_own_failure_alone() {
        let double = |numbers: &[u32]| match numbers.contains(&7) {
            true => Err(Code::NotFound.with("seven")),
            false => Ok(numbers.iter().map(|number| number * 2).collect()),
        };
        let (rounds, numbers) = (Rounds::default(), Vec::from_iter(0..200));
        let answers = parallel::map_on(16, &numbers, |number| rounds.ask(&[*number, 1], double).ok());
        assert_eq!(
            answers,
            Vec::from_iter((0..200).map(|number| (number != 7).then(|| vec![number * 2, 2])))
        );
    }
}
