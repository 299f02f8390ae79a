//! The benchmark's cases in Tokio.

mod cases;
mod http;

use harness::cases::{Contend, Fib, PingPong, Spawn, Tree, Yield};
use harness::{Record, Request};

async fn run(request: Request) -> Record {
    match request.workload() {
        "spawn" => cases::spawn(Spawn::new(&request)).await,
        "yield" => cases::yielding(Yield::new(&request)).await,
        "pingpong" => cases::pingpong(PingPong::new(&request)).await,
        "skynet" => cases::skynet(Tree::new(&request)).await,
        "fib" => cases::fib(Fib::new(&request)).await,
        "mutex" => cases::mutex(Contend::new(&request)).await,
        "http" => http::serve().await,
        other => panic!("there is no case '{other}'"),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let request = Request::read();
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    // Only where it is needed, since a worker then makes a system call every 61 tasks.
    if request.workload() == "http" {
        builder.enable_io();
    }
    let runtime = builder.worker_threads(request.procs()).build()?;
    // As a task: this thread is no worker, so it would be one too many, and spawn slowly.
    println!("{}", runtime.block_on(runtime.spawn(run(request)))?);
    Ok(())
}
