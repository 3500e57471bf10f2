//! Agent calls, judged by the model that the subagent will get.

use modelgate_client_tests::script::{agent_file, forked_skill_file, skill};
use serde_json::json;

use crate::routes::Fate::{Refused, Runs};
use crate::routes::{Fate, Routes, TASK, pinned, typed, unpinned};
use crate::{BAN, BANNED};

scenarios! {
    a_reserved_seat_must_pin_another_model,
    other_models_may_be_inherited_at_any_depth,
    an_apex_seat_may_not_pin_a_reserved_subagent_after_the_amnesty,
    the_amnesty_spares_only_an_apex_seats_pin,
    a_fork_gets_its_callers_model_whatever_it_pins if Fork,
    definitions_decide_unless_the_call_pins,
    an_installed_plugins_agents_and_skills_are_seen,
    the_subagent_variable_fills_in_for_a_missing_pin,
    a_forced_subagent_model_overrides_pins if ForcedSubagentModel,
    an_alias_is_judged_by_what_it_is_mapped_to,
}

pub const INHERITS: Fate = Refused("fable", "MODELPIN_AGENT_UNPINNED");
pub const BELOW_APEX: Fate = Refused("fable", "MODELPIN_FABLE_BELOW_APEX");
pub const BANNED_TARGET: Fate = Refused(BANNED, "MODELGUARD_BANNED_TARGET");

const SUBAGENT_MODEL: &str = "CLAUDE_CODE_SUBAGENT_MODEL";
const FORCE: &str = "CLAUDE_CODE_SUBAGENT_MODEL_FORCE";

impl Routes {
    /// Defines an agent in `scope`, which is `home` or `project`.
    pub fn definition(self, scope: &str, name: &str, fields: &str) -> Self {
        let path = format!("{scope}/.claude/agents/{name}.md");
        self.file(&path, agent_file(name, fields))
    }
}

fn a_reserved_seat_must_pin_another_model() {
    Routes::on("fable")
        .row(unpinned(), INHERITS)
        .row(unpinned().with("run_in_background", true), INHERITS)
        .row(typed("Plan"), INHERITS)
        .row(pinned("fable"), BELOW_APEX)
        .row(pinned("sonnet"), Runs("sonnet"))
        .row(typed("Plan").with("model", "opus"), Runs("opus"))
        .row(typed("Explore"), Runs("opus"))
        .check();
}

fn other_models_may_be_inherited_at_any_depth() {
    let mention = format!("Compare fable with {BANNED}. {TASK}");
    Routes::on("sonnet")
        .policy(BAN)
        .row(unpinned().with("prompt", mention), Runs("sonnet"))
        .row(typed("Plan"), Runs("sonnet"))
        .row(pinned("fable"), BELOW_APEX)
        .nested_row("haiku", unpinned(), Runs("haiku"))
        .check();
}

fn an_apex_seat_may_not_pin_a_reserved_subagent_after_the_amnesty() {
    Routes::on("fable")
        .seat("Orchestrator")
        .policy("enforce_after = 2001-01-01T00:00:00Z")
        .row(pinned("fable"), Refused("fable", "MODELPIN_FABLE_SUBAGENT"))
        .row(unpinned(), INHERITS)
        // A subagent inherits from its own caller, and is never apex.
        .nested_row("sonnet", unpinned(), Runs("sonnet"))
        .nested_row("sonnet", pinned("fable"), BELOW_APEX)
        .check();
}

fn the_amnesty_spares_only_an_apex_seats_pin() {
    let amnesty = || Routes::on("fable").policy("enforce_after = 2999-01-01T00:00:00Z");
    let run =
        amnesty().seat("orc").row(pinned("fable"), Runs("fable")).row(unpinned(), INHERITS).check();
    assert_eq!(run.notices("MODELPIN_FABLE_SUBAGENT"), 1, "{run}");

    let worker = amnesty().seat("worker");
    worker.row(pinned("fable"), BELOW_APEX).check();
}

fn a_fork_gets_its_callers_model_whatever_it_pins() {
    Routes::on("fable")
        .variable(SUBAGENT_MODEL, "haiku")
        .row(typed("fork"), INHERITS)
        .row(typed("fork").with("model", "sonnet"), INHERITS)
        .check();
    Routes::on("sonnet").row(typed("fork").with("model", "fable"), Runs("sonnet")).check();
}

fn definitions_decide_unless_the_call_pins() {
    let windows =
        "\u{feff}---\r\nname: windows\r\ndescription: A\r\nmodel: \"Fable\"\r\n---\r\nGo.";
    let not_yaml = "---\nname: untidy\ndescription: Use: often\nmodel: fable\n---\nGo.";
    Routes::on("fable")
        .policy(BAN)
        .definition("home", "costly", "model: fable")
        .definition("home", "cheap", "model: haiku")
        .definition("home", "shadowed", "model: fable")
        .definition("project", "shadowed", "model: sonnet")
        .definition("project", "heir", "model: inherit")
        .definition("project", "silent", "")
        .definition("project", "retired", "model: claude-opus-4-7")
        .definition("project", "Explore", "model: fable")
        .file("project/.claude/agents/team/other-name.md", not_yaml)
        .file("project/.claude/agents/windows.md", windows)
        .row(typed("costly"), BELOW_APEX)
        .row(typed("COSTLY"), BELOW_APEX)
        .row(typed("costly").with("model", "sonnet"), Runs("sonnet"))
        .row(typed("cheap"), Runs("haiku"))
        .row(typed("shadowed"), Runs("sonnet"))
        .row(typed("heir"), INHERITS)
        .row(typed("silent"), INHERITS)
        .row(typed("retired"), BANNED_TARGET)
        .row(typed("Explore"), BELOW_APEX)
        .row(typed("untidy"), BELOW_APEX)
        .row(typed("windows"), BELOW_APEX)
        .check();
}

fn an_installed_plugins_agents_and_skills_are_seen() {
    let plugins = json!([{ "name": "kit", "source": "./kit" }]);
    let market = json!({ "name": "market", "owner": { "name": "tests" }, "plugins": plugins });
    let files = [
        (".claude-plugin/marketplace.json", market.to_string()),
        ("kit/.claude-plugin/plugin.json", r#"{"name":"kit"}"#.into()),
        ("kit/agents/a.md", agent_file("cheap", "model: haiku")),
        ("kit/agents/sub/b.md", agent_file("deep", "model: fable")),
        ("kit/skills/low/SKILL.md", forked_skill_file("model: haiku")),
        ("kit/skills/top/SKILL.md", forked_skill_file("model: fable")),
    ];
    Routes::on("fable")
        .prepare(move |sandbox| {
            for (name, text) in &files {
                sandbox.write(&format!("market/{name}"), text);
            }
            let folder = sandbox.path("market");
            sandbox.claude(&["plugin", "marketplace", "add", folder.to_str().unwrap()]);
            sandbox.claude(&["plugin", "install", "kit@market"]);
        })
        .row(typed("kit:cheap"), Runs("haiku"))
        .row(typed("kit:sub:deep"), BELOW_APEX)
        .row(skill("kit:low", TASK), Runs("haiku"))
        .row(skill("kit:top", TASK), BELOW_APEX)
        .check();
}

fn the_subagent_variable_fills_in_for_a_missing_pin() {
    Routes::on("fable")
        .variable(SUBAGENT_MODEL, "haiku")
        .definition("project", "heir", "model: inherit")
        .row(unpinned(), Runs("haiku"))
        .row(typed("Plan"), INHERITS)
        .row(typed("heir"), INHERITS)
        .row(pinned("fable"), BELOW_APEX)
        .check();
    Routes::on("sonnet")
        .variable(SUBAGENT_MODEL, "fable")
        .row(unpinned(), BELOW_APEX)
        .row(pinned("haiku"), Runs("haiku"))
        .check();
}

fn a_forced_subagent_model_overrides_pins() {
    let forced = |seat| Routes::on(seat).variable(FORCE, "1");
    forced("fable")
        .variable(SUBAGENT_MODEL, "haiku")
        .row(pinned("fable"), Runs("haiku"))
        .row(typed("Plan"), Runs("haiku"))
        .check();
    forced("sonnet").variable(SUBAGENT_MODEL, "fable").row(pinned("haiku"), BELOW_APEX).check();
    forced("fable").row(pinned("haiku"), INHERITS).check();
}

fn an_alias_is_judged_by_what_it_is_mapped_to() {
    Routes::on("sonnet")
        .policy(BAN)
        .variable("ANTHROPIC_DEFAULT_HAIKU_MODEL", "claude-fable-5")
        .variable("ANTHROPIC_DEFAULT_OPUS_MODEL", BANNED)
        .variable("ANTHROPIC_DEFAULT_FABLE_MODEL", "claude-haiku-4-5")
        .row(pinned("haiku"), BELOW_APEX)
        .row(pinned("opus"), BANNED_TARGET)
        .row(pinned("fable"), Runs("haiku"))
        .check();
}
