//! Finding a frame that is far down its segment. Walking there from the top each time would make a walk
//! along the senders of a deep stack quadratic.

use simoun_image::Oop;

use super::Stack;
use super::frames::Frame;
use super::segments::SegmentId;
use super::words::Word;

/// A frame that is no further than this from the top is simply walked to.
pub const SHORT_WALK_BYTES: usize = 256;
/// What a segment is cut into once the image has walked far down it this much.
const PIECE_BYTES: usize = 1 << 10;
const TOLERATED_WALK_BYTES: usize = 1 << 20;

/// It lasts until a segment is opened or activated, or objects move.
pub type Epoch = (u64, u64);

/// Where the last long walk ended. That frame is still there if a frame above it has kept its place and
/// its context, as long as no frame has changed segment and no context has moved.
#[derive(Clone, Copy)]
pub struct Bookmark {
    above: (Word, Oop),
    reached: Frame,
    epoch: Epoch,
}

impl Stack<'_> {
    #[inline]
    pub(super) fn epoch(&self) -> Epoch {
        (self.segments.uses, self.heap.statistics.scavenges)
    }

    /// The first frame from `top` down that is not above `fp`.
    #[inline(never)]
    pub(super) fn walk_far(&mut self, top: Frame, fp: Word) -> Option<Frame> {
        let epoch = self.epoch();
        let married = top.and_callers().find(|frame| frame.fp >= fp || frame.context().is_some())?;
        let above = married.context().filter(|_| married.fp < fp).map(|context| (married.fp, context));
        let start = (self.segments.bookmark)
            .filter(|mark| mark.epoch == epoch && Some(mark.above) == above && mark.reached.fp <= fp)
            .map_or(married, |mark| mark.reached);
        let walked = (married.fp.0 - top.fp.0) + fp.0.saturating_sub(start.fp.0);
        if walked > 2 * PIECE_BYTES {
            self.note_long_walk(self.segments.of(top), walked);
        }
        let reached = start.and_callers().find(|frame| frame.fp >= fp)?;
        self.segments.bookmark = above.map(|above| Bookmark { above, reached, epoch });
        Some(reached)
    }

    /// A segment that keeps being walked in spite of the bookmark is cut up, at the next check.
    #[cold]
    fn note_long_walk(&mut self, id: SegmentId, bytes: usize) {
        self.segments[id].walked_bytes += bytes;
        if self.segments[id].walked_bytes > TOLERATED_WALK_BYTES {
            self.segments.too_long = Some(id);
            self.heap.trip();
        }
    }

    pub fn cut_up_long_segment(&mut self) {
        let Some(id) = self.segments.too_long.take().filter(|&id| self.segments.is_in_use(id)) else {
            return;
        };
        self.segments[id].walked_bytes = 0;
        while self.split_off(id, PIECE_BYTES) {}
    }
}
