//! Data tables whose header row names the columns.

use super::Misstep;
use super::arguments::{Argument, Arguments, Word};
use crate::source::unknown;

/// A value that one row of a table gives.
pub(super) trait FromRow: Clone + Send + Sync + 'static {
    const COLUMNS: &[&str];

    fn from_row(row: &Row) -> Result<Self, String>;
}

pub(super) struct Row<'a> {
    header: &'a [String],
    cells: &'a [String],
}

impl Row<'_> {
    /// A cell's value, unless it is empty or its column is absent.
    pub fn get<T: Word>(&self, column: &str) -> Result<Option<T>, String> {
        let cell = self
            .header
            .iter()
            .zip(self.cells)
            .find(|(name, cell)| *name == column && !cell.is_empty());
        cell.map(|(_, cell)| {
            T::parse(cell).map_err(|problem| format!("in column `{column}`, {problem}"))
        })
        .transpose()
    }

    pub fn require<T: Word>(&self, column: &str) -> Result<T, String> {
        self.get(column)?.ok_or_else(|| format!("this row needs a value in column `{column}`"))
    }
}

#[derive(Clone)]
pub(super) struct Table<T>(pub Vec<T>);

impl<T: FromRow> Argument for Table<T> {
    fn take(arguments: &mut Arguments) -> Result<Self, Misstep> {
        let Some((header, rows @ [_, ..])) = arguments.table.take().and_then(<[_]>::split_first)
        else {
            return Err(format!(
                "this step needs a table with a header and rows; its columns are: {}",
                T::COLUMNS.join(", ")
            )
            .into());
        };
        let at = |row, message| Misstep { row: Some(row), message };
        for (index, column) in header.iter().enumerate() {
            if !T::COLUMNS.contains(&column.as_str()) {
                return Err(at(0, unknown("column", column, T::COLUMNS)));
            }
            if header[..index].contains(column) {
                return Err(at(0, format!("the column `{column}` appears twice")));
            }
        }
        let rows = rows.iter().zip(1..).map(|(cells, row)| {
            T::from_row(&Row { header, cells }).map_err(|message| at(row, message))
        });
        rows.collect::<Result<_, _>>().map(Self)
    }
}
