//! Why a kernel has stopped itself.

use std::convert::Infallible;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use ferry_contract::last_words::{LastWords, Text};
use ferry_kernel_output::{Arguments, format};

fn bytes(text: &Text) -> Vec<u8> {
    text.iter().map(|byte| byte.load(Relaxed)).take_while(|&byte| byte != 0).collect()
}

/// With how many have been taken.
struct Values<'a>(&'a LastWords, usize);

impl Arguments for Values<'_> {
    type Error = Infallible;

    fn int(&mut self) -> Result<i32, Infallible> {
        self.wide().map(|number| number as i32)
    }

    fn wide(&mut self) -> Result<u64, Infallible> {
        self.1 += 1;
        Ok(self.0.numbers.get(self.1 - 1).map_or(0, |number| number.load(Relaxed)))
    }

    fn text(&mut self, _limit: usize) -> Result<Vec<u8>, Infallible> {
        self.1 += 1;
        Ok(self.0.strings.get(self.1 - 1).map(bytes).unwrap_or_default())
    }
}

pub fn last_words(words: &LastWords) -> Option<String> {
    (words.has_stopped.load(Acquire) != 0).then(|| {
        let Ok(cause) = format(&bytes(&words.format), &mut Values(words, 0));
        let (team, thread) = (words.team.load(Relaxed), words.thread.load(Relaxed));
        let cause = String::from_utf8_lossy(&cause);
        format!("omptarget device error: team {team}, thread {thread}: {}", cause.trim_end())
    })
}
