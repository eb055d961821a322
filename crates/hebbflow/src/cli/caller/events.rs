//! What a caller reads on standard output.
//!
//! An event is the byte 0x1E and a line of JSON. Whatever else comes there or on standard error is plain text, which
//! cannot hold that byte, so a caller may read both through one pipe.

use std::any::Any;
use std::io;
use std::sync::{Arc, Weak};

use bytemuck::NoUninit;
use serde_json::{Value, json};
use tracing::{Level, Metadata};
use tracing_subscriber::fmt::MakeWriter;

use super::repeats::{LONG, have_equal_bits};
use crate::cli::terminal;

pub fn send(event: &str, mut fields: Value) {
    fields["event"] = event.into();
    terminal::print_bytes(format!("\x1e{fields}\n").as_bytes());
}

/// Raw bytes, each after an event `buffer` that gives their length. Later events name them by their number.
#[derive(Default)]
pub struct Buffers {
    count: usize,
    /// The long columns that have been sent, each with its buffer.
    shared: Vec<(Weak<dyn Any>, usize)>,
}

impl Buffers {
    pub fn send(&mut self, numbers: &[impl NoUninit]) -> usize {
        let bytes: &[u8] = bytemuck::cast_slice(numbers);
        let _nothing_between = io::stdout().lock();
        send("buffer", json!({ "length": bytes.len() }));
        terminal::print_bytes(bytes);
        self.count += 1;
        self.count - 1
    }

    /// Unless the same numbers have been sent, since tables have most of their columns from the tables above them.
    pub fn send_shared<T: NoUninit>(&mut self, numbers: &Arc<Vec<T>>) -> usize {
        if numbers.len() < LONG {
            return self.send(numbers);
        }
        if let Some((_, buffer)) = self.shared.iter().find(|(sent, _)| holds(sent, numbers)) {
            return *buffer;
        }
        let buffer = self.send(numbers);
        let sent = Arc::downgrade(numbers);
        self.shared.push((sent, buffer));
        buffer
    }
}

fn holds<T: NoUninit>(sent: &Weak<dyn Any>, numbers: &[T]) -> bool {
    let sent = sent.upgrade();
    let sent = sent.as_deref().and_then(|sent| sent.downcast_ref::<Vec<T>>());
    sent.is_some_and(|sent| std::ptr::eq(&sent[..], numbers) || have_equal_bits(sent, numbers))
}

/// Turns each entry of the log into an event, `warning` or `note`.
pub struct Log;

pub struct LogEntry {
    event: &'static str,
    text: Vec<u8>,
}

impl MakeWriter<'_> for Log {
    type Writer = LogEntry;

    fn make_writer(&self) -> LogEntry {
        LogEntry { event: "note", text: Vec::new() }
    }

    fn make_writer_for(&self, entry: &Metadata) -> LogEntry {
        LogEntry { event: if *entry.level() <= Level::WARN { "warning" } else { "note" }, text: Vec::new() }
    }
}

impl io::Write for LogEntry {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.text.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for LogEntry {
    fn drop(&mut self) {
        send(self.event, json!({ "text": terminal::inert(&String::from_utf8_lossy(&self.text)).trim() }));
    }
}
