//! The benchmark's cases in Tokio: one request on standard input, one record on standard output.

mod cases;
mod http;

use serde_json::{json, Value};
use std::future::Future;
use std::time::Instant;

pub struct Request(Value);

impl Request {
    fn setting(&self, name: &str) -> &Value {
        &self.0["settings"][format!("workload.{name}")]
    }

    fn integer(&self, name: &str) -> u64 {
        let value = self.setting(name).as_u64();
        value.unwrap_or_else(|| panic!("workload.{name} must be a number"))
    }

    /// Refuses a setting of gmplab's workload that this program would otherwise ignore.
    fn require(&self, name: &str, only: Value) {
        let value = self.setting(name);
        assert!(
            value.is_null() || *value == only,
            "workload.{name} must be {only} for a peer"
        );
    }
}

pub struct Timing {
    wall_ns: u64,
    cpu_ns: u64,
    peak_rss_bytes: u64,
}

impl Timing {
    async fn of<T>(program: impl Future<Output = T>) -> (Self, T) {
        let (cpu_before, began) = (cpu_time(), Instant::now());
        let output = program.await;
        let timing = Timing {
            wall_ns: began.elapsed().as_nanos() as u64,
            cpu_ns: cpu_time() - cpu_before,
            peak_rss_bytes: peak_memory(),
        };
        (timing, output)
    }

    fn record(&self, ops: u64, name: &str, value: u64, expected: u64) -> Value {
        let mut record = json!({
            "result": {name: value},
            "metrics": {
                "wall_ns": self.wall_ns,
                "cpu_ns": self.cpu_ns,
                "ops": ops,
                "peak_rss_bytes": self.peak_rss_bytes,
            },
        });
        if value != expected {
            record["status"] = "wrong_answer".into();
            record["error"] = format!("{name} is {value}, and should be {expected}").into();
        }
        record
    }
}

fn cpu_time() -> u64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the call writes only `time`.
    unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// With page tables.
fn peak_memory() -> u64 {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status
        .lines()
        .filter(|line| line.starts_with("VmHWM:") || line.starts_with("VmPTE:"))
        .filter_map(|line| line.split_whitespace().nth(1)?.parse::<u64>().ok())
        .sum::<u64>()
        * 1024
}

async fn run(request: Request) -> Value {
    match request.0["workload"].as_str().unwrap_or_default() {
        "spawn" => cases::spawn(&request).await,
        "yield" => cases::yielding(&request).await,
        "pingpong" => cases::pingpong(&request).await,
        "skynet" => cases::skynet(&request).await,
        "fib" => cases::fib(&request).await,
        "mutex" => cases::mutex(&request).await,
        "http" => http::serve().await,
        other => panic!("there is no case '{other}'"),
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let request = Request(serde_json::from_reader(std::io::stdin())?);
    let procs = request.0["procs"].as_u64().ok_or("procs is missing")?;
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    // Only where it is needed, since a worker then makes a system call every 61 tasks.
    if request.0["workload"] == "http" {
        builder.enable_io();
    }
    let runtime = builder.worker_threads(procs as usize).build()?;
    // As a task: this thread is no worker, so it would be one too many, and spawn slowly.
    println!("{}", runtime.block_on(runtime.spawn(run(request)))?);
    Ok(())
}
