//! Answers one device's channel.

use std::sync::atomic::Ordering::{Relaxed, Release};
use std::time::Duration;

use ferry_contract::call;
use ferry_contract::channel::{Channel, MAILBOXES, Mailbox, WORDS};
use ferry_terms::error::{Error, Result};
use parking_lot::Mutex;

use crate::listener::Service;
use crate::message::{Reply, Units, damaged};
use crate::ring::{self, Message, Reader};
use crate::{Host, c, cxx, fortran};

/// The thread that serves may be the one that has failed.
const PATIENCE: Duration = Duration::from_millis(500);

pub struct Server {
    channel: &'static Channel,
    host: &'static dyn Host,
    state: Mutex<State>,
}

struct State {
    reader: Reader,
    /// The region must not be taken to have ended well while the thread that met it stops the program.
    failure: Option<Error>,
    cxx: cxx::Streams,
    fortran: fortran::Statements,
    /// For each mailbox, the last reply's bytes and how many of them have been sent.
    replies: [(Vec<u8>, usize); MAILBOXES],
}

impl Server {
    pub fn new(channel: &'static Channel, host: &'static dyn Host) -> Self {
        let (reader, failure, cxx, fortran) = Default::default();
        let replies = std::array::from_fn(|_| Default::default());
        Self { channel, host, state: Mutex::new(State { reader, failure, cxx, fortran, replies }) }
    }

    /// Returns when the calls of the kernels that have ended have been carried out.
    ///
    /// They lie within one lap, but may be behind a message that a running kernel has not finished. If
    /// there may be such a kernel, it goes on to the last word that has been written.
    pub fn finish(&self, may_be_shared: bool) -> Result<()> {
        let mut end = None;
        loop {
            let mut state = self.state.lock();
            let lap_end = state.reader.position() + WORDS;
            self.serve_up_to(&mut state, end.unwrap_or(lap_end))?;
            let last = || state.reader.end_of_written(self.channel).min(lap_end);
            if !may_be_shared || state.reader.position() >= *end.get_or_insert_with(last) {
                return Ok(());
            }
            drop(state);
            std::thread::yield_now();
        }
    }

    /// For when the program stops: carries out what failed kernels have left.
    pub fn salvage(&self) {
        if let Some(mut state) = self.state.try_lock_for(PATIENCE) {
            for message in state.reader.salvage(self.channel) {
                let _ = self.answer(&mut state, &message);
            }
            // Nothing is to be carried out twice.
            std::mem::forget(state);
        }
    }

    fn serve_up_to(&self, state: &mut State, end: u64) -> Result<()> {
        state.failure.clone().map_or(Ok(()), Err)?;
        let mut has_printed = false;
        while state.reader.position() < end
            && let Some(message) = state.reader.next(self.channel)
        {
            has_printed |= matches!(message.header.kind, call::PRINT | call::WRITE);
            self.answer(state, &message)
                .inspect_err(|error| state.failure = Some(error.clone()))?;
        }
        state.reader.give_notice(self.channel);
        // A kernel that prints may be about to hang.
        if has_printed {
            ferry_kernel_output::flush();
        }
        Ok(())
    }

    fn answer(&self, state: &mut State, message: &Message) -> Result<()> {
        let Message { position, header, ref units } = *message;
        let (units, host) = (&mut Units(units), self.host);
        let reply = match header.kind {
            call::MORE => Ok(Reply::default()),
            call::PRINT => c::print(units),
            call::FORMAT => c::format(units),
            call::WRITE => c::write(units),
            call::FLUSH => c::flush(units),
            call::PARSE_REAL => c::parse_real(units),
            call::CXX_OUTPUT => state.cxx.output(units, host),
            call::FORTRAN_BEGIN => state.fortran.begin(position, units),
            call::FORTRAN_SPECIFIER => state.fortran.specify(units),
            call::FORTRAN_ITEM => state.fortran.add_item(units),
            call::FORTRAN_MESSAGE => state.fortran.message(units, host),
            call::FORTRAN_END => state.fortran.end(units, host),
            kind => Err(Error::new(format!("a kernel makes call {kind} of the host"))
                .note("The program was built by a later Ferry than this library's.")),
        }?;
        let Some(index) = header.mailbox.map(usize::from) else { return Ok(()) };
        let mailbox = self.channel.mailboxes.get(index).ok_or_else(damaged)?;
        if header.kind != call::MORE {
            state.replies[index] = (reply.bytes, 0);
        }
        let (bytes, sent) = &mut state.replies[index];
        let rest = bytes.get(*sent..).unwrap_or_default();
        mailbox.value.store(reply.value as u64, Relaxed);
        mailbox.address.store(reply.address, Relaxed);
        mailbox.bytes.store(rest.len() as u64, Relaxed);
        for (word, part) in mailbox.data.iter().zip(rest.chunks(8)) {
            word.store(part.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)), Relaxed);
        }
        *sent += Mailbox::BYTES;
        mailbox.answered.store(position + 1, Release);
        Ok(())
    }
}

impl Service for Server {
    fn serve(&self) -> bool {
        /// Then a thread whose kernel has ended gets its turn.
        const WORDS_PER_TURN: u64 = 1 << 14;
        let has_news = ring::has_news(self.channel);
        if has_news {
            let mut state = self.state.lock();
            let end = state.reader.position() + WORDS_PER_TURN;
            let served = self.serve_up_to(&mut state, end);
            drop(state);
            served.unwrap_or_else(|error| self.host.stop(&error));
        }
        has_news
    }

    fn forget_parents_thread(&self) {
        if self.state.is_locked() {
            // SAFETY: its holder is not in this process, and had found nothing left to do.
            unsafe { self.state.force_unlock() };
        }
    }
}
