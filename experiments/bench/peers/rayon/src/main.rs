//! The fork-join cases in Rayon. A task has no stack of its own, so it cannot yield or block.
//!
//! `join` calls its first closure and queues its second, so each `join` is one task. Parallel
//! iterators are not used, since they merge many items into one task.

use harness::cases::{Fib, Spawn, Tree};
use harness::{Record, Request, Timing};

fn spawn(case: Spawn) -> Record {
    let (timing, ()) = Timing::of(|| {
        rayon::scope(|scope| {
            for own in case.tallies {
                scope.spawn(move |_| own.add_run());
            }
        })
    });
    case.record(timing)
}

fn skynet(tree: Tree) -> Record {
    let (timing, sum) = Timing::of(|| sum_of(tree));
    tree.record(timing, sum)
}

fn sum_of(tree: Tree) -> u64 {
    if tree.is_leaf() {
        return tree.first;
    }
    sum_of_all(&mut tree.children())
}

/// Queues a task for each child. `join` keeps the task on the stack, where `scope` would allocate.
fn sum_of_all(children: &mut (impl Iterator<Item = Tree> + Send)) -> u64 {
    let Some(child) = children.next() else {
        return 0;
    };
    let (others, forked) = rayon::join(|| sum_of_all(children), move || sum_of(child));
    others + forked
}

fn fib(case: Fib) -> Record {
    let (timing, value) = Timing::of(|| forking_fib(case.n));
    case.record(timing, value)
}

fn forking_fib(n: u64) -> u64 {
    if n < 2 {
        return n;
    }
    let (own, forked) = rayon::join(move || forking_fib(n - 2), move || forking_fib(n - 1));
    forked + own
}

fn run(request: &Request) -> Record {
    match request.workload() {
        "spawn" => spawn(Spawn::new(request)),
        "skynet" => skynet(Tree::new(request)),
        "fib" => fib(Fib::new(request)),
        other => panic!("there is no case '{other}'"),
    }
}

fn main() -> Result<(), rayon::ThreadPoolBuildError> {
    let request = Request::read();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(request.procs());
    // On a worker, since a call from any other thread goes through the pool's shared queue.
    println!("{}", pool.build()?.install(|| run(&request)));
    Ok(())
}
