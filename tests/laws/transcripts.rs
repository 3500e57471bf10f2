//! Laws about reading a transcript from its end.

use crate::scene::{Line, Scene, Stage, gist, harmless, hostile, request};
use crate::{Dice, Trial};
use modelgate_core::client::transcript::{FIRST_READ, Reply, Thread, last_reply};
use modelgate_core::decision::log::Cause;
use modelgate_core::{Code, Memory, Verdict};
use std::path::Path;

const BANNED: &str = "claude-opus-4-7";
/// A line is judged once for each of its bytes, so its content is kept short.
const LONGEST_CONTENT: usize = 400;
/// In a fuzzer's input this byte stands for a long blank, so that short inputs give long lines.
const STRETCH: u8 = 1;

/// The final line is a banned model's, and is the only witness that could refuse the call.
pub fn a_cut_final_line_is_no_evidence(bytes: &[u8]) -> Trial {
    let mut dice = Dice::new(bytes);
    let mut scene = Scene::roll(&mut dice);
    scene.policy = vec![format!("banned = ['{BANNED}']")];
    (scene.event, scene.model) = ("PreToolUse", None);
    (scene.tool, scene.input) = request(0, None, None);
    // An earlier reply is a witness, so most scenes have none.
    let keeps_replies = dice.one_in(4);
    scene.lines.retain(|line| keeps_replies || !matches!(line, Line::Reply { .. }));
    scene.lines.push(Line::Reply {
        model: BANNED.to_owned(),
        requested: dice.one_in(2).then_some(BANNED),
        is_foreign: false,
        makes_the_call: true,
    });
    let mut content = hostile(&mut dice);
    let whole = scene.stage("", &mut |only_text| {
        let short = Some(content(only_text)).filter(|it| it.len() <= LONGEST_CONTENT);
        short.unwrap_or_else(|| harmless(only_text))
    });
    let text = whole.transcript.1.trim_ascii_end();
    let start = text.iter().rposition(|&byte| byte == b'\n').map_or(0, |newline| newline + 1);
    let cut_at = |length: usize| {
        let transcript = (whole.transcript.0, text[..length].to_vec());
        let decision = Stage { transcript, ..whole.clone() }.judge();
        (gist(&decision), decision.cause())
    };

    let stopped = ((Verdict::Block, true, vec![Code::BannedRunning]), None);
    assert_eq!(cut_at(text.len()), stopped, "uncut in {scene:?}");
    let failed_open = ((Verdict::Pass, false, Vec::new()), Some(Cause::NoWitness));
    let expected = if keeps_replies { cut_at(start) } else { failed_open };
    for length in start..text.len() {
        assert_eq!(cut_at(length), expected, "cut at {length} in {scene:?}");
    }
    Trial::checked_if(!keeps_replies)
}

pub fn the_backward_reader_agrees_with_a_forward_one(bytes: &[u8]) -> Trial {
    let mut dice = Dice::new(bytes);
    reads_the_same_both_ways(
        &Scene::roll(&mut dice).stage("", &mut hostile(&mut dice)).transcript.1,
    )
}

/// The input is read as it is, and again with the border of the reader's first read inside it.
pub fn any_transcript_reads_the_same_both_ways(bytes: &[u8]) -> Trial {
    let lines = bytes.split(|&byte| byte == STRETCH).collect::<Vec<_>>().join(&[b' '; 3000][..]);
    reads_the_same_both_ways(&lines);
    let sum: usize = bytes.iter().map(|&byte| usize::from(byte)).sum();
    let within_first_read = sum % lines.len().clamp(1, FIRST_READ as usize);
    let last_line = b"x".repeat(FIRST_READ as usize - within_first_read - 1);
    reads_the_same_both_ways(&[lines, last_line].join(&b'\n'))
}

/// A case counts if it holds a reply, and takes more than one read.
fn reads_the_same_both_ways(transcript: &[u8]) -> Trial {
    let host = Memory::new().with_file("/t", transcript);
    let mut has_reply = false;
    for thread in [Thread::Main, Thread::Agent("a1")] {
        let lines = transcript.split(|&byte| byte == b'\n');
        let forward = lines.fold(None, |last, line| Reply::in_line(line, thread).or(last));
        assert_eq!(last_reply(&host, Path::new("/t"), thread).unwrap(), forward);
        has_reply |= forward.is_some();
    }
    Trial::checked_if(has_reply && transcript.len() > FIRST_READ as usize)
}
