//! Random sequences of edits, merges and reverts, held against a model that keeps each bug's own part apart.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::{Action, Basis, Editor};
use crate::bundle::Bundle;
use crate::record::{Bug, BugId};
use crate::store::{Settings, Store};

const BUGS: usize = 4;

#[derive(Debug, Clone)]
enum Step {
    Retitle(usize),
    Note(usize),
    Merge(usize, usize),
    /// One of the steps that were done, counted from the last; a merge from either side.
    Revert(usize, bool),
}

#[derive(Clone)]
enum Done {
    Retitled { bug: usize, before: String, after: String },
    Noted { bug: usize, text: String },
    Merged { bug: usize, into: usize },
}

#[derive(Clone, Default)]
struct Own {
    title: String,
    notes: BTreeSet<String>,
    /// With the revision of the merge.
    merged_into: Option<(usize, i64)>,
}

struct Model([Own; BUGS]);

impl Model {
    fn is_active(&self, bug: usize) -> bool {
        self.0[bug].merged_into.is_none()
    }

    fn survivor(&self, bug: usize) -> usize {
        self.0[bug].merged_into.map_or(bug, |(into, _)| self.survivor(into))
    }

    /// Whether the revert is to be accepted.
    fn revert(&mut self, done: &Done, revision: i64) -> bool {
        match done {
            Done::Retitled { bug, before, after } if self.is_active(*bug) && self.0[*bug].title == *after => {
                self.0[*bug].title = before.clone();
                true
            }
            Done::Noted { bug, text } if self.is_active(*bug) => self.0[*bug].notes.remove(text),
            Done::Merged { bug, into } => {
                self.0[*bug].merged_into.take_if(|it| *it == (*into, revision)).is_some()
            }
            _ => false,
        }
    }
}

fn id(bug: usize) -> BugId {
    format!("a-{bug}").parse().unwrap()
}

fn sample(bug: usize) -> String {
    format!("Error: number {bug}")
}

fn sorted(mut texts: Vec<String>) -> Vec<String> {
    texts.sort();
    texts
}

async fn play(steps: Vec<Step>) {
    let folder = tempfile::tempdir().unwrap();
    let settings =
        Settings { data_dir: Some(folder.path().into()), database_url: None, bundle: Bundle::new(false) };
    let store = Store::open(&settings).await.unwrap();
    let editor = Editor { store: &store, name: "editor" };
    let read = async |bug| store.bug(&id(bug)).await.unwrap().unwrap().bug;
    let mut model = Model(std::array::from_fn(|_| Own { title: "first".into(), ..Own::default() }));
    for bug in 0..BUGS {
        let new = Bug::new(id(bug), "acme/a".parse().unwrap(), "first".into());
        editor.save(Bug { samples: vec![sample(bug)], ..new }, Basis::Unstated).await.unwrap();
    }
    let mut log: Vec<(Done, i64)> = Vec::new();
    for (number, step) in steps.into_iter().enumerate() {
        let text = format!("text {number}");
        let apply = async |bug, action| {
            editor.apply(&id(bug), action, Basis::Unstated).await.ok().map(|it| it.revision)
        };
        match step {
            Step::Retitle(bug) => {
                let base = read(bug).await;
                let saved = editor.revise(&base, &Bug { title: text.clone(), ..base.clone() }).await.ok();
                assert_eq!(saved.is_some(), model.is_active(bug));
                if let Some(saved) = saved {
                    let before = std::mem::replace(&mut model.0[bug].title, text.clone());
                    log.push((Done::Retitled { bug, before, after: text }, saved.revision));
                }
            }
            Step::Note(bug) => {
                let revision = apply(bug, Action::AddNote { text: text.clone() }).await.unwrap();
                let bug = model.survivor(bug);
                model.0[bug].notes.insert(text.clone());
                log.push((Done::Noted { bug, text }, revision));
            }
            Step::Merge(bug, into) => {
                let revision = apply(bug, Action::Merge { into: id(into) }).await;
                if bug != into && model.is_active(bug) && model.is_active(into) {
                    model.0[bug].merged_into = Some((into, revision.unwrap()));
                    log.push((Done::Merged { bug, into }, revision.unwrap()));
                }
            }
            Step::Revert(back, from_kept) => {
                let Some((done, revision)) = log.iter().rev().nth(back % log.len().max(1)) else { continue };
                let side = match *done {
                    Done::Merged { into, .. } if from_kept => into,
                    Done::Merged { bug, .. } | Done::Noted { bug, .. } | Done::Retitled { bug, .. } => bug,
                };
                assert_eq!(
                    apply(side, Action::Revert { revision: *revision }).await.is_some(),
                    model.revert(done, *revision)
                );
            }
        }
        for bug in 0..BUGS {
            let stored = read(bug).await;
            assert_eq!(
                (&stored.title, stored.merged_into.clone()),
                (&model.0[bug].title, model.0[bug].merged_into.map(|(it, _)| id(it)))
            );
            let members = || (0..BUGS).filter(|other| model.survivor(*other) == bug);
            if model.is_active(bug) {
                assert_eq!(sorted(stored.samples), Vec::from_iter(members().map(sample)));
                let notes = members().flat_map(|member| model.0[member].notes.clone()).collect();
                assert_eq!(sorted(stored.notes.into_iter().map(|note| note.text).collect()), sorted(notes));
            }
        }
    }
    store.close().await;
}

fn step() -> impl Strategy<Value = Step> {
    prop_oneof![
        1 => (0..BUGS).prop_map(Step::Retitle),
        2 => (0..BUGS).prop_map(Step::Note),
        3 => (0..BUGS, 0..BUGS).prop_map(|(bug, into)| Step::Merge(bug, into)),
        4 => (0..6usize, any::<bool>()).prop_map(|(back, from_kept)| Step::Revert(back, from_kept)),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 200, ..Config::default() })]

    #[test]
    fn no_sequence_loses_or_doubles_anything(steps in proptest::collection::vec(step(), 30)) {
        crate::small_runtime().unwrap().block_on(play(steps));
    }
}
