//! Times programs side by side.

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;

pub struct Runner {
    pub name: String,
    pub command: Command,
    /// Sent through a pipe, as the client does.
    pub stdin: Vec<u8>,
    /// What the output must hold, so that a program that does no work cannot win.
    pub expected: &'static str,
    /// A slow one gets fewer rounds.
    pub is_slow: bool,
}

pub struct Timing {
    pub median_ms: f64,
    pub peak_mb: f64,
}

/// How a program's file lies in the page cache.
#[derive(Clone, Copy, PartialEq)]
pub enum Cache {
    /// In large pieces, as after an install.
    Whole,
    /// Gone, so that running it brings it back in small pieces, which cost more to map.
    Evicted,
}

impl Runner {
    pub fn prepare(&self, cache: Cache) {
        let program = self.command.get_program();
        let mut dd = Command::new("dd");
        dd.arg(format!("if={}", program.display())).args([
            "iflag=nocache",
            "count=0",
            "status=none",
        ]);
        assert!(dd.status().unwrap().success());
        if cache == Cache::Whole {
            std::io::copy(&mut std::fs::File::open(program).unwrap(), &mut std::io::sink())
                .unwrap();
        }
    }

    fn run(command: &mut Command, stdin: &[u8]) -> (f64, std::process::Output) {
        let start = Instant::now();
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        // The empty program reads nothing.
        let _ = child.stdin.take().unwrap().write_all(stdin);
        let output = child.wait_with_output().unwrap();
        (start.elapsed().as_secs_f64() * 1000.0, output)
    }

    fn time(&mut self) -> f64 {
        let (ms, output) = Self::run(&mut self.command, &self.stdin);
        self.check(&output);
        ms
    }

    fn check(&self, output: &std::process::Output) {
        let printed = String::from_utf8_lossy(&output.stdout);
        assert!(printed.contains(self.expected), "{}: {printed}", self.name);
    }

    /// Processor time in ms, and peak memory in MB. By GNU time, since a child of this process
    /// would inherit this process's peak.
    pub fn usage(&self) -> (f64, f64) {
        let mut timed = Command::new("/usr/bin/time");
        timed
            .args(["-f", "%U %S %M"])
            .arg(self.command.get_program())
            .args(self.command.get_args())
            .env_clear();
        timed.envs(self.command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        timed.stderr(Stdio::piped());
        let (_, output) = Self::run(&mut timed, &self.stdin);
        self.check(&output);
        let report = String::from_utf8_lossy(&output.stderr);
        let figures: Vec<f64> =
            report.lines().last().unwrap().split(' ').map(|it| it.parse().unwrap()).collect();
        ((figures[0] + figures[1]) * 1000.0, figures[2] / 1024.0)
    }
}

/// Runs them in turn, round after round, so that a slow moment hits all alike.
pub fn race(runners: &mut [Runner], rounds: usize) -> Vec<Timing> {
    // This run also warms the caches.
    let peaks: Vec<_> = runners.iter().map(|runner| runner.usage().1).collect();
    let mut times = vec![Vec::new(); runners.len()];
    for _ in 0..rounds {
        for (runner, times) in runners.iter_mut().zip(&mut times) {
            times.push(runner.time());
        }
    }
    let timing = |(mut times, peak_mb): (Vec<f64>, f64)| {
        times.sort_by(f64::total_cmp);
        Timing { median_ms: times[times.len() / 2], peak_mb }
    };
    times.into_iter().zip(peaks).map(timing).collect()
}
