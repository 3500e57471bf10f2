//! What an expression may be, as far as literals, consts, spreads, ternaries and `args` show.

use super::value::{Object, Value, Values};
use crate::limit::Limit;
use oxc_ast::AstKind;
use oxc_ast::ast::{
    BindingPattern, ChainElement, ConditionalExpression, Expression, IdentifierReference,
    LogicalExpression, LogicalOperator, MemberExpression, ObjectExpression, ObjectPropertyKind,
    PropertyKey,
};
use oxc_semantic::{NodeId, Semantic, SymbolId};
use oxc_span::GetSpan;
use std::collections::HashMap;

/// Ternaries and spreads multiply, so the work on one script is counted.
const MOST_STEPS: usize = 2_000_000;

pub(super) struct Evaluator<'s, 'a> {
    semantic: &'s Semantic<'a>,
    args: Values,
    known: HashMap<SymbolId, Values>,
    steps: usize,
}

type Outcome = Result<Values, Limit>;

fn unknown() -> Values {
    vec![Value::Unknown]
}

impl<'s, 'a> Evaluator<'s, 'a> {
    pub fn new(semantic: &'s Semantic<'a>, args: Values) -> Self {
        Self { semantic, args, known: HashMap::new(), steps: 0 }
    }

    pub fn values(&mut self, expression: &Expression<'a>) -> Outcome {
        let mut values = match expression {
            Expression::StringLiteral(text) => vec![Value::Text(text.value.as_str().into())],
            Expression::TemplateLiteral(template) => {
                vec![
                    template
                        .single_quasi()
                        .map_or(Value::Unknown, |text| Value::Text(text.as_str().into())),
                ]
            }
            Expression::BooleanLiteral(flag) => vec![Value::Flag(flag.value)],
            Expression::Identifier(name) => self.variable(name)?,
            Expression::ObjectExpression(object) => self.object(object)?,
            Expression::ConditionalExpression(choice) => self.either(choice)?,
            Expression::LogicalExpression(logic) => self.logic(logic)?,
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(_) => unknown(),
                element => self.member(element.as_member_expression())?,
            },
            Expression::CallExpression(call)
                if call.callee.is_specific_member_access("Object", "freeze") =>
            {
                match call.arguments.first().and_then(|argument| argument.as_expression()) {
                    Some(frozen) => self.values(frozen)?,
                    None => unknown(),
                }
            }
            _ if expression.is_null() || expression.is_void() => vec![Value::Nothing],
            _ => self.member(expression.as_member_expression())?,
        };
        self.spend(values.len())?;
        values.dedup();
        Ok(values)
    }

    pub fn spend(&mut self, steps: usize) -> Result<(), Limit> {
        self.steps += steps;
        if self.steps > MOST_STEPS { Err(Limit::Effort) } else { Ok(()) }
    }

    fn variable(&mut self, name: &IdentifierReference) -> Outcome {
        let Some(symbol) = self.semantic.scoping().get_reference(name.reference_id()).symbol_id()
        else {
            return Ok(match name.name.as_str() {
                "undefined" => vec![Value::Nothing],
                "args" => self.args.clone(),
                _ => unknown(),
            });
        };
        if let Some(values) = self.known.get(&symbol) {
            return Ok(values.clone());
        }
        // A variable that is defined by itself meets this entry.
        self.known.insert(symbol, unknown());
        let declared = self.declared(symbol)?;
        let values = self.with_later_fields(symbol, declared)?;
        self.known.insert(symbol, values.clone());
        Ok(values)
    }

    /// The initial value of a variable that is never assigned again.
    fn declared(&mut self, symbol: SymbolId) -> Outcome {
        let AstKind::VariableDeclarator(declarator) =
            self.semantic.symbol_declaration(symbol).kind()
        else {
            return Ok(unknown());
        };
        let Some(init) =
            declarator.init.as_ref().filter(|_| !self.semantic.scoping().symbol_is_mutated(symbol))
        else {
            return Ok(unknown());
        };
        let values = self.values(init)?;
        Ok(self.bound(&declarator.id, symbol, values)?.unwrap_or_else(unknown))
    }

    /// What `symbol` gets when `pattern` takes `values` apart.
    fn bound(
        &mut self,
        pattern: &BindingPattern<'a>,
        symbol: SymbolId,
        values: Values,
    ) -> Result<Option<Values>, Limit> {
        self.spend(1)?;
        match pattern {
            BindingPattern::BindingIdentifier(name) => {
                Ok((name.symbol_id() == symbol).then_some(values))
            }
            BindingPattern::AssignmentPattern(default) => {
                let values = self.fallback(values, is_nothing, &default.right)?;
                self.bound(&default.left, symbol, values)
            }
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    let key = self.key(&property.key)?;
                    let fields = self.fields(&values, key.as_deref())?;
                    if let Some(found) = self.bound(&property.value, symbol, fields)? {
                        return Ok(Some(found));
                    }
                }
                Ok(None)
            }
            BindingPattern::ArrayPattern(_) => Ok(None),
        }
    }

    /// Applies each `name.key = value` in the script, and gives up on `Object.assign(name, …)`.
    fn with_later_fields(&mut self, symbol: SymbolId, mut values: Values) -> Outcome {
        let (semantic, mut later) = (self.semantic, Object::default());
        for reference in semantic.symbol_references(symbol) {
            self.later_field(reference.node_id(), &mut later)?;
        }
        let later = Value::from(later);
        for value in &mut values {
            if let Value::Object(object) = value {
                self.spend(object.weight() + later.weight())?;
                std::sync::Arc::make_mut(object).spread(&later);
            }
        }
        Ok(values)
    }

    fn later_field(&mut self, used_at: NodeId, later: &mut Object) -> Result<(), Limit> {
        let nodes = self.semantic.nodes();
        let (used, parent) = (nodes.kind(used_at).span(), nodes.parent_node(used_at));
        match (parent.kind(), nodes.parent_kind(parent.id())) {
            (AstKind::CallExpression(call), _)
                if call.callee.is_specific_member_access("Object", "assign")
                    && call.arguments.first().is_some_and(|target| target.span() == used) =>
            {
                later.leave_open();
            }
            (kind, AstKind::AssignmentExpression(assignment))
                if assignment.left.span() == kind.span() =>
            {
                let member = assignment
                    .left
                    .as_member_expression()
                    .filter(|member| member.object().span() == used);
                match member.map(MemberExpression::static_property_name) {
                    Some(Some(key)) if assignment.operator.is_assign() => {
                        later.set(key, self.values(&assignment.right)?)
                    }
                    Some(_) => later.leave_open(),
                    None => {}
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// One object for each way that its spreads may turn out.
    fn object(&mut self, literal: &ObjectExpression<'a>) -> Outcome {
        let mut objects = vec![Object::default()];
        for property in &literal.properties {
            match property {
                ObjectPropertyKind::ObjectProperty(property) => {
                    let (key, values) = (self.key(&property.key)?, self.values(&property.value)?);
                    self.spend(objects.len() * values.len())?;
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
                        self.spend(object.weight() + source.weight())?;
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

    /// Both branches count. Only in a guard such as `x ? x : y` is a branch known to be dead,
    /// and it then still counts for the models that it names.
    fn either(&mut self, choice: &ConditionalExpression<'a>) -> Outcome {
        let test = self.values(&choice.test)?;
        let mut values = Vec::new();
        for (branch, taken_if) in [(&choice.consequent, true), (&choice.alternate, false)] {
            let is_dead = test.iter().all(|value| value.truth() == Some(!taken_if));
            values.extend(
                self.values(branch)?.into_iter().filter(|value| !is_dead || names_a_model(value)),
            );
        }
        Ok(values)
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
    fn fallback(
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

    fn fields(&mut self, objects: &[Value], key: Option<&str>) -> Outcome {
        let mut values = Vec::new();
        for object in objects {
            // A string has properties of its own, such as `length`.
            let field =
                key.filter(|_| !matches!(object, Value::Text(_))).and_then(|key| object.field(key));
            let field = field.unwrap_or_else(unknown);
            self.spend(field.len())?;
            values.extend(field);
        }
        Ok(values)
    }

    fn key(&mut self, key: &PropertyKey<'a>) -> Result<Option<String>, Limit> {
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

fn is_nothing(value: &Value) -> Option<bool> {
    (*value != Value::Unknown).then_some(*value == Value::Nothing)
}

fn names_a_model(value: &Value) -> bool {
    let is_text = |value: &Value| matches!(value, Value::Text(text) if !text.is_empty());
    is_text(value) || value.field("model").is_some_and(|models| models.iter().any(is_text))
}
