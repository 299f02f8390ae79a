//! The benchmark's cases in may, whose coroutines have stacks.

mod cases;
mod http;

use harness::cases::{Contend, Fib, PingPong, Spawn, Tree, Yield};
use harness::{Record, Request};

fn run(request: Request) -> Record {
    match request.workload() {
        "spawn" => cases::spawn(Spawn::new(&request)),
        "yield" => cases::yielding(Yield::new(&request)),
        "pingpong" => cases::pingpong(PingPong::new(&request)),
        "skynet" => cases::skynet(Tree::new(&request)),
        "fib" => cases::fib(Fib::new(&request)),
        "mutex" => cases::mutex(Contend::new(&request)),
        "http" => http::serve(),
        other => panic!("there is no case '{other}'"),
    }
}

fn main() {
    let request = Request::read();
    may::config().set_workers(request.procs());
    // As a coroutine: this thread is no worker, so it would be one too many.
    let root = may::go!(move || run(request));
    println!("{}", root.join().expect("the case has failed"));
}
