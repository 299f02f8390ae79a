use serde_json::{json, Value};
use std::time::Instant;

/// Displays as one line of JSON.
pub type Record = Value;

pub struct Stopwatch {
    cpu_before: u64,
    began: Instant,
}

impl Stopwatch {
    pub fn start() -> Self {
        Stopwatch {
            cpu_before: cpu_time(),
            began: Instant::now(),
        }
    }

    pub fn stop(self) -> Timing {
        Timing {
            wall_ns: self.began.elapsed().as_nanos() as u64,
            cpu_ns: cpu_time() - self.cpu_before,
            peak_rss_bytes: peak_memory(),
        }
    }
}

pub struct Timing {
    wall_ns: u64,
    cpu_ns: u64,
    peak_rss_bytes: u64,
}

impl Timing {
    pub fn of<T>(program: impl FnOnce() -> T) -> (Self, T) {
        let stopwatch = Stopwatch::start();
        let output = program();
        (stopwatch.stop(), output)
    }

    pub(crate) fn record(&self, ops: u64, name: &str, value: u64, expected: u64) -> Record {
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
