//! What an expression may be, as far as literals, consts, spreads, ternaries and `args` show.

use super::value::{Object, Value, Values};
use crate::host::limit::{Effort, Limit};
use oxc_ast::ast::{
    BinaryExpression, ChainElement, ConditionalExpression, Expression, LogicalExpression,
    LogicalOperator, MemberExpression, ObjectExpression, ObjectPropertyKind, PropertyKey,
    UnaryOperator,
};
use oxc_semantic::{Semantic, SymbolId};
use std::collections::HashMap;

pub(super) struct Evaluator<'s, 'a> {
    pub semantic: &'s Semantic<'a>,
    pub args: Values,
    /// What each variable may be. The global `args` has no symbol.
    pub known: HashMap<Option<SymbolId>, Values>,
    /// Ternaries and spreads multiply, so the work on one script is counted.
    pub effort: Effort,
}

pub(super) type Outcome = Result<Values, Limit>;

pub(super) fn unknown() -> Values {
    vec![Value::Unknown]
}

impl<'s, 'a> Evaluator<'s, 'a> {
    pub fn new(semantic: &'s Semantic<'a>, args: Values) -> Self {
        Self { semantic, args, known: HashMap::new(), effort: Effort::default() }
    }

    pub fn values(&mut self, expression: &Expression<'a>) -> Outcome {
        let mut values = match expression {
            Expression::StringLiteral(text) => vec![Value::Text(text.value.as_str().into())],
            Expression::TemplateLiteral(template) if let Some(text) = template.single_quasi() => {
                vec![Value::Text(text.as_str().into())]
            }
            Expression::BooleanLiteral(flag) => vec![Value::Flag(flag.value)],
            Expression::Identifier(name) => self.variable(name)?,
            Expression::ObjectExpression(object) => self.object(object)?,
            Expression::ConditionalExpression(choice) => self.either(choice)?,
            Expression::LogicalExpression(logic) => self.logic(logic)?,
            Expression::UnaryExpression(unary) => {
                let apply = |value: &Value| match unary.operator {
                    UnaryOperator::LogicalNot => {
                        value.truth().map_or(Value::Unknown, |truth| Value::Flag(!truth))
                    }
                    UnaryOperator::Typeof => value.type_name(),
                    UnaryOperator::Void => Value::Nothing,
                    _ => Value::Unknown,
                };
                self.values(&unary.argument)?.iter().map(apply).collect()
            }
            Expression::BinaryExpression(binary) if binary.operator.is_equality() => {
                vec![self.equality(binary)?]
            }
            Expression::NullLiteral(_) => vec![Value::Nothing],
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(_) => unknown(),
                element => self.member(element.as_member_expression())?,
            },
            Expression::CallExpression(call)
                if call.callee.is_specific_member_access("Object", "freeze") =>
            {
                let frozen = call.arguments.first().and_then(|argument| argument.as_expression());
                frozen.map_or(Ok(unknown()), |frozen| self.values(frozen))?
            }
            _ => self.member(expression.as_member_expression())?,
        };
        self.effort.spend(values.len())?;
        values.dedup();
        Ok(values)
    }

    /// One object for each way that its spreads may turn out.
    fn object(&mut self, literal: &ObjectExpression<'a>) -> Outcome {
        let mut objects = vec![Object::default()];
        for property in &literal.properties {
            match property {
                ObjectPropertyKind::ObjectProperty(property) => {
                    let (key, values) = (self.key(&property.key)?, self.values(&property.value)?);
                    self.effort.spend(objects.len() * values.len())?;
                    for object in &mut objects {
                        match &key {
                            Some(key) => object.set(key, values.clone()),
                            None => object.leave_open(),
                        }
                    }
                }
                ObjectPropertyKind::SpreadProperty(spread) => {
                    let (sources, mut grown) = (self.values(&spread.argument)?, Vec::new());
                    for (object, source) in
                        objects.iter().flat_map(|object| sources.iter().map(move |s| (object, s)))
                    {
                        self.effort.spend(object.weight() + source.weight())?;
                        let mut object = object.clone();
                        object.spread(source);
                        grown.push(object);
                    }
                    objects = grown;
                }
            }
        }
        Ok(objects.into_iter().map(Value::from).collect())
    }

    fn equality(&mut self, binary: &BinaryExpression<'a>) -> Result<Value, Limit> {
        let (left, right) = (self.values(&binary.left)?, self.values(&binary.right)?);
        Ok(match (left.as_slice(), right.as_slice()) {
            ([Value::Unknown], _)
            | (_, [Value::Unknown])
            | ([Value::Object(_)], [Value::Object(_)]) => Value::Unknown,
            ([left], [right]) => {
                Value::Flag((left == right) != binary.operator.as_str().starts_with('!'))
            }
            _ => Value::Unknown,
        })
    }

    /// Both branches count. One that is known to be dead still counts for the models that it names.
    fn either(&mut self, choice: &ConditionalExpression<'a>) -> Outcome {
        let test = self.values(&choice.test)?;
        let mut values = Vec::new();
        for (branch, taken_if) in [(&choice.consequent, true), (&choice.alternate, false)] {
            let is_dead = test.iter().all(|value| value.truth() == Some(!taken_if));
            // In `isValid(x) ? x : y`, the test is there to keep a missing `x` out.
            let is_guarded = test.iter().any(|value| value.truth().is_none())
                && !branch.is_null_or_undefined()
                && !branch.is_void()
                && !matches!(branch, Expression::ConditionalExpression(_));
            let counts = |value: &Value| {
                if is_dead {
                    names_a_model(value)
                } else {
                    !(is_guarded && *value == Value::Nothing)
                }
            };
            values.extend(self.values(branch)?.into_iter().filter(counts));
        }
        Ok(if values.is_empty() { unknown() } else { values })
    }

    fn logic(&mut self, logic: &LogicalExpression<'a>) -> Outcome {
        let left = self.values(&logic.left)?;
        match logic.operator {
            LogicalOperator::Coalesce => self.fallback(left, is_nothing, &logic.right),
            LogicalOperator::Or => {
                self.fallback(left, |value| value.truth().map(|truth| !truth), &logic.right)
            }
            LogicalOperator::And => {
                // Where `a && b` gives `a`, that is false, whatever else is unknown about it.
                let known = |value| {
                    if value == Value::Unknown {
                        vec![Value::Flag(false), Value::Flag(true)]
                    } else {
                        vec![value]
                    }
                };
                self.fallback(
                    left.into_iter().flat_map(known).collect(),
                    Value::truth,
                    &logic.right,
                )
            }
        }
    }

    /// `values`, with `other` in place of each that gives way, and beside each that may.
    pub fn fallback(
        &mut self,
        mut values: Values,
        gives_way: impl Fn(&Value) -> Option<bool>,
        other: &Expression<'a>,
    ) -> Outcome {
        let reaches_other = values.iter().any(|value| gives_way(value) != Some(false));
        values.retain(|value| gives_way(value) != Some(true));
        if reaches_other {
            values.extend(self.values(other)?);
        }
        Ok(values)
    }

    fn member(&mut self, member: Option<&MemberExpression<'a>>) -> Outcome {
        let Some(member) = member else { return Ok(unknown()) };
        let key = match member {
            MemberExpression::ComputedMemberExpression(computed) => {
                self.text(&computed.expression)?
            }
            _ => member.static_property_name().map(str::to_owned),
        };
        let objects = self.values(member.object())?;
        self.fields(&objects, key.as_deref())
    }

    pub fn fields(&mut self, objects: &[Value], key: Option<&str>) -> Outcome {
        let mut values = Vec::new();
        for object in objects {
            // A string has properties of its own, such as `length`.
            let field =
                key.filter(|_| !matches!(object, Value::Text(_))).and_then(|key| object.field(key));
            let field = field.unwrap_or_else(unknown);
            self.effort.spend(field.len())?;
            values.extend(field);
        }
        Ok(values)
    }

    pub fn key(&mut self, key: &PropertyKey<'a>) -> Result<Option<String>, Limit> {
        match (key.static_name(), key.as_expression()) {
            (None, Some(computed)) => self.text(computed),
            (name, _) => Ok(name.map(Into::into)),
        }
    }

    fn text(&mut self, expression: &Expression<'a>) -> Result<Option<String>, Limit> {
        Ok(match self.values(expression)?.as_slice() {
            [Value::Text(text)] => Some(text.to_string()),
            _ => None,
        })
    }
}

pub(super) fn is_nothing(value: &Value) -> Option<bool> {
    (*value != Value::Unknown).then_some(*value == Value::Nothing)
}

fn names_a_model(value: &Value) -> bool {
    let is_text = |value: &Value| matches!(value, Value::Text(text) if !text.is_empty());
    is_text(value) || value.field("model").is_some_and(|models| models.iter().any(is_text))
}
