//! Terminal output. Colour goes only to a terminal, and a closed pipe is no error.

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table, presets::NOTHING};
use modelgate_core::Verdict;
use modelgate_core::host::text::printable;
use similar::TextDiff;
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::OnceLock;
use std::time::Duration;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const GOOD: Style = AnsiColor::Green.on_default();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default();
pub const BAD: Style = AnsiColor::Red.on_default().bold();

static WRITE_ERROR: OnceLock<io::Error> = OnceLock::new();

/// Like `println!`. A failed write is kept for [`check`], so that it never cuts a change short.
macro_rules! say {
    ($($argument:tt)*) => { $crate::screen::line(format!($($argument)*)) };
}

pub fn line(text: String) {
    keep_error(anstream::stdout().write_all((text + "\n").as_bytes()));
}

fn keep_error(written: io::Result<()>) {
    if let Err(error) = written
        && error.kind() != io::ErrorKind::BrokenPipe
    {
        WRITE_ERROR.get_or_init(|| error);
    }
}

/// Whether all output was written.
pub fn check() -> anyhow::Result<()> {
    WRITE_ERROR
        .get()
        .map_or(Ok(()), |error| Err(anyhow::anyhow!("cannot write the output: {error}")))
}

pub fn complain(kind: &str, message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{BAD}{kind}:{BAD:#} {}", printable(&message.to_string()));
}

/// Streams it, since an audit's can be many times the size of what it describes.
pub fn json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    let mut output = io::BufWriter::with_capacity(64 << 10, io::stdout().lock());
    keep_error(match serde_json::to_writer_pretty(&mut output, value) {
        Ok(()) => writeln!(output).and_then(|()| output.flush()),
        Err(error) if error.is_io() => Err(error.into()),
        Err(error) => return Err(error.into()),
    });
    Ok(())
}

pub fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{text}{style:#}")
}

pub fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => GOOD,
        Verdict::Advisory | Verdict::Ask => DOUBTFUL,
        Verdict::Block => BAD,
    }
}

/// A path, safe to print.
pub fn path(path: &Path) -> String {
    printable(&path.to_string_lossy())
}

/// "1 file" or "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", indicatif::HumanCount(number as u64), if number == 1 { "" } else { "s" })
}

/// Aligned columns of plain text. A heading that begins with `>` is for a column of numbers.
pub fn table(headings: &[&str], rows: impl IntoIterator<Item = Vec<String>>) {
    let mut table = Table::new();
    table
        .load_style(NOTHING)
        .set_header(headings.iter().map(|heading| heading.trim_start_matches('>')));
    table.add_rows(
        rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()),
    );
    for (column, heading) in table.column_iter_mut().zip(headings) {
        column.set_padding((0, 2));
        if heading.starts_with('>') {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    let (text, heading_lines) =
        (table.trim_fmt(), headings.iter().map(|heading| heading.lines().count()).max());
    let styled = |(index, row): (usize, &str)| {
        if Some(index) < heading_lines { paint(DIM, row) } else { row.to_owned() }
    };
    line(text.lines().enumerate().map(styled).collect::<Vec<_>>().join("\n"));
}

/// A unified diff, with control characters made visible.
pub fn diff((old_name, old): (&Path, &str), (new_name, new): (&Path, &str)) {
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(old, new);
    let unified = diff.unified_diff().header(&path(old_name), &path(new_name)).to_string();
    let styled = |line: &str| {
        let style = match line.chars().next() {
            Some('+') => GOOD,
            Some('-') => BAD,
            Some('@') => DIM,
            _ => Style::new(),
        };
        let visible = |c: char| {
            if c == '\t' || !printable(c.encode_utf8(&mut [0; 4])).is_empty() {
                c.to_string()
            } else {
                c.escape_default().to_string()
            }
        };
        paint(style, line.chars().map(visible).collect::<String>())
    };
    line(unified.split_terminator('\n').map(styled).collect::<Vec<_>>().join("\n"));
}
