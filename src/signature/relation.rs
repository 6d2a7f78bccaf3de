//! How a planned value and an actual one relate, when they are nearly the same.

use serde_json::Value as Json;

use crate::terraform::cty::Value;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Relation {
    Case,
    WhiteSpace,
    EqualJson,
    /// The same items of a list inside a string, in another order.
    Order,
    FloatPrecision,
    TurnedOn,
    TurnedOff,
    Grew,
    Shrank,
}

impl Relation {
    pub fn between(planned: Option<&Value>, actual: Option<&Value>) -> Option<Self> {
        match (planned?, actual?) {
            (Value::Bool(false), Value::Bool(true)) => Some(Self::TurnedOn),
            (Value::Bool(true), Value::Bool(false)) => Some(Self::TurnedOff),
            (Value::Count(a), Value::Count(b)) => Some(if a < b { Self::Grew } else { Self::Shrank }),
            (Value::Number(a), Value::Number(b)) => {
                let is_fraction = a.fract() != 0.0 || b.fract() != 0.0;
                (is_fraction && (a - b).abs() <= a.abs() * 1e-6).then_some(Self::FloatPrecision)
            }
            (Value::String(a), Value::String(b)) if !a.is_empty() && !b.is_empty() && a != b => {
                Self::between_strings(a, b)
            }
            _ => None,
        }
    }

    fn between_strings(a: &str, b: &str) -> Option<Self> {
        fn items(text: &str) -> Vec<&str> {
            let mut items: Vec<_> = text
                .split([',', ';', ' ', '\n', '[', ']', '{', '}'])
                .filter(|item| !item.is_empty())
                .collect();
            items.sort_unstable();
            items
        }
        let json = |text: &str| {
            text.trim_start().starts_with(['{', '[']).then(|| serde_json::from_str::<Json>(text).ok())?
        };
        let solid = |text| str::chars(text).filter(|c| !c.is_whitespace());
        if a.eq_ignore_ascii_case(b) {
            Some(Self::Case)
        } else if json(a).is_some_and(|a| Some(a) == json(b)) {
            Some(Self::EqualJson)
        } else if solid(a).eq(solid(b)) {
            Some(Self::WhiteSpace)
        } else {
            (items(a) == items(b)).then_some(Self::Order)
        }
    }

    /// Whether the two mean the same.
    pub fn is_respelling(self) -> bool {
        self.example().is_some()
    }

    /// Two neutral values that relate in this way, where the real ones must not be shown.
    pub(super) fn example(self) -> Option<[Value; 2]> {
        let strings = |pair: [&str; 2]| Some(pair.map(|text| Value::String(text.into())));
        match self {
            Self::Case => strings(["value", "VALUE"]),
            Self::WhiteSpace => strings(["value", "value\n"]),
            Self::EqualJson => strings([r#"{"a":1,"b":2}"#, r#"{"b":2,"a":1}"#]),
            Self::Order => strings(["a,b", "b,a"]),
            Self::FloatPrecision => Some([0.1, f64::from(0.1_f32)].map(Value::Number)),
            Self::TurnedOn | Self::TurnedOff | Self::Grew | Self::Shrank => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_example_has_its_relation() {
        use Relation::*;
        for relation in [Case, WhiteSpace, EqualJson, Order, FloatPrecision] {
            let [a, b] = relation.example().unwrap();
            assert_eq!(Relation::between(Some(&a), Some(&b)), Some(relation));
        }
    }

    #[test]
    fn neighbouring_integers_are_not_rounding() {
        assert_eq!(Relation::between(Some(&Value::Number(1.7e9)), Some(&Value::Number(1.7e9 + 1.0))), None);
    }
}
