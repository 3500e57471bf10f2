//! `modelgate policy diff`: what a change to a policy does, grouped by its effect.

use super::show;
use crate::Status;
use crate::screen::{self, BAD, DIM, DOUBTFUL, GOOD, count, paint};
use anyhow::Result;
use modelgate_core::host::text::printable;
use modelgate_core::model::{FAMILIES, Version};
use modelgate_core::table::{Outcome, Probe, for_change};
use modelgate_core::{Code, Policy};
use serde::Serialize;
use std::collections::{BTreeMap, BTreeSet};

/// How many situations a group names. `--json` has them all.
const MOST_NAMED: usize = 3;

#[derive(Serialize)]
struct Change<'a> {
    situation: &'a str,
    old: Outcome,
    new: Outcome,
    loosens: bool,
    #[serde(skip)]
    probe: &'a Probe,
}

/// In the order in which a reviewer should read them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Direction {
    Loosens,
    Tightens,
    Neither,
}

pub fn run(old: &Policy, new: &Policy, as_json: bool) -> Result<Status> {
    let probes = for_change(old, new);
    let changes: Vec<_> = probes.iter().filter_map(|probe| Change::of(probe, old, new)).collect();
    if as_json {
        screen::json(&changes)?;
    } else {
        show_keys(old, new);
        show_groups(&changes, &probes);
        let loosened = changes.iter().filter(|change| change.loosens).count();
        say!("{} changed, {loosened} to a looser verdict.", count(changes.len(), "row"));
    }
    Ok(Status::found_if(!changes.is_empty()))
}

impl<'a> Change<'a> {
    fn of(probe: &'a Probe, old: &Policy, new: &Policy) -> Option<Self> {
        let (old, new) = (probe.outcome(old), probe.outcome(new));
        let (situation, loosens) = (&probe.situation.name, is_looser(&new, &old));
        (old != new).then_some(Self { situation, old, new, loosens, probe })
    }

    /// Where only the codes change, the ones that stay are beside the point.
    fn effect(&self) -> String {
        let Self { old, new, .. } = self;
        if old.label() != new.label() || old.pinned_to != new.pinned_to {
            return format!("{old} -> {new}");
        }
        let lost = old.codes.iter().filter(|code| !new.codes.contains(code));
        let gained = new.codes.iter().filter(|code| !old.codes.contains(code));
        let codes =
            lost.map(|it| format!(", without {it}")).chain(gained.map(|it| format!(", with {it}")));
        format!("the same verdict{}", String::from_iter(codes))
    }

    fn direction(&self) -> Direction {
        match (self.loosens, is_looser(&self.old, &self.new)) {
            (true, _) => Direction::Loosens,
            (_, true) => Direction::Tightens,
            _ => Direction::Neither,
        }
    }
}

/// The hint about pins refuses nothing, and goes when a policy leaves no pin to suggest.
fn is_looser(one: &Outcome, other: &Outcome) -> bool {
    one.is_looser_than(other) && other.codes != [Code::Briefing]
}

fn show_keys(old: &Policy, new: &Policy) {
    let keys = |policy: &Policy| -> BTreeSet<_> {
        let settings = policy.layers().iter().flat_map(show::settings);
        settings.map(|(key, value)| printable(&format!("{key} = {value}"))).collect()
    };
    let (old, new) = (keys(old), keys(new));
    for line in old.difference(&new) {
        say!("{}", paint(DIM, format!("- {line}")));
    }
    new.difference(&old).for_each(|line| say!("{}", paint(DIM, format!("+ {line}"))));
    if old != new {
        say!("");
    }
}

fn show_groups(changes: &[Change], probes: &[Probe]) {
    let mut groups = BTreeMap::<_, Vec<&Probe>>::new();
    for change in changes {
        groups.entry((change.direction(), change.effect())).or_default().push(change.probe);
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|((direction, _), members)| (*direction, std::cmp::Reverse(members.len())));
    for ((direction, effect), members) in groups {
        let mark = match direction {
            Direction::Loosens => paint(BAD, "LOOSENS "),
            Direction::Tightens => paint(GOOD, "tightens"),
            Direction::Neither => paint(DOUBTFUL, "changes "),
        };
        say!("{mark}  {effect}");
        let places: BTreeSet<_> =
            members.iter().filter_map(|it| Some(it.tries.as_ref()?.1)).collect();
        for place in places {
            say!("    {place}: {}", models(place, &members, probes).join(", "));
        }
        let others: Vec<_> = members.iter().filter(|probe| probe.tries.is_none()).collect();
        // Nothing that loosens is left out.
        let most = if direction == Direction::Loosens { others.len() } else { MOST_NAMED };
        others.iter().take(most).for_each(|probe| say!("    {}", probe.situation.name));
        if let Some(more @ 1..) = others.len().checked_sub(most) {
            say!("    and {more} more");
        }
    }
}

/// The models that `members` try in `place`, with neighbouring versions joined into ranges.
fn models(place: &str, members: &[&Probe], all: &[Probe]) -> Vec<String> {
    let members: BTreeSet<_> = members.iter().map(|probe| &probe.situation.name).collect();
    let mut families = BTreeMap::<&str, BTreeMap<Version, bool>>::new();
    let mut others = Vec::new();
    for probe in all {
        let Some((id, _)) = probe.tries.as_ref().filter(|(_, at)| *at == place) else { continue };
        let is_member = members.contains(&probe.situation.name);
        // An id with an alias need not be the model that it seems to name.
        let usual = id.model().filter(|model| {
            FAMILIES.contains(&model.family.as_str()) && id.as_str().starts_with("claude-")
        });
        match usual.and_then(|model| Some((model.family.as_str(), model.version?))) {
            Some((family, version)) => {
                *families.entry(family).or_default().entry(version).or_default() |= is_member;
            }
            None if is_member => others.push(id),
            None => {}
        }
    }
    let is_whole = |family: &str| families.get(family).is_some_and(|it| it.values().all(|is| *is));
    others.retain(|id| !id.model().is_some_and(|it| it.version.is_none() && is_whole(&it.family)));
    let ranges = families.iter().flat_map(|(family, versions)| ranges(family, versions));
    ranges.chain(others.iter().map(ToString::to_string)).collect()
}

/// The runs of marked versions. Both sides of every edge were tried, so they are exact.
fn ranges(family: &str, versions: &BTreeMap<Version, bool>) -> Vec<String> {
    let spelt = |Version { major, minor }: Version| match minor {
        99 => format!("{major}.x"),
        _ => format!("{major}.{minor}"),
    };
    let versions =
        Vec::from_iter(versions.iter().map(|(version, is_marked)| (*version, *is_marked)));
    let runs = versions.chunk_by(|one, other| one.1 == other.1);
    let range = |run: &[(Version, bool)]| {
        let (first, last) = (run.first().filter(|(_, is_marked)| *is_marked)?, run.last()?);
        let (from, to) = (spelt(first.0), spelt(last.0));
        Some(match (versions.first() == Some(first), versions.last() == Some(last)) {
            (true, true) => format!("every {family}"),
            (true, false) => format!("{family} up to {to}"),
            (false, true) => format!("{family} from {from}"),
            _ if first == last => format!("{family} {from}"),
            _ => format!("{family} {from} to {to}"),
        })
    };
    runs.filter_map(range).collect()
}
