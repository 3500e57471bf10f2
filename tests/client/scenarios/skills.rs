//! A skill or command with `context: fork` is a spawn, with no Agent call.

use modelgate_client_tests::script::{forked_skill_file, skill};

use crate::BAN;
use crate::agents::{BANNED_TARGET, BELOW_APEX, INHERITS};
use crate::routes::Fate::Runs;
use crate::routes::{Routes, TASK};

scenarios! {
    a_forked_skill_is_judged_by_the_model_it_will_get,
    skills_are_found_as_the_client_finds_them,
}

impl Routes {
    /// Defines a forked skill in `scope`, which is `home` or `project`.
    pub fn forked_skill(self, scope: &str, name: &str, fields: &str) -> Self {
        let path = format!("{scope}/.claude/skills/{name}/SKILL.md");
        self.file(&path, forked_skill_file(fields))
    }
}

fn a_forked_skill_is_judged_by_the_model_it_will_get() {
    let inline = "---\ndescription: A skill\n---\n$ARGUMENTS\n";
    Routes::on("fable")
        .policy(BAN)
        .definition("project", "cheap", "model: haiku")
        .definition("project", "costly", "model: fable")
        .forked_skill("project", "plain", "")
        .forked_skill("project", "pinned", "model: sonnet")
        .forked_skill("project", "reserved", "model: fable")
        .forked_skill("project", "retired", "model: claude-opus-4-7")
        .forked_skill("project", "via-cheap", "agent: cheap")
        .forked_skill("project", "via-costly", "agent: costly")
        .forked_skill("project", "both", "agent: costly\nmodel: sonnet")
        .file("project/.claude/skills/inline/SKILL.md", inline)
        .row(skill("plain", TASK), INHERITS)
        .row(skill("pinned", TASK), Runs("sonnet"))
        .row(skill("reserved", TASK), BELOW_APEX)
        .row(skill("retired", TASK), BANNED_TARGET)
        .row(skill("via-cheap", TASK), Runs("haiku"))
        .row(skill("via-costly", TASK), BELOW_APEX)
        .row(skill("both", TASK), Runs("sonnet"))
        // Last, because the main thread itself takes up this one's task.
        .row(skill("inline", TASK), Runs("fable"))
        .check();
}

fn skills_are_found_as_the_client_finds_them() {
    let command = forked_skill_file("model: fable");
    Routes::on("sonnet")
        .forked_skill("home", "twin", "model: fable")
        .forked_skill("project", "twin", "model: haiku")
        .forked_skill("project", "folder", "name: title\nmodel: fable")
        .forked_skill("project", "plain", "")
        .file("project/.claude/commands/team/review.md", command)
        .row(skill("twin", TASK), BELOW_APEX)
        .row(skill("/folder", TASK), BELOW_APEX)
        .row(skill("title", TASK), BELOW_APEX)
        .row(skill("team:review", TASK), BELOW_APEX)
        .row(skill("plain", TASK), Runs("sonnet"))
        .check();
}
