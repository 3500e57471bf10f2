//! The `agent()` and `workflow()` calls in one script. This knows nothing of policy.

use super::evaluate::Evaluator;
use super::value::{Value, Values};
use super::variables::uses_of_global;
use crate::facts::spawn::Pin;
use crate::host::limit::Limit;
use crate::host::text::{LineIndex, shown};
use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::{Argument, BindingPattern};
use oxc_parser::{ParseOptions, Parser};
use oxc_semantic::{Semantic, SemanticBuilder};
use oxc_span::{GetSpan, SourceType};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// Methods that call their argument with an index where `agent()` takes its options.
const ITERATORS: [&str; 3] = ["map", "flatMap", "forEach"];

#[derive(Default)]
pub(super) struct Script {
    /// `meta.name`.
    pub name: Option<String>,
    /// The lines on which each combination of pin and agent type is used.
    pub agents: BTreeMap<(Pin, Option<String>), BTreeSet<usize>>,
    /// The workflows that it runs, each with its `args`.
    pub children: Vec<(Reference, Values)>,
    /// Whether it parsed without error.
    pub well_formed: bool,
}

/// How a workflow is named.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum Reference {
    Path(String),
    Name(String),
    Computed,
}

impl Reference {
    /// The workflow and why it cannot be read, as the subject of a sentence.
    pub fn unread(&self) -> String {
        match self {
            Self::Path(path) => format!("{}, which cannot be read,", shown(path)),
            Self::Name(name) => format!("the workflow {}, which has no file,", shown(name)),
            Self::Computed => "a workflow whose name is computed".to_owned(),
        }
    }
}

/// One use of a global function.
enum Use<'s, 'a> {
    Call(&'s [Argument<'a>]),
    /// As in `items.map(agent)`.
    Iterated,
    /// Handed to code that is not followed.
    Escaped,
}

impl Script {
    /// Recurses as deep as the script nests, so it must run [confined](crate::Host::confine).
    pub fn parse(source: &str, args: Values) -> Result<Self, Limit> {
        let allocator = Allocator::default();
        let options = ParseOptions {
            allow_return_outside_function: true,
            preserve_parens: false,
            ..ParseOptions::default()
        };
        let parsed =
            Parser::new(&allocator, source, SourceType::mjs()).with_options(options).parse();
        let semantic =
            SemanticBuilder::new().with_build_nodes(true).build(&parsed.program).semantic;
        let mut evaluator = Evaluator::new(&semantic, args);
        let mut script = Self {
            well_formed: parsed.diagnostics.is_empty(),
            name: meta_name(&semantic, &mut evaluator)?,
            ..Self::default()
        };
        let lines = LineIndex::new(source);

        for (offset, used) in uses("agent", &semantic) {
            let mut possible = BTreeSet::new();
            for options in used.argument(1, &mut evaluator)? {
                possible.extend(spawns(&options));
            }
            // Where the model comes from outside the script, a way with no pin is there for when
            // none is given. Whether that way is taken cannot be seen.
            let is_handed_a_model = possible.iter().any(|(pin, _)| match pin {
                Pin::Named(name) => evaluator.args.iter().any(|args| args.holds(name)),
                pin => *pin != Pin::Absent,
            });
            for (pin, agent_type) in possible {
                let pin = if is_handed_a_model && pin == Pin::Absent { Pin::Hidden } else { pin };
                script.agents.entry((pin, agent_type)).or_default().insert(lines.line(offset));
            }
        }
        for (_, used) in uses("workflow", &semantic) {
            let args = used.argument(1, &mut evaluator)?;
            let targets = match used {
                Use::Call(_) => used.argument(0, &mut evaluator)?,
                _ => vec![Value::Unknown],
            };
            evaluator.effort.spend(targets.len() * args.len())?;
            script
                .children
                .extend(targets.iter().flat_map(references).map(|child| (child, args.clone())));
        }
        Ok(script)
    }
}

impl<'a> Use<'_, 'a> {
    fn argument(&self, index: usize, evaluator: &mut Evaluator<'_, 'a>) -> Result<Values, Limit> {
        match self {
            Self::Call(arguments) if !arguments.iter().take(index + 1).any(Argument::is_spread) => {
                let argument = arguments.get(index).and_then(Argument::as_expression);
                argument.map_or(Ok(vec![Value::Nothing]), |argument| evaluator.values(argument))
            }
            Self::Iterated => Ok(vec![Value::Nothing]),
            _ => Ok(vec![Value::Unknown]),
        }
    }
}

/// Each use of the global `name`, or of a variable that holds it.
fn uses<'s, 'a>(name: &str, semantic: &'s Semantic<'a>) -> Vec<(usize, Use<'s, 'a>)> {
    let (nodes, mut pending) = (semantic.nodes(), uses_of_global(name, semantic));
    let (mut found, mut followed) = (Vec::new(), HashSet::new());
    while let Some(node) = pending.pop() {
        let span = nodes.kind(node).span();
        let used = match nodes.parent_kind(node) {
            AstKind::CallExpression(call) if call.callee.span() == span => {
                Use::Call(&call.arguments)
            }
            AstKind::CallExpression(call) => {
                let method = call
                    .callee
                    .as_member_expression()
                    .and_then(|member| member.static_property_name());
                if method.is_some_and(|method| ITERATORS.contains(&method)) {
                    Use::Iterated
                } else {
                    Use::Escaped
                }
            }
            AstKind::VariableDeclarator(declarator) => match &declarator.id {
                BindingPattern::BindingIdentifier(alias) => {
                    if followed.insert(alias.symbol_id()) {
                        let references = semantic.symbol_references(alias.symbol_id());
                        pending.extend(references.filter(|r| r.is_read()).map(|r| r.node_id()));
                    }
                    continue;
                }
                _ => Use::Escaped,
            },
            // `typeof agent`
            AstKind::UnaryExpression(_) => continue,
            _ => Use::Escaped,
        };
        found.push((span.start as usize, used));
    }
    found.sort_by_key(|(offset, _)| *offset);
    found
}

/// Each pin and agent type that these options may give.
fn spawns(options: &Value) -> Vec<(Pin, Option<String>)> {
    let Some(models) = options.field("model") else { return vec![(Pin::Hidden, None)] };
    let types = options.field("agentType").unwrap_or_else(|| vec![Value::Unknown]);
    let spawn = |model: &Value, agent_type: &Value| {
        let pin = match model {
            Value::Text(name) => Pin::named(Some(name)),
            Value::Nothing | Value::Flag(false) => Pin::Absent,
            _ => Pin::Computed,
        };
        match (pin, agent_type) {
            (pin, Value::Text(name)) if !name.is_empty() => (pin, Some(name.to_string())),
            // The definition would decide, and it is not known which.
            (Pin::Absent, Value::Unknown) => (Pin::Hidden, None),
            (pin, _) => (pin, None),
        }
    };
    models
        .iter()
        .flat_map(|model| types.iter().map(|agent_type| spawn(model, agent_type)))
        .collect()
}

fn references(target: &Value) -> Vec<Reference> {
    let texts = |key, reference: fn(String) -> Reference| -> Vec<Reference> {
        let values = target.field(key).unwrap_or_else(|| vec![Value::Unknown]).into_iter();
        let named = values.filter(|value| *value != Value::Nothing);
        named
            .map(|value| {
                if let Value::Text(text) = value {
                    reference(text.to_string())
                } else {
                    Reference::Computed
                }
            })
            .collect()
    };
    match target {
        Value::Text(name) => vec![Reference::Name(name.to_string())],
        _ => Some(texts("scriptPath", Reference::Path))
            .filter(|paths| !paths.is_empty())
            .unwrap_or_else(|| texts("name", Reference::Name)),
    }
}

fn meta_name<'a>(
    semantic: &Semantic<'a>,
    evaluator: &mut Evaluator<'_, 'a>,
) -> Result<Option<String>, Limit> {
    let meta = semantic
        .scoping()
        .get_root_binding("meta".into())
        .map(|meta| semantic.symbol_declaration(meta).kind());
    let Some(AstKind::VariableDeclarator(declarator)) = meta else { return Ok(None) };
    let Some(init) = &declarator.init else { return Ok(None) };
    Ok(match evaluator.values(init)?.first().and_then(|meta| meta.field("name")).as_deref() {
        Some([Value::Text(name)]) => Some(name.to_string()),
        _ => None,
    })
}
