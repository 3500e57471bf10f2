//! How much of the machine this process has used. Time spent waiting or descheduled is not use.

use std::time::Duration;

#[derive(Clone, Copy, Default)]
pub struct Usage {
    /// Processor time, of all threads, in the program and in the kernel.
    pub processor: Duration,
    /// The most memory held at once.
    pub peak_bytes: u64,
}

impl Usage {
    pub fn so_far() -> Self {
        measure().unwrap_or_default()
    }

    pub fn since(self, earlier: Self) -> Self {
        Self {
            processor: self.processor.saturating_sub(earlier.processor),
            peak_bytes: self.peak_bytes.saturating_sub(earlier.peak_bytes),
        }
    }
}

#[cfg(unix)]
fn measure() -> Option<Usage> {
    use nix::sys::resource::{UsageWho, getrusage};
    use nix::sys::time::TimeValLike;

    let usage = getrusage(UsageWho::RUSAGE_SELF).ok()?;
    let microseconds = (usage.user_time() + usage.system_time()).num_microseconds();
    let memory_unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    Some(Usage {
        processor: Duration::from_micros(microseconds.try_into().ok()?),
        peak_bytes: u64::try_from(usage.max_rss()).ok()? * memory_unit,
    })
}

#[cfg(windows)]
fn measure() -> Option<Usage> {
    const NANOSECONDS_PER_TICK: u64 = 100;

    let process = winsafe::HPROCESS::GetCurrentProcess();
    let (_created, _exited, kernel, user) = process.GetProcessTimes().ok()?;
    let ticks = u64::from(kernel) + u64::from(user);
    Some(Usage {
        processor: Duration::from_nanos(ticks * NANOSECONDS_PER_TICK),
        peak_bytes: process.GetProcessMemoryInfo().ok()?.PeakWorkingSetSize as u64,
    })
}
