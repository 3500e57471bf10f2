//! What `/modelgate` prints.

use super::log::Record;
use crate::client::mod_event::{Response, Stage};
use crate::facts::Facts;
use crate::facts::allowance::Reach;
use crate::host::text::{printable, shown};
use crate::model::price::{Cost, Price};
use crate::policy::{Budget, Layer, Policy, Role, Verdict};
use crate::rules::command::Ruling;
use std::collections::{BTreeMap, BTreeSet};

pub(super) const USAGE: &str = "[allow MODEL [session] | revoke]";

/// The command's output, but for what the log adds to a status.
pub(super) fn text(ruling: &Ruling, facts: &Facts, policy: &Policy) -> String {
    match ruling {
        Ruling::ShowStatus => status(facts, policy).join("\n"),
        Ruling::Allow(it) if it.reach == Reach::Session => format!(
            "Agents may use {} until this session ends, or until /modelgate revoke.",
            shown(&it.model)
        ),
        Ruling::Allow(it) => {
            format!("Agents that your next prompt starts may use {}.", shown(&it.model))
        }
        Ruling::Revoke => {
            "No allowance is left. Agents that are running finish on their model.".into()
        }
        Ruling::NotFromUser => {
            "Only the user can grant or revoke an allowance, by typing the command.".into()
        }
        Ruling::Banned(model, ban) => {
            format!("{model} {ban}, and an allowance does not lift that.")
        }
        Ruling::ReservedByAdministrator(model) => format!(
            "Your administrator's policy reserves {model}, and an allowance does not lift that."
        ),
        Ruling::UnknownModel(model) => format!(
            "\"{model}\" names no model. Name one as a policy does, as in /modelgate allow fable."
        ),
        Ruling::NotUnderstood => format!("Usage: /modelgate {USAGE}"),
    }
}

fn status(facts: &Facts, policy: &Policy) -> Vec<String> {
    let mut lines = Vec::new();
    for layer in policy.layers() {
        let source =
            layer.path.as_ref().map_or("the defaults".into(), |path| path.to_string_lossy());
        lines.push(format!("The {} policy, from {}:", layer.scope, printable(&source)));
        let rules = rules(layer).into_iter().chain(budgets(layer.budget, facts));
        lines.extend(
            rules
                .chain(layer.faults.iter().map(|it| format!("fault: {it}")))
                .map(|it| format!("  {it}")),
        );
    }
    let state = &facts.state;
    lines.extend(state.allowances.iter().map(|it| format!("Allowed: {it}")));
    lines.extend(state.next_prompt.iter().map(|it| format!("Allowed from your next prompt: {it}")));
    if let Some(Stage::Command { responses, .. }) = facts.payload.event.stage() {
        lines.extend(main_thread(facts, responses));
        lines.extend(by_model(responses));
    }
    let cost = facts.payload.event.mod_call().and_then(|call| call.usd);
    lines.extend(
        cost.map(|usd| format!("The session has cost ${usd:.2}, as the client counts it.")),
    );
    lines
}

fn rules(layer: &Layer) -> Vec<String> {
    fn list<T: ToString>(items: &[T]) -> Option<String> {
        (!items.is_empty()).then(|| items.iter().map(T::to_string).collect::<Vec<_>>().join(", "))
    }
    let only = |role| {
        let lists = layer.allowed.iter().filter(|(of, _)| *of == role);
        let lists = lists.map(|(_, patterns)| list(patterns).unwrap_or("nothing".into()));
        lists.reduce(|all, next| format!("{all}; and of those, {next}"))
    };
    let overrides: Vec<_> =
        layer.rules.iter().map(|(code, verdict)| format!("{code} is {verdict}")).collect();
    let rules = [
        ("banned", list(&layer.banned)),
        ("kept out of subagents", layer.reserved.as_deref().and_then(list)),
        ("the main thread may use only", only(Role::Session)),
        ("subagents may use only", only(Role::Subagent)),
        ("a pin is required", layer.require_pin.then(|| "for every spawn".into())),
        ("agents are moved to", layer.pin_to.map(str::to_owned)),
        ("exempt", list(&layer.exempt)),
        ("some rules only warn until", layer.enforce_after.map(|time| time.to_string())),
        ("changed rules", list(&overrides)),
    ];
    rules
        .into_iter()
        .filter_map(|(what, value)| Some(printable(&format!("{what}: {}", value?))))
        .collect()
}

fn budgets(Budget { agents, usd, quota }: Budget, facts: &Facts) -> Vec<String> {
    let (call, started) = (facts.payload.event.mod_call(), facts.state.spending.agents);
    let no_reading = || "the client gives no reading, so it does not apply".to_owned();
    let spent =
        call.and_then(|call| call.usd).map_or_else(no_reading, |it| format!("${it:.2} spent"));
    let used = call.and_then(|call| call.quota).map_or_else(no_reading, |it| format!("{it}% used"));
    let lines = [
        agents.map(|limit| format!("budget of {limit} agents for a prompt: {started} started")),
        usd.map(|limit| format!("budget of ${limit} for the session: {spent}")),
        quota.map(|limit| format!("budget of {limit}% of the plan's quota: {used}")),
    ];
    lines.into_iter().flatten().collect()
}

fn main_thread(facts: &Facts, responses: &[Response]) -> Option<String> {
    let last = match responses.iter().rfind(|response| response.agent.is_none()) {
        Some(Response { asked, served, .. }) => {
            format!("Its last request was for {asked}, and {served} answered.")
        }
        None => "It has had no response yet.".to_owned(),
    };
    Some(format!("The main thread is on {}. {last}", facts.payload.model.as_ref()?))
}

fn by_model(responses: &[Response]) -> Vec<String> {
    let mut models = BTreeMap::<_, Vec<_>>::new();
    for response in responses {
        models.entry(response.served.to_string()).or_default().push(response);
    }
    let line = |(model, responses): (String, Vec<&Response>)| {
        let agents: BTreeSet<_> = responses.iter().filter_map(|it| it.agent.as_ref()).collect();
        let cost: Cost = responses.iter().copied().map(list_price).sum();
        let (agents, responses) =
            (count(agents.len(), "agent"), count(responses.len(), "response"));
        format!("{model}: {agents}, {responses}, {cost}")
    };
    models.into_iter().map(line).collect()
}

fn list_price(response: &Response) -> Cost {
    Price::of(&response.served, false).map_or(Cost::NO_PRICE, |price| price.cost(response.tokens))
}

/// What a session's records say was moved or refused, with like ones together.
pub(crate) fn history<'a>(records: impl Iterator<Item = &'a Record>) -> String {
    let mut counts = BTreeMap::<_, usize>::new();
    for record in records {
        let what = match (&record.moved_to, record.codes.first()) {
            (Some(to), _) => {
                format!("Moved from {} to {to}", record.model.as_deref().unwrap_or_default())
            }
            (None, Some(code)) if record.verdict == Verdict::Block => {
                format!("Refused with {code}")
            }
            _ => continue,
        };
        *counts.entry(printable(&what)).or_default() += 1;
    }
    let lines = counts.into_iter().map(|(what, times)| format!("{what}: {}", count(times, "time")));
    lines
        .reduce(|all, next| all + "\n" + &next)
        .unwrap_or("Nothing has been moved or refused.".into())
}

pub(super) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
