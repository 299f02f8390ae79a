use crate::{Request, Timing};
use serde_json::{json, Value};
use std::future::Future;
use std::sync::atomic::{AtomicU64, AtomicU8, Ordering};
use std::sync::Arc;
use tokio::sync::{mpsc, Mutex, Notify};
use tokio::task::JoinHandle;

const FANOUT: u64 = 10;

async fn sum_of_all(tasks: Vec<JoinHandle<u64>>) -> u64 {
    let mut sum = 0;
    for task in tasks {
        sum += task.await.unwrap();
    }
    sum
}

/// With a count, as the others have. Join handles would keep every finished task in memory.
pub async fn spawn(request: &Request) -> Value {
    static RUNNING: AtomicU64 = AtomicU64::new(0);
    static ALL_DONE: Notify = Notify::const_new();
    let tasks = request.integer("tasks");
    let runs: &[AtomicU8] = Vec::leak((0..tasks).map(|_| AtomicU8::new(0)).collect());
    let (timing, ()) = Timing::of(async {
        RUNNING.store(tasks, Ordering::Relaxed);
        for own in runs {
            tokio::spawn(async move {
                own.store(own.load(Ordering::Relaxed) + 1, Ordering::Relaxed);
                if RUNNING.fetch_sub(1, Ordering::AcqRel) == 1 {
                    ALL_DONE.notify_one();
                }
            });
        }
        ALL_DONE.notified().await;
    })
    .await;
    let counts = runs.iter().map(|own| own.load(Ordering::Relaxed) as u64);
    let sum = counts.zip(1..).map(|(count, task)| count * task).sum();
    timing.record(tasks, "sum", sum, tasks * (tasks + 1) / 2)
}

pub async fn yielding(request: &Request) -> Value {
    let (tasks, rounds) = (request.integer("tasks"), request.integer("rounds"));
    let task = || async move {
        let mut yields = 0;
        while yields < rounds {
            tokio::task::yield_now().await;
            yields += 1;
        }
        yields
    };
    let all = async { sum_of_all((0..tasks).map(|_| tokio::spawn(task())).collect()).await };
    let (timing, yields) = Timing::of(all).await;
    timing.record(tasks * rounds, "yields", yields, tasks * rounds)
}

/// Tokio has no unbuffered channel, and one slot is the nearest.
pub async fn pingpong(request: &Request) -> Value {
    request.require("pairs", json!(1));
    let rounds = request.integer("rounds");
    let (timing, count) = Timing::of(async {
        let (ping, mut pinged) = mpsc::channel::<u64>(1);
        let (pong, mut ponged) = mpsc::channel(1);
        tokio::spawn(async move {
            while let Some(count) = pinged.recv().await {
                pong.send(count + 1).await.unwrap();
            }
        });
        let mut count = 0;
        for _ in 0..rounds {
            ping.send(count).await.unwrap();
            count = ponged.recv().await.unwrap();
        }
        count
    })
    .await;
    timing.record(rounds, "round_trips", count, rounds)
}

pub async fn skynet(request: &Request) -> Value {
    request.require("fanout", json!(FANOUT));
    let leaves = request.integer("leaves");
    let (timing, sum) = Timing::of(sum_of(0, leaves)).await;
    timing.record(nodes(leaves), "sum", sum, leaves * (leaves - 1) / 2)
}

/// Each child's first leaf, and how many it has.
fn shares(leaves: u64) -> impl Iterator<Item = (u64, u64)> {
    let children = leaves.min(FANOUT);
    let start = move |child| leaves * child / children;
    (0..children).map(move |child| (start(child), start(child + 1) - start(child)))
}

/// No `async fn`, since one that spawns itself cannot be shown to be `Send`.
fn sum_of(first: u64, leaves: u64) -> impl Future<Output = u64> + Send {
    async move {
        if leaves == 1 {
            return first;
        }
        let start = |(offset, count)| tokio::spawn(sum_of(first + offset, count));
        sum_of_all(shares(leaves).map(start).collect()).await
    }
}

fn nodes(leaves: u64) -> u64 {
    match leaves {
        1 => 1,
        _ => shares(leaves).fold(1, |sum, (_, count)| sum + nodes(count)),
    }
}

pub async fn fib(request: &Request) -> Value {
    let n = request.integer("n");
    let (timing, value) = Timing::of(forking_fib(n)).await;
    let (expected, ops) = (0..n).fold((0, 1), |(value, next), _| (next, value + next));
    timing.record(ops, "value", value, expected)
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
pub async fn mutex(request: &Request) -> Value {
    request.require("hold", json!("0ns"));
    request.require("between", json!("0ns"));
    let (tasks, rounds) = (request.integer("tasks"), request.integer("rounds"));
    let shared = Arc::new(Mutex::new(0));
    let task = |shared: Arc<Mutex<u64>>| async move {
        for _ in 0..rounds {
            *shared.lock().await += 1;
        }
        rounds
    };
    let start = |_| tokio::spawn(task(shared.clone()));
    let all = async { sum_of_all((0..tasks).map(start).collect()).await };
    let (timing, ops) = Timing::of(all).await;
    let count = *shared.lock().await;
    timing.record(ops, "count", count, tasks * rounds)
}
