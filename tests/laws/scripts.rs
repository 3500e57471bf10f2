//! The law about workflow scripts.

use crate::bytes::workflow;
use crate::{Dice, Trial};

/// Statements whose tokens are set apart by spaces.
const STATEMENTS: [&str; 10] = [
    "await agent ( 'go' )",
    "await agent ( 'go' , { model : 'sonnet' } )",
    "await agent ( 'go' , { 'model' : 'fable' , } )",
    "await agent ( 'go' , { ... cheap , label : 'x' } )",
    "await agent ( 'go' , { model } )",
    "await agent ( 'go' , pick ( ) )",
    "await agent ( 'go' , { model : hard ? 'opus' : undefined } )",
    "log ( `${ await agent ( 'go' , { agentType : 'Explore' } ) }` )",
    "files . map ( agent )",
    "files . map ( ( agent ) => agent ( 'go' ) )",
];
const GAPS: [&str; 6] = [
    " ",
    "\n",
    "\r\n\t",
    "/* agent('x') */",
    "/*{ model: 'fable' }*/",
    " // model: 'sonnet' \" ` \n",
];
const NOISE: [&str; 5] = [
    "",
    r#"log("agent('x', { model: 'fable' })");"#,
    "log(`agent('x')\n`);",
    r"log(/agent\('x'\)\//);",
    "log({ model: 'fable' }, x.agent('y'));",
];

pub fn layout_comments_and_strings_never_change_a_script(bytes: &[u8]) -> Trial {
    let mut dice = Dice::new(bytes);
    let mut statements = vec!["const model = 'haiku' , cheap = { model }"];
    statements.extend(dice.several(4, |dice| dice.pick(&STATEMENTS)));
    let mut dressed = String::new();
    for statement in &statements {
        for token in statement.split(' ') {
            // JavaScript allows no line break before an arrow.
            dressed.extend([if token == "=>" { " " } else { dice.pick(&GAPS) }, token]);
        }
        dressed.extend([";", dice.pick(&NOISE)]);
    }
    let codes = workflow(&statements.join(";"));
    assert_eq!(codes, workflow(&dressed), "{dressed}");
    Trial::checked_if(!codes.is_empty())
}
