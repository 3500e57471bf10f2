//! Laws about the mod, and about the two doors together.

use crate::life::{IDS, Life, move_in};
use crate::scene::{harmless, hostile};
use crate::session::Session;
use crate::{Dice, Trial};
use modelgate_core::Verdict;
use serde_json::json;

pub fn all_hold(bytes: &[u8]) {
    content_never_changes_an_agents_life(bytes);
    a_move_lands_on_a_model_that_every_layer_allows(bytes);
    a_main_thread_or_a_fallback_is_never_moved(bytes);
    what_one_door_moves_neither_refuses(bytes);
}

/// Not an answer, a message or anything that the session remembers.
pub fn content_never_changes_an_agents_life(bytes: &[u8]) -> Trial {
    let mut dice = Dice::new(bytes);
    let life = Life::roll(&mut dice);
    let (mut harmless, mut hostile) = (harmless, hostile(&mut dice));
    let mut plain = Session::start(&life.setup, &mut harmless);
    let mut injected = Session::start(&life.setup, &mut hostile);
    let fate = life.play(&mut plain);
    life.play(&mut injected);
    assert_eq!(plain.story, injected.story, "{life:?}");
    Trial::checked_if(fate.chosen.is_some())
}

pub fn a_move_lands_on_a_model_that_every_layer_allows(bytes: &[u8]) -> Trial {
    let (life, mut fill) = (Life::roll(&mut Dice::new(bytes)), harmless);
    let mut session = Session::start(&life.setup, &mut fill);
    let fate = life.play(&mut session);
    match fate.requested.filter(|_| !fate.moves.is_empty()) {
        Some(model) => session.check(!life.setup.keeps_out_of_subagents(&model), &life.setup),
        None => Trial::Skipped,
    }
}

/// Also after the same agent has been moved, and whatever the session remembers of that.
pub fn a_main_thread_or_a_fallback_is_never_moved(bytes: &[u8]) -> Trial {
    let mut dice = Dice::new(bytes);
    let (life, mut fill) = (Life::roll(&mut dice), harmless);
    let mut session = Session::start(&life.setup, &mut fill);
    let fate = life.play(&mut session);
    let (model, from) = (dice.pick(&IDS), dice.pick(&IDS));
    let previous = dice.one_in(2).then(|| json!({"model": from, "sameTurn": dice.one_in(2)}));
    let mut requests = vec![json!({"model": model, "previous": previous})];
    if fate.requested.is_some() && fate.chosen.as_deref() != Some(model) {
        let previous = json!({"model": fate.chosen, "sameTurn": true});
        requests.push(life.of_agent(&fate, json!({"model": model, "previous": previous})));
    }
    let mut is_refused = false;
    for request in requests {
        let decision = session.send("turn.step", request);
        session.check(move_in(&decision).is_none(), &life.setup);
        is_refused |= decision.verdict() == Verdict::Block;
    }
    Trial::checked_if(is_refused)
}

/// A move names an alias. Only a version that the policy refuses excuses a refusal after it.
pub fn what_one_door_moves_neither_refuses(bytes: &[u8]) -> Trial {
    let (life, mut fill) = (Life::roll(&mut Dice::new(bytes)), harmless);
    let mut session = Session::start(&life.setup, &mut fill);
    let fate = life.play(&mut session);
    let is_bad_version = |alias: &String| {
        let chosen =
            fate.chosen.as_ref().filter(|id| fate.requested.is_none() && id.contains(alias));
        chosen.is_some_and(|id| life.setup.keeps_out_of_subagents(id))
    };
    match fate.moves.last().filter(|alias| !is_bad_version(alias)) {
        Some(_) => session.check(fate.is_finished, &life.setup),
        None => Trial::Skipped,
    }
}
