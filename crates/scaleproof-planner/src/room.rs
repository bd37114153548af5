//! Skipping the nodes of a list that are too full for a pod, without looking at each.

use scaleproof_fit::Resources;

/// A common ratio. Any would be right; a realistic one skips the most.
const BYTES_PER_MILLICORE: i64 = 4 << 20;

/// An amount of cpu, one of memory, and the scarcer of the two. Without the third, nodes that have
/// only cpu left and nodes that have only memory left would together seem to have both.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Room([i64; 3]);

/// For each place in a list, no less than the room that its node has. A tree keeps the largest of
/// each range.
#[derive(Clone, Default)]
pub(crate) struct RoomTree(Vec<Room>);

impl Room {
    pub(crate) const NONE: Self = Self([-1; 3]);
    pub(crate) const UNKNOWN: Self = Self([i64::MAX; 3]);

    fn new(cpu_milli: i64, memory: i64) -> Self {
        Self([cpu_milli, memory, memory.min(cpu_milli.saturating_mul(BYTES_PER_MILLICORE))])
    }

    pub(crate) fn wanted(requests: &Resources) -> Self {
        Self::new(requests.cpu_milli, requests.memory)
    }

    pub(crate) fn left(offered: &Resources, taken: &Resources) -> Self {
        let left = |offered: i64, taken| offered.saturating_sub(taken).max(0);
        match left(offered.pods, taken.pods) {
            0 => Self::NONE,
            _ => Self::new(
                left(offered.cpu_milli, taken.cpu_milli),
                left(offered.memory, taken.memory),
            ),
        }
    }

    fn holds(self, wanted: Self) -> bool {
        (0..3).all(|part| self.0[part] >= wanted.0[part])
    }

    fn widest(self, other: Self) -> Self {
        Self(std::array::from_fn(|part| self.0[part].max(other.0[part])))
    }
}

impl RoomTree {
    fn places(&self) -> usize {
        self.0.len() / 2
    }

    /// Growing forgets what was known, which is always safe.
    pub(crate) fn cover(&mut self, places: usize) {
        if self.places() < places {
            self.0 = vec![Room::UNKNOWN; 2 * places.next_power_of_two()];
        }
    }

    pub(crate) fn set(&mut self, place: usize, mut room: Room) {
        let mut at = self.places() + place;
        while at < self.0.len() && std::mem::replace(&mut self.0[at], room) != room && at > 1 {
            room = room.widest(self.0[at ^ 1]);
            at /= 2;
        }
    }

    /// The first place from `start` on that may have this much room.
    pub(crate) fn first(&self, start: usize, wanted: Room) -> Option<usize> {
        let places = self.places();
        let mut at = Some(places + start).filter(|_| start < places)?;
        loop {
            if !self.0[at].holds(wanted) {
                // On to the largest range that begins right after this one.
                at = (at + 1) >> (at + 1).trailing_zeros();
                if at == 1 {
                    return None;
                }
            } else if at >= places {
                return Some(at - places);
            } else {
                at *= 2;
            }
        }
    }
}
