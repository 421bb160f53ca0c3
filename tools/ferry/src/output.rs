//! Prints reports in which a name from the user's program stays text.

use std::io::{self, ErrorKind, Write};

use ferry_image::steers;

pub fn lines(lines: impl IntoIterator<Item = String>) -> io::Result<()> {
    let text = lines.into_iter().map(|line| ferry_image::text(line.trim_end()) + "\n");
    print(&String::from_iter(text))
}

pub fn json(value: &serde_json::Value) -> io::Result<()> {
    // JSON itself escapes only ASCII's controls, and it too is read on terminals.
    let show = |it: char| match it {
        '\x7f'.. if steers(it) => format!("\\u{:04x}", u32::from(it)),
        _ => it.into(),
    };
    print(&String::from_iter(format!("{value:#}\n").chars().map(show)))
}

/// Lines up the columns. The last one may be long, and is left as it is.
pub fn table(rows: &[Vec<String>]) -> impl Iterator<Item = String> {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let columns = 0..rows.first().map_or(0, |row| row.len() - 1);
    let widths: Vec<_> = columns.filter_map(width).chain([0]).collect();
    rows.iter().map(move |row| {
        let cells = row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}"));
        Vec::from_iter(cells).join("  ")
    })
}

/// A reader such as `head` may have seen enough.
pub fn print(text: &str) -> io::Result<()> {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}
