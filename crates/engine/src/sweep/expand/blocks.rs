//! Which drafts become blocks: those of a long sweep in a stage without an input, and those that read such a block.

use std::sync::Arc;

use hebbflow_api::{Name, Reads, Record, Resolved, same_name};
use hebbflow_pipeline::{Problem, Setting};

use super::{CaseSteps, Expansion, Step};
use crate::sweep::block::{Block, Gathering, numbers_of};
use crate::sweep::members::members;
use crate::sweep::point::{Head, Point};

/// With more points than this, a key and a row of a pack for each would take most of a run.
const MOST_POINTS_APART: usize = 2048;
/// Points of several forms may take turns, as under a sweep of `layers`.
const MOST_OPEN_BLOCKS: usize = 32;

/// A block that is still taking points.
pub struct OpenBlock {
    /// Its head's place among the drafts.
    draft: usize,
    gathering: Gathering,
}

/// Whether its kind allows blocks, and it needs nothing that only a point of its own has.
fn fits_a_block(resolved: &Resolved) -> bool {
    resolved.allows_blocks
        && !resolved.uses_seed
        && resolved.coupled.is_none()
        && resolved.escalation.is_none()
        && resolved.by_sample.is_empty()
}

impl Expansion<'_> {
    /// Searches and cases drop points one by one.
    pub(super) fn may_have_blocks(&self, variants: &[CaseSteps]) -> bool {
        let is_searched = |step: &Step| matches!(step.variable.setting, Setting::Search(_));
        self.demand.is_empty()
            && !self.may_repeat_points()
            && !variants.iter().flat_map(|variant| &variant.steps).any(is_searched)
    }

    /// Whether a point of a stage without an input goes into a block, in a sweep of this `width`.
    pub(super) fn is_gathered(&self, resolved: &Resolved, width: usize) -> bool {
        self.has_blocks
            && width > MOST_POINTS_APART
            && self.stage.kind.about.reads == Reads::Nothing
            && fits_a_block(resolved)
    }

    /// Returns whether an open block has taken the point.
    pub(super) fn join_block(&mut self, axes: &Record, resolved: &Resolved) -> bool {
        let records = [axes, &resolved.shown, &resolved.hashed];
        let description = resolved.description();
        let place = self.open_blocks.iter_mut().position(|open| open.gathering.offer(records, description));
        place.inspect(|&place| self.close_block_if_full(place)).is_some()
    }

    /// With the last draft as its head. `axes` lack the case's label.
    pub(super) fn open_block(&mut self, axes: &Record) {
        if self.open_blocks.len() == MOST_OPEN_BLOCKS {
            self.close_block(0);
        }
        let draft = self.drafts.len() - 1;
        let Point { shown, params, .. } = &*self.drafts[draft].point;
        let gathering = Gathering::new([axes, shown, &params.own], params.model().ok());
        self.open_blocks.push(OpenBlock { draft, gathering });
        self.close_block_if_full(self.open_blocks.len() - 1);
    }

    fn close_block_if_full(&mut self, place: usize) {
        if self.open_blocks[place].gathering.is_full {
            self.close_block(place);
        }
    }

    fn close_block(&mut self, place: usize) {
        let OpenBlock { draft, gathering } = self.open_blocks.remove(place);
        let Some(block) = gathering.finish() else { return };
        let point = Arc::make_mut(&mut self.drafts[draft].point);
        point.head = Some(Head::of(Arc::new(block)));
        *point = std::mem::take(point).keyed(self.kind_key, Reads::Nothing);
    }

    pub(super) fn close_blocks(&mut self) {
        while !self.open_blocks.is_empty() {
            self.close_block(0);
        }
    }

    /// Resolves the head alone if that holds for its whole block, and else each of the block's points.
    pub(super) fn expand_block(
        &mut self,
        head: &Arc<Point>,
        block: &Block,
        variants: &[CaseSteps],
        width: usize,
    ) -> Result<(), Problem> {
        let reads_numbers =
            |step: &Step| step.is_inherited || step.variable.mentions().iter().any(|name| block.varies(name));
        let mut steps = variants.iter().flat_map(|variant| &variant.steps);
        if self.has_blocks && self.stage.filter.is_none() && !steps.any(reads_numbers) {
            let drafts = self.drafts.len();
            let cells = self.cells;
            self.expand_parent(&Some(Arc::clone(head)), variants, width)?;
            if self.drafts[drafts..].iter().all(|draft| draft.point.head.is_some()) {
                return Ok(());
            }
            self.drafts.truncate(drafts);
            self.cells = cells;
        }
        for member in members(head, self.pipeline) {
            self.expand_parent(&Some(Arc::clone(member)), variants, width)?;
        }
        Ok(())
    }
}

/// If two points' settings differ in just one value, makes the last like the next and returns that parameter.
pub fn catch_up(last: &mut Record, next: &Record) -> Option<Name> {
    let is_as_long = last.0.len() == next.0.len();
    let pairs = last.0.iter_mut().zip(&next.0);
    let mut unlike = pairs.filter(|(last, next)| !same_name(last.0, next.0) || last.1 != next.1);
    let (last, next) = unlike.next()?;
    last.1.assign(next.1.clone());
    (is_as_long && same_name(last.0, next.0) && unlike.next().is_none()).then_some(next.0)
}

/// Its parent's block, if what the kind made of that block's head holds for all its points.
pub fn inherited_block(parent: &Point, axes: &Record, resolved: &Resolved) -> Option<Arc<Block>> {
    let block = &parent.head.as_ref()?.block;
    let mut own = [axes, &resolved.shown, &resolved.hashed].into_iter().flat_map(|record| &record.0);
    let numbers = numbers_of(resolved.description());
    let holds = fits_a_block(resolved)
        && !own.any(|(name, _)| block.varies(name))
        && (numbers.is_empty() || numbers == numbers_of(parent.params.model().ok()));
    holds.then(|| Arc::clone(block))
}
