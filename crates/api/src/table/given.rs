//! Gathers one of the columns that cells give.

use std::sync::Arc;

use super::brief::{BriefRows, Origins};
use super::{Column, ColumnBuilder, Error, Errors, Role};
use crate::{Name, PlainNumber, Value};

/// A [`ColumnBuilder`] that also takes plain numbers, whose draws are not named yet.
pub struct GivenColumn {
    column: ColumnBuilder,
    /// It takes the errors instead, from the first plain number on that the others cannot stand for.
    brief: Option<BriefRows>,
    room: usize,
}

impl GivenColumn {
    /// It will have at least so many rows.
    pub fn new(name: Name, role: Role, rows: usize) -> GivenColumn {
        GivenColumn { column: ColumnBuilder::with_room(name, role, rows), brief: None, room: rows }
    }

    #[inline]
    pub fn name(&self) -> Name {
        self.column.name
    }

    pub fn role(&mut self) -> &mut Role {
        &mut self.column.role
    }

    /// Whether this row has been given its value, or been filled.
    #[inline]
    pub fn has_row(&self, row: usize) -> bool {
        self.column.has_row(row)
    }

    /// Adds nulls until it has this many rows.
    #[inline]
    pub fn fill_to(&mut self, rows: usize) {
        if self.column.values.len() < rows {
            self.column.fill_to(rows);
            self.brief.iter_mut().for_each(|brief| brief.fill_to(rows));
        }
    }

    #[inline]
    pub fn repeat(&mut self, value: &Value, error: &Error, count: usize) {
        let Some(brief) = &mut self.brief else { return self.column.repeat(value, error, count) };
        self.column.values.repeat(value, count);
        brief.repeat(error, count);
    }

    pub fn extend(&mut self, more: &Column) {
        let Some(brief) = &mut self.brief else { return self.column.extend(more) };
        self.column.values.extend(&more.values);
        brief.extend(&more.errors, more.len());
    }

    /// A row for each. Returns whether their cells' origins may be needed.
    #[inline]
    pub fn extend_plainly(&mut self, numbers: impl ExactSizeIterator<Item = PlainNumber> + Clone) -> bool {
        let ColumnBuilder { values, errors, .. } = &mut self.column;
        let uncertainties = numbers.clone().map(PlainNumber::uncertainty);
        let taken = if self.brief.is_none() { errors.extend_alike(uncertainties.clone()) } else { 0 };
        let is_brief = taken < numbers.len();
        if is_brief {
            let brief = self.brief.get_or_insert_with(|| {
                let mut brief = BriefRows::with_room(self.room);
                brief.extend(&std::mem::take(errors).finish(), values.len() + taken);
                brief
            });
            brief.extend_briefly(uncertainties.skip(taken));
        }
        values.extend_numbers(numbers.map(PlainNumber::value));
        is_brief
    }

    pub fn finish(self, origins: &Origins) -> Column {
        let mut column = self.column.finish();
        if let Some(brief) = self.brief {
            column.errors =
                Errors::Brief(Arc::new(brief.finish(column.name, column.values.clone(), origins.clone())));
        }
        column
    }
}
