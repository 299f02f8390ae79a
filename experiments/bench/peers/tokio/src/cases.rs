use harness::cases::{Contend, Fib, PingPong, Spawn, Tree, Yield};
use harness::{Record, Stopwatch, Timing};
use std::future::Future;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::Arc;
use tokio::sync::{mpsc, Mutex, Notify};
use tokio::task::JoinHandle;

async fn timed<T>(program: impl Future<Output = T>) -> (Timing, T) {
    let stopwatch = Stopwatch::start();
    let output = program.await;
    (stopwatch.stop(), output)
}

async fn sum_of_all(tasks: Vec<JoinHandle<u64>>) -> u64 {
    let mut sum = 0;
    for task in tasks {
        sum += task.await.unwrap();
    }
    sum
}

/// With a count, as the others have. Join handles would keep every finished task in memory.
pub async fn spawn(case: Spawn) -> Record {
    static RUNNING: AtomicU64 = AtomicU64::new(0);
    static ALL_DONE: Notify = Notify::const_new();
    let (timing, ()) = timed(async {
        RUNNING.store(case.tasks(), Ordering::Relaxed);
        for own in case.tallies {
            tokio::spawn(async move {
                own.add_run();
                if RUNNING.fetch_sub(1, Ordering::AcqRel) == 1 {
                    ALL_DONE.notify_one();
                }
            });
        }
        ALL_DONE.notified().await;
    })
    .await;
    case.record(timing)
}

pub async fn yielding(case: Yield) -> Record {
    let Yield { tasks, rounds } = case;
    let task = || async move {
        let mut yields = 0;
        while yields < rounds {
            tokio::task::yield_now().await;
            yields += 1;
        }
        yields
    };
    let all = async { sum_of_all((0..tasks).map(|_| tokio::spawn(task())).collect()).await };
    let (timing, yields) = timed(all).await;
    case.record(timing, yields)
}

/// Tokio has no unbuffered channel, and one slot is the nearest.
pub async fn pingpong(case: PingPong) -> Record {
    let (timing, count) = timed(async {
        let (ping, mut pinged) = mpsc::channel::<u64>(1);
        let (pong, mut ponged) = mpsc::channel(1);
        tokio::spawn(async move {
            while let Some(count) = pinged.recv().await {
                pong.send(count + 1).await.unwrap();
            }
        });
        let mut count = 0;
        for _ in 0..case.rounds {
            ping.send(count).await.unwrap();
            count = ponged.recv().await.unwrap();
        }
        count
    })
    .await;
    case.record(timing, count)
}

pub async fn skynet(tree: Tree) -> Record {
    let (timing, sum) = timed(sum_of(tree)).await;
    tree.record(timing, sum)
}

/// No `async fn`, since one that spawns itself cannot be shown to be `Send`.
fn sum_of(tree: Tree) -> impl Future<Output = u64> + Send {
    async move {
        if tree.is_leaf() {
            return tree.first;
        }
        let start = |child| tokio::spawn(sum_of(child));
        sum_of_all(tree.children().map(start).collect()).await
    }
}

pub async fn fib(case: Fib) -> Record {
    let (timing, value) = timed(forking_fib(case.n)).await;
    case.record(timing, value)
}

/// The call that is not spawned has to be boxed, as it is recursive.
fn forking_fib(n: u64) -> impl Future<Output = u64> + Send {
    async move {
        if n < 2 {
            return n;
        }
        let child = tokio::spawn(forking_fib(n - 1));
        let own = Box::pin(forking_fib(n - 2)).await;
        child.await.unwrap() + own
    }
}

/// With the lock that parks a task. The standard one would block a worker, and measure the kernel.
pub async fn mutex(case: Contend) -> Record {
    let Contend { tasks, rounds } = case;
    let shared = Arc::new(Mutex::new(0));
    let task = |shared: Arc<Mutex<u64>>| async move {
        for _ in 0..rounds {
            *shared.lock().await += 1;
        }
        rounds
    };
    let start = |_| tokio::spawn(task(shared.clone()));
    let all = async { sum_of_all((0..tasks).map(start).collect()).await };
    let (timing, _) = timed(all).await;
    let count = *shared.lock().await;
    case.record(timing, count)
}
