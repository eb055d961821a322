//! The cell of a block, which has a row for each of the block's points.

use anyhow::{Result, ensure};
use hebbflow_api::{Cell, ColumnBuilder, Output, Role, STATUS, same_name};
use hebbflow_pipeline::StageSpec;

use crate::check::outline::has_table;
use crate::sweep::block::Block;

/// `head` is the cell of the block's first point.
pub fn compute(stage: &StageSpec, head: &Cell, block: &Block) -> Result<Output> {
    if !has_table(stage) {
        return Ok(Output::default());
    }
    let mut params = head.params.clone();
    let mut columns = Vec::<ColumnBuilder>::new();
    for row in 0..block.len {
        block.move_params(row, &mut params);
        // Looked at where it lies, since moving what was only just written stalls the processor.
        let outcome = stage.kind.stage.compute(&Cell { params: &params, ..*head });
        let Ok(output) = &outcome else { return outcome };
        ensure!(
            output.rows() == 1 && output.columns.is_empty(),
            "the kind has a bug: it allows blocks, and gives several rows"
        );
        for entry in output.entries.iter().filter(|entry| !entry.is_empty_status()) {
            let place =
                columns.iter().position(|column| same_name(column.name, entry.name)).unwrap_or_else(|| {
                    let role = if entry.name == STATUS { Role::Status } else { Role::Output };
                    columns.push(ColumnBuilder::with_room(entry.name, role, block.len));
                    columns.len() - 1
                });
            if !columns[place].has_row(row) {
                columns[place].fill_to(row);
                columns[place].push(&entry.value, &entry.error);
            }
        }
    }
    columns.iter_mut().for_each(|column| column.fill_to(block.len));
    Ok(Output { columns: columns.into_iter().map(ColumnBuilder::finish).collect(), ..Default::default() })
}
