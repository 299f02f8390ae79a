//! Each case's settings, its count of operations and its right answer. A peer adds the tasks.

use crate::{Record, Request, Timing};
use std::sync::atomic::{AtomicU8, Ordering};

pub struct Spawn {
    /// One for each task.
    pub tallies: &'static [Tally],
}

/// How often one task has run. Only that task writes it.
pub struct Tally(AtomicU8);

impl Tally {
    pub fn add_run(&self) {
        let runs = self.0.load(Ordering::Relaxed);
        self.0.store(runs + 1, Ordering::Relaxed);
    }
}

impl Spawn {
    pub fn new(request: &Request) -> Self {
        let tallies = (0..request.integer("tasks")).map(|_| Tally(AtomicU8::new(0)));
        Spawn {
            tallies: Vec::leak(tallies.collect()),
        }
    }

    pub fn tasks(&self) -> u64 {
        self.tallies.len() as u64
    }

    pub fn record(&self, timing: Timing) -> Record {
        let runs = self.tallies.iter().map(|own| own.0.load(Ordering::Relaxed));
        let sum = runs.zip(1..).map(|(runs, task)| runs as u64 * task).sum();
        let tasks = self.tasks();
        timing.record(tasks, "sum", sum, tasks * (tasks + 1) / 2)
    }
}

#[derive(Clone, Copy)]
pub struct Yield {
    pub tasks: u64,
    pub rounds: u64,
}

impl Yield {
    pub fn new(request: &Request) -> Self {
        Yield {
            tasks: request.integer("tasks"),
            rounds: request.integer("rounds"),
        }
    }

    pub fn record(&self, timing: Timing, yields: u64) -> Record {
        let ops = self.tasks * self.rounds;
        timing.record(ops, "yields", yields, ops)
    }
}

pub struct PingPong {
    pub rounds: u64,
}

impl PingPong {
    pub fn new(request: &Request) -> Self {
        request.require("pairs", 1);
        PingPong {
            rounds: request.integer("rounds"),
        }
    }

    pub fn record(&self, timing: Timing, count: u64) -> Record {
        timing.record(self.rounds, "round_trips", count, self.rounds)
    }
}

const FANOUT: u64 = 10;

/// The tree of `skynet`, or the part of it below one task.
#[derive(Clone, Copy)]
pub struct Tree {
    /// The number of its first leaf.
    pub first: u64,
    leaves: u64,
}

impl Tree {
    pub fn new(request: &Request) -> Self {
        request.require("fanout", FANOUT);
        Tree {
            first: 0,
            leaves: request.integer("leaves"),
        }
    }

    pub fn is_leaf(self) -> bool {
        self.leaves == 1
    }

    /// Must not be called for a leaf.
    pub fn children(self) -> impl Iterator<Item = Tree> + Send {
        let count = self.leaves.min(FANOUT);
        let start = move |child| self.leaves * child / count;
        (0..count).map(move |child| Tree {
            first: self.first + start(child),
            leaves: start(child + 1) - start(child),
        })
    }

    pub fn tasks(self) -> u64 {
        if self.is_leaf() {
            return 1;
        }
        1 + self.children().map(Tree::tasks).sum::<u64>()
    }

    pub fn record(&self, timing: Timing, sum: u64) -> Record {
        let expected = self.leaves * (self.leaves - 1) / 2;
        timing.record(self.tasks(), "sum", sum, expected)
    }
}

pub struct Fib {
    pub n: u64,
}

impl Fib {
    pub fn new(request: &Request) -> Self {
        Fib {
            n: request.integer("n"),
        }
    }

    /// The root, and one for each call that forks.
    pub fn tasks(&self) -> u64 {
        plain_fib(self.n + 1)
    }

    pub fn record(&self, timing: Timing, value: u64) -> Record {
        timing.record(self.tasks(), "value", value, plain_fib(self.n))
    }
}

fn plain_fib(n: u64) -> u64 {
    let (value, _) = (0..n).fold((0, 1), |(value, next), _| (next, value + next));
    value
}

#[derive(Clone, Copy)]
pub struct Contend {
    pub tasks: u64,
    pub rounds: u64,
}

impl Contend {
    pub fn new(request: &Request) -> Self {
        request.require("hold", "0ns");
        request.require("between", "0ns");
        Contend {
            tasks: request.integer("tasks"),
            rounds: request.integer("rounds"),
        }
    }

    pub fn record(&self, timing: Timing, count: u64) -> Record {
        let ops = self.tasks * self.rounds;
        timing.record(ops, "count", count, ops)
    }
}
