//! The keys that tune the spawn rules.

use modelgate_client_tests::script::skill;
use modelgate_client_tests::{Feature, client_has};

use crate::agents::{BANNED_TARGET, BELOW_APEX, INHERITS};
use crate::routes::Fate::{Refused, Runs};
use crate::routes::{Routes, TASK, pinned, typed, unpinned};
use crate::workflows::inline;

scenarios! {
    subagents_are_held_to_their_allowed_list,
    pin_to_rewrites_only_what_would_inherit,
    require_pin_refuses_inheritance_of_any_model,
    exempt_types_may_run_on_a_reserved_model_but_not_a_banned_one,
    an_exempt_skill_gets_past_the_backstop_too,
    a_rules_severity_decides_what_happens,
    a_projects_policy_can_tighten_but_not_loosen,
}

fn subagents_are_held_to_their_allowed_list() {
    let unlisted = Refused("opus", "MODELGUARD_BANNED_TARGET");
    Routes::on("opus")
        .policy("[subagents]\nallowed = ['sonnet', 'haiku']")
        .row(unpinned(), unlisted)
        .row(pinned("opus"), unlisted)
        .row(inline("await agent(task)"), unlisted)
        .row(pinned("haiku"), Runs("haiku"))
        .check();
}

fn pin_to_rewrites_only_what_would_inherit() {
    let mut routes = Routes::on("fable")
        .policy("[subagents]\npin_to = 'sonnet'")
        .row(unpinned(), Runs("sonnet"))
        .row(typed("Plan"), Runs("sonnet"))
        .row(pinned("haiku"), Runs("haiku"))
        .row(pinned("fable"), BELOW_APEX);
    if client_has(Feature::Fork) {
        // A fork ignores the pin, so the rewrite would not help.
        routes = routes.row(typed("fork"), INHERITS);
    }
    let run = routes.check();
    assert_eq!(run.notices("MODELPIN_AUTO_PINNED"), 2, "{run}");
}

fn require_pin_refuses_inheritance_of_any_model() {
    let in_workflow = Refused("sonnet", "MODELPIN_WORKFLOW_AGENT_UNPINNED");
    Routes::on("sonnet")
        .policy("[subagents]\nrequire_pin = true")
        .definition("project", "cheap", "model: haiku")
        .row(unpinned(), Refused("sonnet", "MODELPIN_AGENT_UNPINNED"))
        .row(inline("await agent(task)"), in_workflow)
        .row(pinned("sonnet"), Runs("sonnet"))
        .row(typed("cheap"), Runs("haiku"))
        .check();
}

fn exempt_types_may_run_on_a_reserved_model_but_not_a_banned_one() {
    let exempt = "exempt = ['Plan', 'fork', 'retired']";
    let mut routes = Routes::on("fable")
        .policy(&format!("{}\n[subagents]\n{exempt}", crate::BAN))
        .definition("project", "retired", "model: claude-opus-4-7")
        .row(typed("Plan"), Runs("fable"))
        .row(typed("retired"), BANNED_TARGET)
        .row(unpinned(), INHERITS);
    if client_has(Feature::Fork) {
        routes = routes.row(typed("fork"), Runs("fable"));
    }
    routes.check();
}

fn an_exempt_skill_gets_past_the_backstop_too() {
    Routes::on("fable")
        .policy("[subagents]\nexempt = ['deep']")
        .forked_skill("project", "deep", "")
        .forked_skill("project", "other", "")
        .row(skill("deep", TASK), Runs("fable"))
        .row(skill("other", TASK), INHERITS)
        .check();
}

fn a_rules_severity_decides_what_happens() {
    const CODE: &str = "MODELPIN_AGENT_UNPINNED";
    // Headless, the client refuses what it would ask about.
    let severities = [("ask", INHERITS, 0), ("warn", Runs("fable"), 1), ("off", Runs("fable"), 0)];
    for (severity, fate, notices) in severities {
        let run = Routes::on("fable")
            .policy(&format!("[rules]\n{CODE} = '{severity}'"))
            .row(unpinned(), fate)
            .check();
        assert_eq!(run.notices(CODE), notices, "{severity}{run}");
    }
}

fn a_projects_policy_can_tighten_but_not_loosen() {
    let project = "banned = ['haiku']\nreserved = []";
    Routes::on("fable")
        .file("project/.claude/modelgate.toml", project)
        .row(pinned("haiku"), Refused("haiku", "MODELGUARD_BANNED_TARGET"))
        .row(unpinned(), INHERITS)
        .row(pinned("sonnet"), Runs("sonnet"))
        .check();
}
