mod derivative;
mod evaluate;
mod formula;
mod reduce;
mod strata;

use hebbflow_api::{
    About, Cell, Cost, Expression, Invalid, Name, Output, Param, Params, Reads, Record, Resolver, Result,
    SAMPLE, STATUS, Shape, Stage, Type, Value, anyhow, code, intern,
};

use self::evaluate::Evaluator;
use self::formula::Level;

pub struct Derive;

impl Stage for Derive {
    fn about(&self) -> About {
        About {
            name: "derive",
            summary: "New columns from old, on each sample's row. With several inputs it joins them, and `a.x` is column x of stage a.",
            reads: Reads::Rows,
            makes: None,
            params: vec![
                Param::new("columns", Type::Map(Box::new(Type::Formula)), "each new column's expression, which may use the others; d(y, axis) is a derivative").required().fixed(),
                Param::new("over", Type::list_of(Type::Text), "axes to remove, `sample` too, through mean, std, sum, min, max, argmin(y, axis) and argmax(y, axis)").fixed(),
            ],
            columns: &[("(as named)", "with the errors that follow from its inputs' fluctuations")],
            code: code!(),
        }
    }

    fn shape(&self, fixed: &Record) -> Result<Shape, Invalid> {
        let formulas = fixed
            .get("columns")
            .map_or(&[][..], Value::fields)
            .iter()
            .filter_map(|(_, text)| Expression::parse(text.text()?).ok());
        let spans = formulas
            .flat_map(|formula| formula::derivative_axes(&formula))
            .map(|axis| ("columns", axis))
            .collect();
        let removes = over(fixed.get("over").map_or(&[], Value::items))
            .into_iter()
            .map(|axis| ("over", axis))
            .collect();
        Ok(Shape { removes, spans, per_sample: true, takes_many_groups: true, ..Default::default() })
    }

    fn resolve(&self, cell: &mut Resolver) -> Result<(), Invalid> {
        let (typed, over) = (cell.peek("columns"), over(cell.peek("over").items()));
        let names: Vec<_> = typed.fields().iter().map(|(name, _)| *name).collect();
        let invalid = |name: Name, message: String| Invalid::new("columns", format!("`{name}`: {message}"));
        let formulas = typed.fields().iter().map(|(name, text)| {
            let others: Vec<_> = names.iter().copied().filter(|other| other != name).collect();
            Ok((*name, cell.formula("columns", text.text().unwrap_or_default(), &others)?))
        });
        let formulas = formulas.collect::<Result<Vec<_>, Invalid>>()?;
        let mut hashed = Record::default();
        for &(name, ref formula) in &formulas {
            let is_plain = Expression::parse(name) == Ok(Expression::Name(name))
                && !name.starts_with('_')
                && !name.ends_with("_err");
            if !is_plain || [SAMPLE, STATUS, "count"].contains(&name) {
                return Err(invalid(
                    name,
                    "this name is reserved or cannot stand in an expression; use letters, digits and `_`"
                        .to_owned(),
                ));
            }
            let formula = formula::inlined(name, formula, &formulas, cell.input_columns.unwrap_or_default())
                .map_err(|message| invalid(name, message))?;
            formula::check(&formula, level(&over)).map_err(|message| invalid(name, message))?;
            for column in formula.names() {
                cell.read_column("columns", column).map_err(|fault| invalid(name, fault.message))?;
            }
            hashed.set(name, formula.to_string().as_str().into());
        }
        if names.is_empty() {
            return Err(Invalid::new(
                "columns",
                "name at least one column: columns = { binder = \"1 - m4_sigma / (3 * m2_sigma^2)\" }",
            ));
        }
        for axis in over.iter().filter(|&&axis| axis != SAMPLE) {
            cell.read_column("over", axis)?;
        }
        cell.set("_columns", hashed);
        cell.set("_over", over.iter().map(|&axis| axis.into()).collect::<Vec<Value>>());
        cell.outputs(names);
        cell.analyse();
        Ok(())
    }

    fn compute(&self, cell: &Cell) -> Result<Output> {
        let over = over(cell.params.items("_over"));
        let mut formulas = Vec::new();
        for (name, text) in cell.params.get("_columns").map_or(&[][..], Value::fields) {
            let formula =
                Expression::parse(text.text().unwrap_or_default()).map_err(|message| anyhow!(message))?;
            formulas.push((*name, formula));
        }
        Evaluator::new(cell.rows()?, &formulas, &over).output()
    }

    fn cost(&self, _: &Params) -> Cost {
        Cost { seconds: 2e-4, bytes: 0.0 }
    }
}

fn level(over: &[Name]) -> Level {
    if over.is_empty() { Level::Rows } else { Level::Parts }
}

/// Sorted, once each.
fn over(axes: &[Value]) -> Vec<Name> {
    axes.iter()
        .filter_map(Value::text)
        .map(intern)
        .collect::<std::collections::BTreeSet<_>>()
        .into_iter()
        .collect()
}
