//! Takes whole messages out of the ring.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use ferry_contract::channel::{Channel, Header, STARTS_MESSAGE, UNIT, WORDS, tag};

/// Kernels hear of new room this often.
const WORDS_PER_NOTICE: u64 = 1024;

pub struct Message {
    pub position: u64,
    pub header: Header,
    pub units: Vec<u64>,
}

#[derive(Default)]
pub struct Reader {
    position: u64,
    partial: Option<Message>,
}

fn written(channel: &Channel, position: u64) -> Option<u64> {
    let word = channel.word(position).load(Acquire);
    (word & !(UNIT | STARTS_MESSAGE) == tag(position)).then_some(word)
}

pub fn has_news(channel: &Channel) -> bool {
    written(channel, channel.consumed.load(Relaxed)).is_some()
}

impl Reader {
    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn give_notice(&self, channel: &Channel) {
        channel.consumed.store(self.position, Release);
    }

    /// The position after the last word that is there.
    pub fn end_of_written(&self, channel: &Channel) -> u64 {
        let mut lap = self.position..self.position + WORDS;
        lap.rfind(|&position| written(channel, position).is_some()).map_or(0, |last| last + 1)
    }

    /// `None` at the first word that has not been written.
    pub fn next(&mut self, channel: &Channel) -> Option<Message> {
        let mut whole = None;
        while whole.is_none() {
            let word = written(channel, self.position);
            if word.is_none() || self.position.is_multiple_of(WORDS_PER_NOTICE) {
                self.give_notice(channel);
            }
            whole = self.take(word?);
        }
        whole
    }

    /// After a failure: the whole messages, also those behind a thread that died in the middle of one.
    pub fn salvage(&mut self, channel: &Channel) -> Vec<Message> {
        let first = self.position;
        let take = |position| {
            let word = written(channel, position);
            self.position = position;
            self.partial.take_if(|_| word.is_none());
            self.take(word?)
        };
        (first..first + WORDS).filter_map(take).collect()
    }

    fn take(&mut self, word: u64) -> Option<Message> {
        let position = self.position;
        self.position += 1;
        if word & STARTS_MESSAGE != 0 {
            let header = Header::from_unit(word & UNIT);
            self.partial = Some(Message { position, header, units: Vec::new() });
        } else {
            self.partial.as_mut()?.units.push(word & UNIT);
        }
        self.partial.take_if(|it| it.units.len() as u64 == it.header.units)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn channel() -> Box<Channel> {
        // SAFETY: zeros are a channel.
        unsafe { Box::new_zeroed().assume_init() }
    }

    fn words(units: &[u64]) -> Vec<u64> {
        let header = Header { kind: 1, mailbox: None, units: units.len() as u64 };
        [&[STARTS_MESSAGE | header.to_unit()], units].concat()
    }

    fn put(channel: &Channel, position: u64, word: u64) {
        channel.word(position).store(tag(position) | word, Relaxed);
    }

    #[test]
    fn messages_of_any_length_arrive_whole_and_in_order() {
        let (channel, mut random) = (channel(), fastrand::Rng::with_seed(1));
        let lengths = [0, 3, 3 * WORDS, 1, WORDS - 1, 9, WORDS / 2];
        let sent = lengths.map(|length| Vec::from_iter((0..length).map(|_| random.u64(..=UNIT))));
        let all = Vec::from_iter(sent.iter().flat_map(|units| words(units)));
        let (mut reader, mut received, mut start) = (Reader::default(), Vec::new(), 0);
        while start < all.len() as u64 {
            let room = channel.consumed.load(Relaxed) + WORDS;
            let end = (start + random.u64(1..WORDS)).min(room).min(all.len() as u64);
            let mut positions = Vec::from_iter(start..end);
            random.shuffle(&mut positions);
            for position in positions {
                put(&channel, position, all[position as usize]);
                received.extend(std::iter::from_fn(|| reader.next(&channel)).map(|it| it.units));
            }
            start = end;
        }
        assert!(received == sent);
    }

    #[test]
    fn whole_messages_behind_a_broken_one_are_salvaged() {
        let (channel, mut reader) = (channel(), Reader::default());
        let all = [&[1, 2][..], &[3], &[4, 5], &[6]].map(words).concat();
        let is_lost = |position: &u64| [2, 5].contains(position);
        for (position, word) in (0..).zip(all).filter(|it| !is_lost(&it.0)) {
            put(&channel, position, word);
        }
        assert!(reader.next(&channel).is_none());
        let salvaged = reader.salvage(&channel).into_iter().map(|it| it.units);
        assert_eq!(Vec::from_iter(salvaged), [[3], [6]]);
    }
}
