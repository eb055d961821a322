//! Rows that agree in some columns.

use rustc_hash::FxHashMap;

use super::Values;

/// Some rows, sorted into classes. Classes are numbered in the order of their first rows.
#[derive(Clone, Debug)]
pub struct Classes {
    /// For each of the rows, in their order.
    pub of: Vec<usize>,
    pub count: usize,
}

impl Classes {
    pub fn new<'a>(columns: impl IntoIterator<Item = &'a Values>, rows: &[usize]) -> Classes {
        let all = Classes { of: vec![0; rows.len()], count: usize::from(!rows.is_empty()) };
        columns.into_iter().fold(all, |classes, values| classes.split_by(values, rows))
    }

    /// Splits each class by the values of one more column.
    pub fn split_by(mut self, values: &Values, rows: &[usize]) -> Classes {
        if matches!(values, Values::Constant { .. }) || self.count == rows.len() {
            return self;
        }
        let pair = |place: usize| (self.of[place], values.key(rows[place]));
        // In a sorted table a class is one run of rows, and need not be looked up.
        let is_sorted = (0..rows.len()).map(pair).is_sorted();
        let mut numbers = FxHashMap::default();
        let mut last = None;
        let mut class = 0;
        self.count = 0;
        for (own, &row) in self.of.iter_mut().zip(rows) {
            let key = values.key(row);
            if last.replace((*own, key)) != Some((*own, key)) {
                class = if is_sorted {
                    self.count
                } else {
                    *numbers.entry((*own, key ^ key >> 32)).or_insert(self.count)
                };
                self.count = self.count.max(class + 1);
            }
            *own = class;
        }
        self
    }

    /// The places of the rows, class after class.
    pub fn lists(&self) -> Lists {
        let mut ends = vec![0; self.count];
        self.of.iter().for_each(|&class| ends[class] += 1);
        let mut total = 0;
        for end in &mut ends {
            total += std::mem::replace(end, total);
        }
        let mut items = vec![0; self.of.len()];
        for (place, &class) in self.of.iter().enumerate() {
            items[ends[class]] = place;
            ends[class] += 1;
        }
        Lists { items, ends }
    }
}

/// Lists of numbers, one after the other.
#[derive(Clone, Debug, Default)]
pub struct Lists {
    items: Vec<usize>,
    ends: Vec<usize>,
}

impl Lists {
    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    pub fn get(&self, list: usize) -> &[usize] {
        &self.items[list.checked_sub(1).map_or(0, |before| self.ends[before])..self.ends[list]]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &[usize]> + Clone {
        (0..self.len()).map(|list| self.get(list))
    }
}

/// How two rows compare in some columns, of which the first decides first.
pub fn compare_rows(columns: &[&Values], a: usize, b: usize) -> std::cmp::Ordering {
    let orders = columns.iter().map(|values| values.key(a).cmp(&values.key(b)));
    orders.into_iter().find(|order| order.is_ne()).unwrap_or(std::cmp::Ordering::Equal)
}
