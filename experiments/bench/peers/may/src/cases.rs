use harness::cases::{Contend, Fib, PingPong, Spawn, Tree, Yield};
use harness::{Record, Timing};
use may::coroutine::{self, JoinHandle};
use may::go;
use may::sync::{spsc, Mutex, SyncFlag};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::Arc;

/// Runs the child at once on its own stack, as the Boost.Fiber peer does. No other worker can take
/// the parent meanwhile. may advises `go!`, but that makes a system call for each child, and keeps
/// so many stacks alive that the fork-join cases run out of mappings at their full size.
fn fork<T: Send + 'static>(child: impl FnOnce() -> T + Send + 'static) -> JoinHandle<T> {
    // SAFETY: no child keeps a thread-local across a switch, or needs more than a few frames.
    unsafe { coroutine::Builder::new().spawn_local(child) }.unwrap()
}

fn sum_of_all(tasks: Vec<JoinHandle<u64>>) -> u64 {
    tasks.into_iter().map(|task| task.join().unwrap()).sum()
}

/// With a count, as the others have. may's own WaitGroup takes a lock twice for each task.
pub fn spawn(case: Spawn) -> Record {
    static RUNNING: AtomicU64 = AtomicU64::new(0);
    let all_done: &SyncFlag = Box::leak(Box::default());
    let (timing, ()) = Timing::of(|| {
        RUNNING.store(case.tasks(), Ordering::Relaxed);
        for own in case.tallies {
            fork(move || {
                own.add_run();
                if RUNNING.fetch_sub(1, Ordering::AcqRel) == 1 {
                    all_done.fire();
                }
            });
        }
        all_done.wait();
    });
    case.record(timing)
}

pub fn yielding(case: Yield) -> Record {
    let Yield { tasks, rounds } = case;
    let task = move || {
        let mut yields = 0;
        while yields < rounds {
            coroutine::yield_now();
            yields += 1;
        }
        yields
    };
    let (timing, yields) = Timing::of(|| sum_of_all((0..tasks).map(|_| go!(task)).collect()));
    case.record(timing, yields)
}

/// may has no unbuffered channel. These have no bound, but never hold more than one count.
pub fn pingpong(case: PingPong) -> Record {
    let (timing, count) = Timing::of(|| {
        let (ping, pinged) = spsc::channel::<u64>();
        let (pong, ponged) = spsc::channel();
        go!(move || {
            while let Ok(count) = pinged.recv() {
                pong.send(count + 1).unwrap();
            }
        });
        let mut count = 0;
        for _ in 0..case.rounds {
            ping.send(count).unwrap();
            count = ponged.recv().unwrap();
        }
        count
    });
    case.record(timing, count)
}

pub fn skynet(tree: Tree) -> Record {
    let (timing, sum) = Timing::of(|| sum_of(tree));
    tree.record(timing, sum)
}

fn sum_of(tree: Tree) -> u64 {
    if tree.is_leaf() {
        return tree.first;
    }
    let start = |child| fork(move || sum_of(child));
    sum_of_all(tree.children().map(start).collect())
}

pub fn fib(case: Fib) -> Record {
    let (timing, value) = Timing::of(|| forking_fib(case.n));
    case.record(timing, value)
}

fn forking_fib(n: u64) -> u64 {
    if n < 2 {
        return n;
    }
    let child = fork(move || forking_fib(n - 1));
    let own = forking_fib(n - 2);
    child.join().unwrap() + own
}

/// With the lock that parks a coroutine. The standard one would block a worker.
pub fn mutex(case: Contend) -> Record {
    let Contend { tasks, rounds } = case;
    let shared = Arc::new(Mutex::new(0));
    let start = |_| {
        let shared = shared.clone();
        go!(move || {
            for _ in 0..rounds {
                *shared.lock().unwrap() += 1;
            }
            rounds
        })
    };
    let (timing, _) = Timing::of(|| sum_of_all((0..tasks).map(start).collect()));
    let count = *shared.lock().unwrap();
    case.record(timing, count)
}
