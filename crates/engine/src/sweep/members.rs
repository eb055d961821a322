//! The points of a block, written out for whatever must take them one by one.

use std::slice;
use std::sync::Arc;

use hebbflow_api::Params;
use hebbflow_pipeline::Pipeline;

use crate::sweep::layout::kind_key;
use crate::sweep::point::Point;

/// The points that one stands for: itself, or those of its block, with the keys that they would have without it.
pub fn members<'a>(point: &'a Arc<Point>, pipeline: &Pipeline) -> &'a [Arc<Point>] {
    let Some(head) = &point.head else { return slice::from_ref(point) };
    head.members.get_or_init(|| {
        let stage = &pipeline.stages[point.stage];
        let kind = kind_key(stage);
        let parents = point.parent.as_ref().map(|parent| members(parent, pipeline));
        let plain = Point { head: None, ..Point::clone(point) };
        let mut members = Vec::with_capacity(head.block.len);
        for index in 0..head.block.len {
            let mut member = plain.clone();
            let mut params = Params::clone(&point.params);
            head.block.move_description(index, &mut params);
            member.parent = parents.map(|parents| Arc::clone(&parents[index]));
            match &member.parent {
                Some(parent) => params.upstream = Some(Arc::clone(&parent.params)),
                None => {
                    head.block.move_records(index, [&mut member.axes, &mut member.shown, &mut params.own])
                }
            }
            member.params = Arc::new(params);
            members.push(Arc::new(member.keyed(kind, stage.kind.about.reads)));
        }
        members
    })
}
